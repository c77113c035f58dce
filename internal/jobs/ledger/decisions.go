package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/user"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// Acknowledge appends a person's decision to a job that needs one. Who
// defaults to git's user, and When is now. A Tree, if given, must be the job's.
func (l Ledger) Acknowledge(ctx context.Context, id string, ack job.Acknowledgement) (*job.Record, error) {
	if ack.Decision != job.Accepted && ack.Decision != job.Rejected {
		return nil, fmt.Errorf("a decision is %s or %s", job.Accepted, job.Rejected)
	}
	ack.Reason, ack.Who = recordable(ack.Reason), recordable(ack.Who)
	if ack.Reason == "" {
		return nil, errors.New("a decision needs a reason")
	}
	if ack.Who == "" {
		ack.Who = l.operator(ctx)
	}
	return l.amend(id, func(rec *job.Record) error {
		switch {
		case rec.Verdict != verify.VerdictHuman && rec.Trust.Level != verify.TrustHuman:
			return fmt.Errorf("job %s needs no person's decision: its verdict is %s", id, rec.Verdict)
		case ack.Tree != "" && ack.Tree != rec.Tree:
			return fmt.Errorf("job %s is about the tree %s, not %s", id, rec.Tree, ack.Tree)
		case ack.Decision == job.Accepted:
			if err := l.acceptable(ctx, rec); err != nil {
				return err
			}
		}
		ack.Tree, ack.When = rec.Tree, time.Now().UTC()
		rec.Acknowledgements = append(rec.Acknowledgements, ack)
		return nil
	})
}

// acceptable refuses an acceptance that could be taken for more than it is.
func (l Ledger) acceptable(ctx context.Context, rec *job.Record) error {
	if rec.Verdict == verify.VerdictBlocked {
		return fmt.Errorf("job %s is blocked, which no acceptance lifts", rec.ID)
	}
	tips, err := l.Git.Resolve(ctx, "refs/heads/"+rec.Branch+"^{tree}")
	if err == nil && tips[0] != "" && string(tips[0]) != rec.Tree {
		return fmt.Errorf("%s has changed since the job was judged: verify the branch, and approve it with --approved", rec.Branch)
	}
	return err
}

// RecordDefect notes a defect that a review found in a job's work. Two on one
// symbol or file make a suggestion for the trust map.
func (l Ledger) RecordDefect(ctx context.Context, id string, defect job.Defect) (*job.Record, error) {
	defect.File = path.Clean(strings.ReplaceAll(defect.File, `\`, "/"))
	defect.Symbol, defect.Reason = strings.TrimSpace(defect.Symbol), recordable(defect.Reason)
	if defect.Reason == "" {
		return nil, errors.New("a defect needs a reason")
	}
	if !fs.ValidPath(defect.File) || defect.File == "." {
		return nil, errors.New("a defect's file is a path from the repository's root")
	}
	return l.amend(id, func(rec *job.Record) error {
		found, err := l.Git.Resolve(ctx, cmp.Or(rec.Commit, rec.Base)+":"+defect.File, rec.Base+":"+defect.File, "HEAD:"+defect.File)
		if err != nil {
			return err
		}
		if slices.Max(found) == "" && !slices.ContainsFunc(rec.Findings, func(f verify.Finding) bool { return f.Path == defect.File }) {
			return fmt.Errorf("neither job %s nor HEAD has the file %s", id, defect.File)
		}
		if !slices.Contains(rec.Defects, defect) {
			rec.Defects = append(rec.Defects, defect)
		}
		return nil
	})
}

// amend edits the record of one of this repository's finished jobs.
func (l Ledger) amend(id string, edit func(*job.Record) error) (*job.Record, error) {
	switch rec, err := l.OwnJob(id); {
	case err != nil:
		return nil, err
	case rec.State != job.Finished:
		return nil, fmt.Errorf("job %s is %s, and has no verdict", id, rec.State)
	}
	return l.Store().Update(id, edit)
}

func recordable(text string) string { return strings.Join(strings.Fields(secrets.Redact(text)), " ") }

func (l Ledger) operator(ctx context.Context) string {
	for _, key := range []string{"user.email", "user.name"} {
		if who, err := l.Git.Line(ctx, "config", "--get", key); err == nil && who != "" {
			return who
		}
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return "unknown"
}

// Incidents are the job's defects, and the places for which a person rejected it.
func Incidents(j *job.Record) (incidents []trust.Incident) {
	for i, defect := range j.Defects {
		id := fmt.Sprintf("%s/defect-%d", j.ID, i+1)
		incidents = append(incidents, trust.Incident{ID: id, Job: j.ID, File: defect.File, Symbol: defect.Symbol, Reason: defect.Reason})
	}
	if ack := j.Acknowledgement(); ack != nil && ack.Decision == job.Rejected {
		for _, f := range j.Findings {
			if info, _ := f.Kind.Info(); info.Trust && f.Kind != verify.KindTrustConfig && f.Level > verify.Info && f.Path != "" {
				incidents = append(incidents, trust.Incident{ID: j.ID + "/rejection", Job: j.ID, File: f.Path, Symbol: f.Symbol, Reason: ack.Reason})
			}
		}
	}
	return incidents
}
