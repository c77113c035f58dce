package main

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// An app is a GitHub App's identity. Only an app may write check runs.
type app struct {
	api, id string
	key     *rsa.PrivateKey
}

type checkRun struct {
	ID   int64  `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
	// ExternalID starts with the pull request's number, and is equal for two runs that would judge the same.
	ExternalID string    `json:"external_id,omitempty"`
	Started    time.Time `json:"started_at,omitzero"`
	HeadSHA    string    `json:"head_sha,omitempty"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion,omitempty"`
	Output     output    `json:"output,omitzero"`
}

type output struct {
	Title   string `json:"title"`
	Summary string `json:"summary"`
}

// token gets one that can do no more than this event needs.
func (a app) token(ctx context.Context, e event) (string, error) {
	encode, now := base64.RawURLEncoding.EncodeToString, time.Now().Unix()
	jwt := encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(fmt.Appendf(nil, `{"iat":%d,"exp":%d,"iss":%q}`, now-60, now+300, a.id))
	signed, err := crypto.SignMessage(a.key, rand.Reader, []byte(jwt), crypto.SHA256)
	if err != nil {
		return "", err
	}
	scope := struct {
		Repositories []int64           `json:"repository_ids"`
		Permissions  map[string]string `json:"permissions"`
	}{[]int64{e.Repository.ID}, map[string]string{"checks": "write", "contents": "read", "pull_requests": "write"}}
	var granted struct{ Token string }
	err = call(ctx, a, http.MethodPost, fmt.Sprintf("/app/installations/%d/access_tokens", e.Installation.ID), jwt+"."+encode(signed), scope, &granted)
	return granted.Token, err
}

func call[In, Out any](ctx context.Context, a app, method, path, token string, in In, out *Out) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	if method == http.MethodGet {
		body = nil
	}
	request, err := http.NewRequestWithContext(ctx, method, a.api+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reason)
	}
	return json.NewDecoder(response.Body).Decode(out)
}

// A client calls the API of one repository.
type client struct {
	app
	token, repository string
}

func send[In, Out any](ctx context.Context, c client, method, path string, in In, out *Out) error {
	return call(ctx, c.app, method, "/repos/"+c.repository+"/"+path, c.token, in, out)
}

func get[Out any](ctx context.Context, c client, path string) (out Out, _ error) {
	err := send(ctx, c, http.MethodGet, path, struct{}{}, &out)
	return out, err
}

// list reads every page.
func list[Item any](ctx context.Context, c client, path string) (all []Item, _ error) {
	const pageSize = 100
	for page := 1; ; page++ {
		items, err := get[[]Item](ctx, c, fmt.Sprintf("%s?per_page=%d&page=%d", path, pageSize, page))
		all = append(all, items...)
		if err != nil || len(items) < pageSize {
			return all, err
		}
	}
}
