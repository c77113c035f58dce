package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log"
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

// Only an accepted or an approved change may be merged. GitHub would let "neutral" through too.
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

// longestRun is below the hour that a token lasts.
const longestRun = 50 * time.Minute

func (b *bot) judge(ctx context.Context, e event) error {
	token, err := b.app.token(ctx, e)
	if err != nil {
		return err
	}
	github := client{b.app, token, e.Repository.FullName}
	// A re-run's delivery names no pull request from a fork, so the check run keeps its number.
	if number, _, rerun := strings.Cut(e.CheckRun.ExternalID, " "); rerun {
		if e.PullRequest, err = get[pullRequest](ctx, github, "pulls/"+number); err != nil {
			return err
		}
	}
	pr := e.PullRequest
	approved, err := github.approved(ctx, pr)
	if err != nil {
		return err
	}
	id, err := github.claim(ctx, pr.Head.SHA, fmt.Sprint(pr.Number, " ", pr.Base.Ref, " ", approved, " ", e.CheckRun.ID))
	if id == 0 {
		return err
	}
	var page strings.Builder
	result, err := b.verify(ctx, e, token, approved)
	if err == nil {
		err = report.Markdown(&page, result)
	}
	if err != nil {
		failed := checkRun{Conclusion: "failure", Output: output{"No verdict", "The change could not be verified. The bot's log says why."}}
		return errors.Join(err, github.finish(ctx, id, failed))
	}
	done := checkRun{Conclusion: conclusions[result.Verdict], Output: output{string(result.Verdict), page.String()}}
	if result.Permits(verify.Review) {
		done.Conclusion = "success"
	}
	return errors.Join(github.finish(ctx, id, done), github.comment(ctx, pr, result.Findings))
}

// verify takes the head as data. It is fetched into a bare clone, and only ever laid out in a sandbox.
func (b *bot) verify(ctx context.Context, e event, token string, approved bool) (*verify.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, longestRun)
	defer cancel()
	dir, pr := filepath.Join(b.clones, strconv.FormatInt(e.Repository.ID, 10)), e.PullRequest
	base := "refs/remotes/origin/" + pr.Base.Ref
	const branches = "+refs/heads/*:refs/remotes/origin/*"
	for _, args := range [][]string{
		{"init", "--quiet", "--bare", dir},
		{"--git-dir", dir, "fetch", "--quiet", "--no-tags", "--prune", "--", e.Repository.CloneURL, branches, "+" + pr.Head.SHA + ":refs/head"},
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
	target := nomarmy.Target{Base: base, Head: pr.Head.SHA}
	if approved {
		target.Approved = pr.Head.SHA
	}
	return repo.Verify(ctx, target, verify.Options{Full: true})
}
