package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nomarmy/nomarmy/internal/agent/brief"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// inherit takes what the job owes to one that it continues or reviews.
func (j *jobRun) inherit(r *Runner) error {
	if j.ContinueFrom == "" && j.Reviews == "" {
		return nil
	}
	if j.Base != "" || j.ContinueFrom != "" && j.Reviews != "" {
		return errors.New("a job starts from one place: a base, a job to continue or a job to review")
	}
	other, err := r.Ledger.OwnJob(j.ContinueFrom + j.Reviews)
	switch {
	case err != nil:
		return err
	case other.State.Active():
		return fmt.Errorf("job %s is still %s: wait for it, or cancel it", other.ID, other.State)
	case other.Mode != job.ModeImplement:
		return fmt.Errorf("job %s is a %s job, and made no change", other.ID, other.Mode)
	case j.Reviews != "" && other.Commit == "":
		return fmt.Errorf("job %s committed nothing to review", other.ID)
	}
	attempt := &brief.Attempt{Task: other.Task, Acceptance: other.Acceptance, Report: &other.Report, Said: other.WorkerReport}
	if j.Reviews != "" {
		patch, err := r.Ledger.JobPatch(other.ID)
		attempt.Patch, j.brief.Reviewed = string(patch), attempt
		j.Base, j.Mode, j.Task = other.Commit, cmp.Or(j.Mode, job.ModeScout), cmp.Or(j.Task, "Review job "+other.ID)
		return err
	}
	j.earlier, attempt.Objections = other, r.Ledger.Objections(other)
	j.Base, j.Mode, j.Task, j.brief.Earlier = other.Base, cmp.Or(j.Mode, job.ModeImplement), cmp.Or(j.Task, other.Task), attempt
	j.Verify.Profile, j.Verify.Refactor = cmp.Or(j.Verify.Profile, other.Verify.Profile), j.Verify.Refactor || other.Verify.Refactor
	if len(j.Acceptance) == 0 {
		j.Acceptance = other.Acceptance
	}
	if other.Stakes == job.StakesHigh {
		j.Stakes = job.StakesHigh
	}
	return nil
}

func judgedHuman(f verify.Finding) bool {
	return f.Level >= verify.Human && f.Kind == verify.KindJudgment
}

// carryOver keeps what a second look at continued work could not find again.
func (j *jobRun) carryOver(record *job.Record) {
	earlier := j.earlier
	if earlier == nil {
		return
	}
	record.Masked, record.EarlierVendors = earlier.Masked || len(j.place.Start.Masked) > 0, slices.Clone(earlier.EarlierVendors)
	if j.place.Start.Tree != j.place.BaseTree && earlier.Vendor != "" && !slices.Contains(record.EarlierVendors, earlier.Vendor) {
		record.EarlierVendors = append(record.EarlierVendors, earlier.Vendor)
	}
	// A model's answer varies, so asking again must not be a way around a person.
	if slices.ContainsFunc(earlier.Findings, judgedHuman) && !slices.ContainsFunc(j.findings, judgedHuman) {
		j.findings = append(j.findings, verify.Finding{
			Kind: verify.KindJudgment, Level: verify.Human, Identity: "continued",
			Message: "this continues job " + earlier.ID + ", which the judge found to need a person",
		})
	}
}
