package nomarmy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/brief"
	"github.com/nomarmy/nomarmy/internal/frozen"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/verify"
)

// inherit takes what the job owes to one that it continues or reviews.
func (j *jobRun) inherit(r *Repo) error {
	if j.ContinueFrom == "" && j.Reviews == "" {
		return nil
	}
	if j.Base != "" || j.ContinueFrom != "" && j.Reviews != "" {
		return errors.New("a job starts from one place: a base, a job to continue or a job to review")
	}
	other, err := r.ownJob(j.ContinueFrom + j.Reviews)
	switch {
	case err != nil:
		return err
	case other.State.Active():
		return fmt.Errorf("job %s is still %s: wait for it, or cancel it", other.ID, other.State)
	case other.Mode != ModeImplement:
		return fmt.Errorf("job %s is a %s job, and made no change", other.ID, other.Mode)
	case j.Reviews != "" && other.Commit == "":
		return fmt.Errorf("job %s committed nothing to review", other.ID)
	}
	attempt := &brief.Attempt{Task: other.Task, Acceptance: other.Acceptance, Report: &other.Report, Said: other.WorkerReport}
	if j.Reviews != "" {
		patch, err := r.JobPatch(other.ID)
		attempt.Patch, j.brief.Reviewed = string(patch), attempt
		j.Base, j.Mode, j.Task = other.Commit, cmp.Or(j.Mode, ModeScout), cmp.Or(j.Task, "Review job "+other.ID)
		return err
	}
	j.earlier, attempt.Objections = other, r.objections(other)
	j.Base, j.Mode, j.Task, j.brief.Earlier = other.Base, cmp.Or(j.Mode, ModeImplement), cmp.Or(j.Task, other.Task), attempt
	j.Verify.Profile, j.Verify.Refactor = cmp.Or(j.Verify.Profile, other.Verify.Profile), j.Verify.Refactor || other.Verify.Refactor
	if len(j.Acceptance) == 0 {
		j.Acceptance = other.Acceptance
	}
	if other.Stakes == StakesHigh {
		j.Stakes = StakesHigh
	}
	return nil
}

func judgedHuman(f verify.Finding) bool {
	return f.Level >= verify.Human && f.Kind == verify.KindJudgment
}

// carryOver keeps what a second look at continued work could not find again.
func (j *jobRun) carryOver(record *JobRecord) {
	earlier := j.earlier
	if earlier == nil {
		return
	}
	record.Masked, record.EarlierVendors = earlier.Masked || len(j.start.Masked) > 0, slices.Clone(earlier.EarlierVendors)
	if j.start.Tree != j.baseTree && earlier.Vendor != "" && !slices.Contains(record.EarlierVendors, earlier.Vendor) {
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

// leftMasks finds the files in which continued work still has a mask for what it once said.
func leftMasks(change *frozen.Change) (findings []verify.Finding) {
	masks := func(v *verify.Version) int {
		if v == nil {
			return 0
		}
		return strings.Count(v.Path, frozen.Mask) + bytes.Count(v.Data, []byte(frozen.Mask))
	}
	for _, f := range change.Files {
		if masks(f.New) > masks(f.Old) {
			findings = append(findings, verify.Finding{
				Kind: verify.KindWorkerFailed, Level: verify.Review, Path: f.Path,
				Message: "a mask still stands where the earlier job wrote what looked like a credential",
			})
		}
	}
	return findings
}

// objections are a job's rejection, its defects, and the answers of the reviewers who did not approve.
func (r *Repo) objections(job *JobRecord) (texts []string) {
	if ack := job.Acknowledgement(); ack != nil && ack.Decision == Rejected {
		texts = append(texts, ack.Reason)
	}
	for _, defect := range job.Defects {
		texts = append(texts, defect.File+": "+defect.Reason)
	}
	for _, review := range job.ReviewedBy {
		if scout, err := r.Job(review.Job); err == nil && !review.Approves {
			texts = append(texts, secrets.Tail([]byte(scout.WorkerReport)))
		}
	}
	return texts
}

// resume finds the files that the worker starts with.
func (j *jobRun) resume(ctx context.Context) error {
	if j.start.Tree = j.baseTree; j.ContinueFrom == "" {
		return nil
	}
	// A commit has the exact bytes, while kept work has lost whatever looked like a credential.
	committed, err := j.repo.git.Resolve(ctx, j.brief.Earlier.Report.Tree+"^{tree}")
	if err != nil {
		return err
	}
	if committed[0] != "" {
		j.start, err = frozen.ResumeAt(ctx, j.store, j.base, committed[0])
		return err
	}
	kept, err := os.ReadFile(j.repo.jobs().Path(j.ContinueFrom, workFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	j.start, err = frozen.Resume(ctx, j.store, j.baseTree, kept)
	j.brief.Earlier.Masked = j.start.Masked
	return err
}
