package jobs

import (
	"context"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/agent/brief"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/internal/jobs/workplace"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/trust/judge"
	"github.com/nomarmy/nomarmy/verify"
)

func (j *jobRun) carryOut(ctx context.Context) error {
	j.verification.Plan.ArtifactDir = j.runner.Ledger.Store().Path(j.record.ID)
	switch j.Mode {
	case job.ModeImplement:
		return j.implement(ctx)
	case job.ModeVerify:
		return j.verifyBase(ctx)
	}
	return j.scout(ctx)
}

func (j *jobRun) implement(ctx context.Context) error {
	said, change, err := j.work(ctx)
	if err != nil {
		return err
	}
	if change.BaseRef, change.WorkerReport = j.Base, said; j.record.Masked {
		j.findings = append(j.findings, workplace.LeftMasks(change.Change)...)
	}
	if err := j.examine(ctx, change.Change); err != nil {
		return err
	}
	record := j.record
	record.Ignored = change.Ignored
	record.Claim = brief.ParseClaim(record.WorkerReport)
	record.Add(j.rules.Contract, brief.JudgeClaim(record.Claim, &record.Report)...)
	if record.Verdict == verify.VerdictBlocked || record.Empty {
		return nil
	}
	objections, err := j.runner.Validators.Panel().CheckWork(ctx, judge.Work{Task: j.Task, Acceptance: j.Acceptance, Change: change.Change.Change, Evidence: record.Evidence})
	if err != nil {
		return err
	}
	if record.Add(j.rules.Contract, objections...); record.Verdict == verify.VerdictBlocked {
		return nil
	}
	branch := ledger.BranchPrefix + record.ID
	commit, err := j.store.Publish(context.WithoutCancel(ctx), branch, change.Tree, j.place.Base, j.commitMessage())
	if err == nil {
		record.Branch, record.Commit = branch, string(commit)
	}
	return err
}

// examine checks and runs a change, and makes its report the record's.
func (j *jobRun) examine(ctx context.Context, change *frozen.Change) error {
	j.record.Report, j.record.State = *j.rules.Govern(change), job.Verifying
	j.record.Add(j.rules.Contract, j.findings...)
	unjudged := *j.record
	unjudged.Verdict = ""
	if err := j.runner.Ledger.Store().Save(j.record.ID, &unjudged); err != nil {
		return err
	}
	err := j.verification.Judge(ctx, change, &j.record.Report)
	j.record.Add(j.rules.Contract, j.verification.Issues...)
	return err
}

func (j *jobRun) verifyBase(ctx context.Context) error {
	change, err := frozen.Range(ctx, j.runner.Git, j.store, "HEAD", string(j.place.Base))
	if err != nil {
		return err
	}
	// A commit that HEAD has already is its own merge base, so only the profile runs.
	return j.examine(ctx, change)
}

const maxAnswerBytes = 256 << 10

func (j *jobRun) scout(ctx context.Context) error {
	said, _, err := j.work(ctx)
	if err != nil {
		return err
	}
	record, base := j.record, j.store.FS(j.place.BaseTree)
	record.Tree, record.Contract, record.Empty = string(j.place.BaseTree), j.rules.File, true
	record.WorkerReport = secrets.Redact(said)
	if over := len(record.WorkerReport) - maxAnswerBytes; over > 0 {
		record.WorkerReport = "[cut]\n" + strings.ToValidUTF8(record.WorkerReport[over:], "")
	}
	record.Claim, record.Citations = brief.ParseClaim(record.WorkerReport), brief.Citations(record.WorkerReport, base)
	findings := slices.Concat(j.findings, j.verification.Issues, brief.JudgeCitations(record.Citations))
	if j.Reviews == "" || record.Claim.Status != job.ClaimBlocked {
		findings = append(findings, brief.Unfinished(record.Claim)...)
	} else {
		findings = append(findings, verify.Finding{Kind: verify.KindJudgment, Level: verify.Review, Message: "the reviewer objects to job " + j.Reviews + ": " + record.Claim.Note})
	}
	if j.Mode == job.ModeDecompose {
		if record.Subtasks = brief.ParseSubtasks(record.WorkerReport); len(record.Subtasks) == 0 {
			findings = append(findings, verify.Finding{Kind: verify.KindWorkerFailed, Level: verify.Review, Message: "the answer has no SUBTASK line"})
		}
	}
	var claims []judge.Citation
	for _, c := range record.Citations {
		if c.Fault == "" {
			claims = append(claims, judge.Citation{Claim: c.Claim, Path: c.Path, Line: c.Start, Text: brief.Quote(c, base)})
		}
	}
	objections, err := j.runner.Validators.Panel().CheckCitations(ctx, claims)
	record.Add(j.rules.Contract, append(findings, objections...)...)
	if err != nil {
		return err
	}
	return ctx.Err()
}

func (j *jobRun) commitMessage() string {
	task := j.record.Task
	if earlier := j.brief.Earlier; earlier != nil && earlier.Task != task {
		task = earlier.Task + "\n\nThen: " + task
	}
	task = strings.TrimSpace(strings.ReplaceAll(task, "\x00", ""))
	message := plain.Headline(task)
	if message != task {
		message += "\n\n" + task
	}
	return message + "\n\n" + ledger.Trailer + ": " + j.record.ID + "\n"
}
