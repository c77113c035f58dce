package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/report"
)

// approved reports whether the last word of someone who may write, other than the author, approves the head.
func (c client) approved(ctx context.Context, pr pullRequest) (bool, error) {
	type review struct {
		User   user
		State  string
		Commit string `json:"commit_id"`
	}
	reviews, err := list[review](ctx, c, fmt.Sprintf("pulls/%d/reviews", pr.Number))
	if err != nil {
		return false, err
	}
	approves := map[string]bool{}
	for _, r := range reviews { // the oldest first
		if r.User.Type == "User" && r.User.Login != pr.User.Login && r.State != "COMMENTED" && r.State != "PENDING" {
			approves[r.User.Login] = r.State == "APPROVED" && r.Commit == pr.Head.SHA
		}
	}
	for login, yes := range approves {
		if !yes {
			continue
		}
		access, err := get[struct{ Permission string }](ctx, c, "collaborators/"+login+"/permission")
		if err != nil || access.Permission == "admin" || access.Permission == "write" {
			return err == nil, err
		}
	}
	return false, nil
}

type comment struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Side string `json:"side"`
	Body string `json:"body"`
}

// comment puts each finding at its line, unless an earlier head had it too.
func (c client) comment(ctx context.Context, pr pullRequest, findings []verify.Finding) error {
	const most = 30
	earlier, err := list[comment](ctx, c, fmt.Sprintf("pulls/%d/comments", pr.Number))
	review := struct {
		Commit   string    `json:"commit_id"`
		Event    string    `json:"event"`
		Body     string    `json:"body"`
		Comments []comment `json:"comments"`
	}{Commit: pr.Head.SHA, Event: "COMMENT", Body: "nomArmy's check run has the whole report."}
	for _, f := range findings {
		mark := "<!-- nomarmy " + f.Fingerprint + " -->"
		known := slices.ContainsFunc(earlier, func(old comment) bool { return strings.Contains(old.Body, mark) })
		if f.Level > verify.Info && f.Anchor.Line > 0 && !known && len(review.Comments) < most {
			side := map[verify.Side]string{verify.OldSide: "LEFT", verify.NewSide: "RIGHT"}[f.Anchor.Side]
			review.Comments = append(review.Comments, comment{f.Path, f.Anchor.Line, side, report.Comment(f) + "\n" + mark})
		}
	}
	if err != nil || len(review.Comments) == 0 {
		return err
	}
	return send(ctx, c, http.MethodPost, fmt.Sprintf("pulls/%d/reviews", pr.Number), review, &struct{}{})
}
