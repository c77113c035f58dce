package jobs

import (
	"context"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/agent/brief"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/trust/judge"
	"github.com/nomarmy/nomarmy/verify"
)

func (j *jobRun) carryOut(ctx context.Context) error {
	j.verification.Plan.ArtifactDir = j.runner.Ledger.Store().Path(j.record.ID)
	j.baseMasker = verify.NewMasker(&verify.Change{New: j.store.FS(j.place.BaseTree)})
	j.log.MaskAgain(j.baseMasker.Mask)
	defer j.log.MaskAgain()
	switch j.Mode {
	case job.ModeImplement, job.ModeTests:
		return j.implement(ctx)
	case job.ModeVerify:
		return j.verifyBase(ctx)
	}
	return j.scout(ctx)
}

// examine checks and runs a change, and makes its report the record's.
func (j *jobRun) examine(ctx context.Context, change *frozen.Change) error {
	j.record.Report, j.record.State = *j.rules.Govern(change), job.Verifying
	j.record.Add(j.rules.Contract, j.findings...)
	if err := j.save(); err != nil {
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
	record.WorkerReport = j.log.Mask(said)
	if over := len(record.WorkerReport) - maxAnswerBytes; over > 0 {
		record.WorkerReport = "[cut]\n" + strings.ToValidUTF8(record.WorkerReport[over:], "")
	}
	record.Claim, record.Citations = brief.ParseClaim(record.WorkerReport), brief.Citations(record.WorkerReport, base)
	findings := slices.Concat(j.findings, j.workerFailed(), j.verification.Issues, brief.JudgeCitations(record.Citations))
	if j.Reviews == "" || record.Claim.Status != job.ClaimBlocked {
		findings = append(findings, brief.Unfinished(record.Claim)...)
	} else {
		objection := "the reviewer objects to job " + j.Reviews + ": " + record.Claim.Note
		findings = append(findings, verify.Finding{Kind: verify.KindJudgment, Level: verify.Review, Message: objection})
	}
	if j.Mode == job.ModeDecompose {
		record.Subtasks = brief.ParseSubtasks(record.WorkerReport)
		if len(record.Subtasks) == 0 {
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
