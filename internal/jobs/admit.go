package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent"
	"github.com/nomarmy/nomarmy/internal/agent/brief"
	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/engine/pipeline"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/internal/jobs/slots"
	"github.com/nomarmy/nomarmy/internal/jobs/workplace"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// A jobRun is an admitted job.
type jobRun struct {
	job.Request
	runner       *Runner
	rules        rules.Rules
	verification *pipeline.Verification
	store        *git.Store
	place        workplace.Workplace
	agent        config.Agent
	brief        brief.Brief
	// earlier is the job that this one continues, or nil.
	earlier *job.Record
	// findings are those that came up before there was a change to report on.
	findings []verify.Finding
	frozen   frozenTests
	// repairs is how many rounds may follow the first, and worked the time that all have taken so far.
	repairs int
	worked  time.Duration
	// failure says why the worker of this round did not reach its end, if it did not.
	failure    string
	roundUsage job.Usage
	log        *ledger.Log
	// baseMasker finds the base's credentials in what the worker's commands print.
	baseMasker *verify.Masker

	meter model.Meter
	// paidJudge is true if the judge spends the run's dollars.
	paidJudge bool

	record *job.Record
	claim  *jobstore.Claim
	ticket *slots.Ticket
}

// admit settles all that the worker must have no say in.
func (j *jobRun) admit(ctx context.Context, r *Runner) (err error) {
	if err := j.inherit(r); err != nil {
		return err
	}
	j.Base = cmp.Or(j.Base, "HEAD")
	j.place = workplace.Workplace{Ledger: r.Ledger, Store: j.store}
	if j.place.Base, err = r.Git.Commit(ctx, j.Base); err != nil {
		return err
	}
	if j.place.BaseTree, err = j.store.TreeOf(j.place.Base); err != nil {
		return err
	}
	base := j.store.FS(j.place.BaseTree)
	if j.rules, err = r.Rules.Checkout(base); err != nil {
		return err
	}
	local, err := r.Rules.Local(ctx, true)
	if err != nil {
		return err
	}
	if err := j.staff(r, local); err != nil {
		return err
	}
	if err := j.check(); err != nil {
		return err
	}
	j.paidJudge = j.RunID != "" && !j.Mode.ReadOnly() && r.Validators.Metered()
	if err := j.account().Room(); err != nil {
		return err
	}
	if err := j.layOut(ctx); err != nil {
		return err
	}
	if err := j.weigh(ctx, r); err != nil {
		return err
	}
	if err := j.verification.TrustCheckout(ctx, local, j.store, base); err != nil {
		return err
	}
	j.brief.Mode, j.brief.Task, j.brief.Acceptance = j.Mode, j.Task, j.Acceptance
	j.brief.Commands, j.brief.Refactor, j.brief.NoRegression = j.verification.Plan.Profile.Commands, j.Verify.Refactor, j.Verify.NoRegression
	j.record = j.newRecord()
	return nil
}

// layOut finds the tree that the worker starts from, and the frozen tests in it.
func (j *jobRun) layOut(ctx context.Context) error {
	j.place.Start.Tree = j.place.BaseTree
	if err := j.freeze(ctx); err != nil || j.earlier == nil {
		return err
	}
	err := j.place.Resume(ctx, j.earlier)
	j.brief.Earlier.Masked, j.brief.Conflicts = j.place.Start.Masked, j.place.Conflicts
	return err
}

// maxRepairs keeps a slip of the finger from spending a run.
const maxRepairs = 20

// check fills in the last defaults, and refuses a job that makes no sense.
func (j *jobRun) check() error {
	j.Mode, j.Stakes = cmp.Or(j.Mode, job.ModeImplement), cmp.Or(j.Stakes, job.StakesNormal)
	if j.Mode == job.ModeVerify {
		j.Task = cmp.Or(j.Task, "Verify "+j.Base)
	}
	if j.Repair != nil {
		j.repairs = *j.Repair
	} else if agent.IsModel(j.Worker) {
		j.repairs = 1
	}
	switch {
	case j.Stakes != job.StakesNormal && j.Stakes != job.StakesHigh:
		return fmt.Errorf("unknown stakes %q: choose normal or high", j.Stakes)
	case strings.TrimSpace(j.Task) == "":
		return errors.New("a job needs a task")
	case len(j.asked()) > brief.MaxBytes:
		return fmt.Errorf("the task and its criteria are longer than %d MiB", brief.MaxBytes>>20)
	case j.Timeout < 0:
		return errors.New("a job's timeout cannot be negative")
	case j.repairs < 0 || j.repairs > maxRepairs:
		return fmt.Errorf("a job has from 0 to %d repair rounds", maxRepairs)
	case j.Stakes == job.StakesHigh && j.Verify.NoRegression:
		return errors.New("high stakes need the revert check, so it cannot be switched off")
	}
	return j.checkMode()
}

func (j *jobRun) checkMode() error {
	switch {
	case !j.Mode.Commits() && !j.Mode.ReadOnly() && j.Mode != job.ModeVerify:
		return fmt.Errorf("unknown mode %q: choose implement, tests, scout, decompose or verify", j.Mode)
	case j.Mode == job.ModeVerify && j.Worker != nil:
		return errors.New("a verify job has no worker")
	case j.Mode != job.ModeVerify && j.Worker == nil:
		return errors.New("a job needs an agent, a role or a worker: `nomarmy agents add` sets one up")
	case j.Reviews != "" && j.Mode != job.ModeScout:
		return errors.New("only a scout reviews a job")
	case j.earlier != nil && j.Mode != j.earlier.Mode:
		return fmt.Errorf("a continuation keeps the mode of job %s, which is %s", j.earlier.ID, j.earlier.Mode)
	case j.frozen.any() && j.Mode != job.ModeImplement:
		return errors.New("only an implement job has frozen tests")
	case j.Mode == job.ModeTests && j.Verify.Refactor:
		return errors.New("a refactor changes no test, so it cannot be a tests job")
	}
	return nil
}

// asked is all that the job's author asks for.
func (j *jobRun) asked() string {
	return strings.Join(slices.Concat([]string{j.Task}, j.Acceptance, j.brief.EarlierTasks), "\n")
}

// weigh has the brief judged, and plans the runs that the stakes call for.
func (j *jobRun) weigh(ctx context.Context, r *Runner) (err error) {
	if j.Mode.ReadOnly() {
		j.verification = r.Pipeline.Unplanned(j.rules.Contract)
		return nil
	}
	if j.Mode.Commits() {
		if j.findings, err = trust.JudgeBrief(ctx, r.Validators.Judge(), j.rules.Contract, j.asked()); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(j.findings, judgedHuman) {
		j.Stakes, j.Verify.NoRegression = job.StakesHigh, false
	}
	if j.Stakes == job.StakesHigh {
		j.rules.Contract.Policy.RequireVerification, j.rules.Contract.Policy.RequireRegressionCheck = true, true
	}
	if j.verification, err = r.Pipeline.Plan(j.rules.Contract, j.store.FS(j.place.BaseTree), j.Verify); err != nil {
		return err
	}
	plan := &j.verification.Plan
	plan.TestsFirst, plan.Frozen, plan.MustPass = j.Mode == job.ModeTests, j.frozen.required, j.frozen.files
	if j.Stakes == job.StakesHigh && len(j.verification.Plan.Profile.Commands) == 0 {
		return errors.New("this job has high stakes, which need a verification profile in the contract: `nomarmy init` proposes one")
	}
	return nil
}

func (j *jobRun) newRecord() *job.Record {
	record := &job.Record{
		Report: verify.Report{Base: string(j.place.Base), BaseRef: j.Base},
		State:  job.Running, Repo: j.runner.Git.CommonDir, Started: time.Now().UTC(),
		Mode: j.Mode, Task: secrets.Redact(j.Task), Stakes: j.Stakes, Verify: j.Verify,
		Agent: j.Agent, Role: j.Role, Model: j.Model, Vendor: brief.Vendor(j.agent, j.Model),
		ContinueFrom: j.ContinueFrom, Reviews: j.Reviews, RunID: j.RunID,
		EarlierTasks: j.brief.EarlierTasks, Frozen: j.frozen.Frozen, Conflicts: j.place.Conflicts,
	}
	for _, criterion := range j.Acceptance {
		record.Acceptance = append(record.Acceptance, secrets.Redact(criterion))
	}
	j.carryOver(record)
	record.Add(j.rules.Contract, j.findings...)
	record.Verdict = ""
	return record
}
