package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/nomarmy/nomarmy"
)

type bot struct {
	app    app
	secret []byte
	// clones holds one bare clone for each repository.
	clones  string
	options nomarmy.Options
	queue   chan event
}

// An event is the part of a delivery that the bot needs.
type event struct {
	Action       string
	Changes      struct{ Base json.RawMessage }
	Installation struct{ ID int64 }
	Repository   struct {
		ID       int64
		FullName string `json:"full_name"`
		CloneURL string `json:"clone_url"`
	}
	PullRequest pullRequest `json:"pull_request"`
	// CheckRun is the one whose Re-run button was pressed.
	CheckRun checkRun `json:"check_run"`
}

type pullRequest struct {
	Number     int
	User       user
	Base, Head struct{ Ref, SHA string }
}

type user struct{ Login, Type string }

// actions lists, by event, what calls for a verdict.
var actions = map[string][]string{
	"pull_request":        {"opened", "reopened", "synchronize"},
	"pull_request_review": {"submitted", "dismissed"},
	"check_run":           {"rerequested"},
}

// ServeHTTP only queues the work, since GitHub waits 10 seconds for an answer.
func (b *bot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil {
		http.Error(w, "the delivery is cut short, or larger than 1 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	if !hmac.Equal([]byte(r.Header.Get("X-Hub-Signature-256")), []byte(signature(b.secret, body))) {
		http.Error(w, "wrong signature", http.StatusUnauthorized)
		return
	}
	var e event
	if err := json.Unmarshal(body, &e); err != nil {
		http.Error(w, "the webhook's content type has to be application/json", http.StatusBadRequest)
		return
	}
	// A new base brings other rules and another change.
	if !slices.Contains(actions[r.Header.Get("X-GitHub-Event")], e.Action) && e.Changes.Base == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	select {
	case b.queue <- e:
		w.WriteHeader(http.StatusAccepted)
	default:
		http.Error(w, "the queue is full", http.StatusServiceUnavailable)
	}
}

func signature(secret, body []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}
