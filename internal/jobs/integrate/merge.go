// Package integrate merges finished jobs into a branch, past their gates and a verification of the merged tree.
package integrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/engine/pipeline"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

func refuse(verdict verify.Verdict, format string, args ...any) error {
	return &job.Refusal{Verdict: verdict, Reason: fmt.Sprintf(format, args...)}
}

// Merge merges jobs, verifies the merged tree, and only then moves the branch. The result is never nil.
func Merge(ctx context.Context, book ledger.Ledger, judge *pipeline.Pipeline, request job.Integration) (*job.IntegrationResult, error) {
	m := &merge{ledger: book, pipeline: judge, Integration: request, result: &job.IntegrationResult{Into: request.Into, Jobs: []string{}}}
	var err error
	if m.store, err = book.Git.NewStore(ctx); err != nil {
		return m.result, err
	}
	defer m.store.Close()
	var meter model.Meter
	for _, step := range []func(context.Context) error{m.locate, m.gather, m.combine, m.verify, m.advance} {
		if err = step(meter.Watch(ctx)); err != nil {
			break
		}
	}
	if len(m.jobs) > 0 {
		if unpaid := book.ChargeValidators(m.jobs[len(m.jobs)-1].ID, meter.Usage()); unpaid != nil {
			book.Warn("what the validators spent could not be recorded: " + unpaid.Error())
		}
	}
	return m.result, err
}

// A merge is an integration under way.
type merge struct {
	job.Integration
	ledger      ledger.Ledger
	pipeline    *pipeline.Pipeline
	store       *git.Store
	before, tip git.ID
	jobs        []*job.Record
	// paths are those that differ between before and tip.
	paths  []string
	result *job.IntegrationResult
}

func (m *merge) locate(ctx context.Context) error {
	if len(m.Jobs) == 0 {
		return errors.New("name at least one job to integrate")
	}
	tip, err := m.ledger.Git.Line(ctx, "show-ref", "--verify", "--hash", "refs/heads/"+m.Into)
	if err != nil {
		return fmt.Errorf("there is no local branch named %q: git branch makes one", m.Into)
	}
	if id, ok := strings.CutPrefix(m.Into, ledger.BranchPrefix); ok {
		if _, err := m.ledger.Job(id); err == nil {
			return fmt.Errorf("%s is a job's own branch: name another", m.Into)
		}
	}
	m.before, m.tip, m.result.Before = git.ID(tip), git.ID(tip), tip
	_, err = m.cleanCheckout(ctx)
	return err
}

// cleanCheckout gives nil if the branch is not checked out.
func (m *merge) cleanCheckout(ctx context.Context) (*git.Repo, error) {
	checkout, err := m.ledger.Git.Checkout(ctx, m.Into)
	if err != nil || checkout == nil {
		return nil, err
	}
	return checkout, checkout.RequireClean(ctx)
}

// gather holds each job to its gate, and so each job whose commit would come along with it.
func (m *merge) gather(ctx context.Context) error {
	m.Jobs = slices.Clone(m.Jobs)
	for i, part := range m.Jobs {
		id, err := m.ledger.Expand(part)
		if err != nil {
			return err
		}
		rec, err := m.ledger.OwnJob(id)
		if err != nil {
			return err
		}
		m.Jobs[i] = id
		if err := m.take(ctx, rec); err != nil {
			return err
		}
		if err := m.requireBranch(ctx, rec); err != nil {
			return err
		}
	}
	for _, rec := range m.jobs {
		meets := func(other *job.Record) bool {
			return other.Mode == job.ModeImplement && (other.Frozen.Job == rec.ID || other.Base == rec.Commit)
		}
		if rec.Mode == job.ModeTests && rec.IntegratedInto == "" && !slices.ContainsFunc(m.jobs, meets) {
			return refuse(verify.VerdictBlocked, "job %s has only tests, which are not integrated alone. %s", rec.ID, rec.NextStep())
		}
	}
	return nil
}

func (m *merge) take(ctx context.Context, rec *job.Record) error {
	if slices.Contains(m.result.Jobs, rec.ID) {
		return nil
	}
	// Tests that were carried onto a new base come within the job's own commit.
	if tests, err := m.ledger.Job(rec.Frozen.Job); err == nil && tests.Gate() == job.GateRejected {
		return refuse(verify.VerdictBlocked, "job %s brings the tests of job %s, which a person rejected", rec.ID, tests.ID)
	}
	if err := passGate(rec); err != nil {
		return err
	}
	below, err := m.ledger.Git.Trailers(ctx, m.before, git.ID(rec.Base), ledger.Trailer)
	if err != nil {
		return err
	}
	for _, id := range below {
		other, err := m.ledger.OwnJob(id)
		// Someone else's job, or a removed one, is no matter once an ordinary branch has it.
		if err != nil && m.ledger.RequireOnBranch(ctx, rec.Base) == nil && ledger.UnlessGone(err) == nil {
			continue
		}
		if err == nil && !slices.Contains(m.result.Jobs, id) {
			if err = passGate(other); err == nil {
				m.jobs, m.result.Jobs = append(m.jobs, other), append(m.result.Jobs, id)
			}
		}
		if err != nil {
			return fmt.Errorf("job %s is built on job %s, which %s lacks: %w", rec.ID, id, m.Into, err)
		}
	}
	m.jobs, m.result.Jobs = append(m.jobs, rec), append(m.result.Jobs, rec.ID)
	return nil
}

func passGate(j *job.Record) error {
	switch j.Gate() {
	case job.GateOpen, job.GateImplementation:
		return nil
	case job.GatePerson:
		return refuse(verify.VerdictHuman, "job %s needs a person's decision: nomarmy trust ack %[1]s --accept --reason TEXT", j.ID)
	case job.GateRejected:
		return refuse(verify.VerdictBlocked, "a person rejected job %s", j.ID)
	case job.GateReview:
		return refuse(verify.VerdictReview,
			"job %s has high stakes, and needs the approval of another vendor's agent: nomarmy run --reviews %[1]s --agent NAME", j.ID)
	}
	return refuse(verify.VerdictBlocked, "job %s committed nothing (%s)", j.ID, j.Summary().Outcome())
}

func (m *merge) requireBranch(ctx context.Context, rec *job.Record) error {
	trees, err := m.ledger.Git.Resolve(ctx, "refs/heads/"+rec.Branch+"^{tree}", rec.Commit+"^{tree}")
	if err == nil && (string(trees[0]) != rec.Tree || string(trees[1]) != rec.Tree) {
		return refuse(verify.VerdictBlocked,
			"%s is gone, or is no longer the tree that was judged: git branch -f %[1]s %s restores it", rec.Branch, rec.Commit)
	}
	return err
}

func (m *merge) combine(ctx context.Context) (err error) {
	for _, rec := range m.jobs {
		if !slices.Contains(m.Jobs, rec.ID) {
			continue
		}
		m.tip, err = m.store.Merge(ctx, m.tip, git.ID(rec.Commit), fmt.Sprintf("Merge %s\n\n%s\n", rec.Branch, plain.Headline(rec.FirstTask())))
		if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
			return refuse(verify.VerdictBlocked, "job %s cannot be merged: %v. Once %s has the other work, have its worker resolve that: "+
				"nomarmy run --continue-from %[1]s --base %[3]s", rec.ID, conflict, m.Into)
		} else if err != nil {
			return fmt.Errorf("job %s cannot be merged: %w", rec.ID, err)
		}
	}
	return nil
}

func (m *merge) advance(ctx context.Context) error {
	// A person may have changed their mind, or the checkout, while the tests ran.
	parents := []git.ID{m.before}
	for _, id := range m.result.Jobs {
		rec, err := m.ledger.Job(id)
		if err == nil {
			err = passGate(rec)
		}
		if err != nil {
			return err
		}
		parents = append(parents, git.ID(rec.Commit))
	}
	if m.tip != m.before {
		if err := m.move(ctx, parents); err != nil {
			return err
		}
	}
	m.result.Commit = string(m.tip)
	var faults []error
	mark := func(rec *job.Record) error {
		rec.IntegratedInto = m.Into
		return nil
	}
	for _, rec := range m.jobs {
		_, err := m.ledger.Store().Update(rec.ID, mark)
		// Tests that were carried onto a new base came within the job's own commit.
		_, testsErr := m.ledger.Store().Update(rec.Frozen.Job, mark)
		faults = append(faults, err, ledger.UnlessGone(testsErr))
	}
	return errors.Join(faults...)
}

func (m *merge) move(ctx context.Context, parents []git.ID) error {
	checkout, err := m.cleanCheckout(ctx)
	if err != nil {
		return err
	}
	if tip, err := m.ledger.Git.Commit(ctx, "refs/heads/"+m.Into); err != nil {
		return err
	} else if tip != m.before {
		return fmt.Errorf("%s moved while the merged tree was verified: integrate again", m.Into)
	}
	return m.store.Deliver(ctx, m.tip, parents, func() error {
		// An interruption from here on could leave half a checkout.
		ctx := context.WithoutCancel(ctx)
		if checkout != nil {
			return checkout.FastForward(ctx, m.tip, m.paths)
		}
		_, err := m.ledger.Git.Output(ctx, "update-ref", "-m", "nomarmy integrate", "refs/heads/"+m.Into, string(m.tip), string(m.before))
		return err
	})
}
