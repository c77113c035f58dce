package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/agent/brief"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// inherit takes what the job owes to one that it continues or reviews, or whose tests it meets.
func (j *jobRun) inherit(r *Runner) (err error) {
	j.frozen.Globs = j.Freeze
	if j.RunID, err = r.Ledger.ExpandRun(j.RunID); err != nil {
		return err
	}
	named := slices.DeleteFunc([]*string{&j.ContinueFrom, &j.Reviews, &j.TestsFrom}, func(id *string) bool { return *id == "" })
	if len(named) == 0 {
		return nil
	}
	if len(named) > 1 || j.Base != "" && j.ContinueFrom == "" {
		return errors.New("a job starts from one place: a base, a job to continue, a job to review or a job's tests")
	}
	if *named[0], err = r.Ledger.Expand(*named[0]); err != nil {
		return err
	}
	other, err := r.Ledger.OwnJob(*named[0])
	switch {
	case err != nil:
		return err
	case other.State.Active():
		return fmt.Errorf("job %s is still %s: wait for it, or cancel it", other.ID, other.State)
	case !other.Mode.Commits():
		return fmt.Errorf("job %s is a %s job, and made no change", other.ID, other.Mode)
	case j.ContinueFrom != "":
		j.takeUp(other)
		return nil
	case other.Commit == "":
		return fmt.Errorf("job %s committed nothing. %s", other.ID, other.NextStep())
	case j.TestsFrom != "":
		return j.meet(other)
	}
	patch, err := r.Ledger.JobPatch(other.ID)
	j.brief.Reviewed = attemptOf(other)
	j.brief.Reviewed.Task, j.brief.Reviewed.Patch = strings.Join(j.tasksOf(other), "\nThen: "), string(patch)
	j.Base, j.Mode, j.Task = other.Commit, cmp.Or(j.Mode, job.ModeScout), cmp.Or(j.Task, "Review job "+other.ID)
	return err
}

func attemptOf(record *job.Record) *brief.Attempt {
	return &brief.Attempt{Acceptance: record.Acceptance, Report: new(record.Report), Said: record.WorkerReport, Files: record.ChangedFiles}
}

// tasksOf lists a job's task behind those of the jobs that it continues.
func (j *jobRun) tasksOf(record *job.Record) []string {
	earlier := record.EarlierTasks
	// An older record names only the job before it.
	if before, err := j.runner.Ledger.Job(record.ContinueFrom); earlier == nil && err == nil && before.Started.Before(record.Started) {
		earlier = j.tasksOf(before)
	}
	return slices.Compact(append(slices.Clone(earlier), record.Task))
}

// shareTerms gives the job another's criteria and profile, unless it has its own. High stakes always carry over.
func (j *jobRun) shareTerms(other *job.Record) {
	j.Verify.Profile = cmp.Or(j.Verify.Profile, other.Verify.Profile)
	if len(j.Acceptance) == 0 {
		j.Acceptance = other.Acceptance
	}
	if other.Stakes == job.StakesHigh {
		j.Stakes = job.StakesHigh
	}
}

func (j *jobRun) takeUp(other *job.Record) {
	j.earlier, j.brief.Earlier = other, attemptOf(other)
	j.brief.Earlier.Objections = j.runner.Ledger.Objections(other)
	j.Base, j.Mode, j.Task = cmp.Or(j.Base, other.Base), cmp.Or(j.Mode, other.Mode), cmp.Or(j.Task, other.Task)
	j.brief.EarlierTasks = j.tasksOf(other)
	if last := len(j.brief.EarlierTasks) - 1; j.brief.EarlierTasks[last] == j.Task {
		j.brief.EarlierTasks = j.brief.EarlierTasks[:last]
	}
	j.shareTerms(other)
	j.Verify.Refactor = j.Verify.Refactor || other.Verify.Refactor
	j.frozen.Frozen = other.Frozen
	j.frozen.Globs = slices.Concat(other.Frozen.Globs, j.Freeze)
	if j.Agent == "" && j.Role == "" && j.Worker == nil {
		j.Role, j.Model = other.Role, cmp.Or(j.Model, other.Model)
		if j.Role == "" {
			j.Agent = other.Agent
		}
	}
}

func (j *jobRun) meet(tests *job.Record) error {
	if tests.Mode != job.ModeTests {
		return fmt.Errorf("job %s is no tests job: start from its branch with --base, and name the tests with --freeze", tests.ID)
	}
	if tests.Gate() == job.GateRejected {
		return fmt.Errorf("a person rejected the tests of job %s", tests.ID)
	}
	j.Base, j.Mode, j.Task = tests.Commit, cmp.Or(j.Mode, job.ModeImplement), cmp.Or(j.Task, tests.FirstTask())
	j.shareTerms(tests)
	j.frozen.Frozen = job.Frozen{Job: tests.ID, Base: tests.Base, Commit: tests.Commit, Files: tests.ChangedFiles, Tests: tests.Tests, Globs: j.Freeze}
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
