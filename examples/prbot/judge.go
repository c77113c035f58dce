package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/report"
)

// Only an accepted change may be merged. GitHub would let "neutral" through too.
var conclusions = map[verify.Verdict]string{
	verify.VerdictAccept: "success", verify.VerdictReview: "action_required", verify.VerdictHuman: "action_required", verify.VerdictBlocked: "failure",
}

// work takes one pull request at a time, until ctx ends.
func (b *bot) work(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case e := <-b.queue:
			if err := b.judge(ctx, e); err != nil {
				log.Printf("%s at %s: %q", e.Repository.FullName, e.PullRequest.Head.SHA, err)
			}
		}
	}
}

func (b *bot) judge(ctx context.Context, e event) error {
	token, err := b.app.token(ctx, e)
	if err != nil {
		return err
	}
	path := "/repos/" + e.Repository.FullName + "/check-runs"
	var started struct{ ID int64 }
	if err := call(ctx, b.app, http.MethodPost, path, token, checkRun{Name: "nomarmy", HeadSHA: e.PullRequest.Head.SHA, Status: "in_progress"}, &started); err != nil {
		return err
	}
	done := checkRun{Status: "completed", Conclusion: "failure", Output: output{"No verdict", "The change could not be verified. The bot's log says why."}}
	result, failure := b.verify(ctx, e, token)
	var page strings.Builder
	if failure == nil {
		failure = report.Markdown(&page, result)
	}
	if failure == nil {
		done.Conclusion, done.Output = conclusions[result.Verdict], output{string(result.Verdict), page.String()}
	}
	// The check run is closed even when the bot is stopping.
	if err := call(context.WithoutCancel(ctx), b.app, http.MethodPatch, fmt.Sprint(path, "/", started.ID), token, done, &started); err != nil {
		return err
	}
	return failure
}

// verify takes the head as data. It is fetched into a bare clone, and only ever laid out in a sandbox.
func (b *bot) verify(ctx context.Context, e event, token string) (*verify.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, 50*time.Minute) // the token lasts an hour
	defer cancel()
	dir, pr := filepath.Join(b.clones, strconv.FormatInt(e.Repository.ID, 10)), e.PullRequest
	base := "refs/remotes/origin/" + pr.Base.Ref
	for _, args := range [][]string{
		{"init", "--quiet", "--bare", dir},
		{"--git-dir", dir, "fetch", "--quiet", "--no-tags", "--prune", "--", e.Repository.CloneURL, "+refs/heads/*:refs/remotes/origin/*", "+" + pr.Head.SHA + ":refs/head"},
	} {
		git := exec.CommandContext(ctx, "git", args...)
		// Passed this way, the token is in no file and on no command line.
		git.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader",
			"GIT_CONFIG_VALUE_0=Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)))
		if out, err := git.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("fetching: %w: %s", err, out)
		}
	}
	repo, err := nomarmy.Open(ctx, dir, b.options)
	if err != nil {
		return nil, err
	}
	return repo.Verify(ctx, nomarmy.Target{Base: base, Head: pr.Head.SHA}, verify.Options{})
}
