package verify

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/sandbox"
)

// maxOutputBytes leaves room for a runner to name some 200,000 tests.
const maxOutputBytes = 32 << 20

// A prover runs one plan on variants of one change.
type prover struct {
	Plan
	change *Change
	env    map[string]string
	// scopes say what each command checks of the change, and selection sums that up.
	scopes    scopes
	selection *Selection
	// whole turns the base into the change, and first is the run on that.
	whole sandbox.Diff
	first profileRun
	own   ownTests
	// focus holds the change's own tests, if they can be run alone.
	focus *runner.Focus
	slots chan struct{}
	// decided is true once first has ended.
	decided atomic.Bool
	tell    teller
	steps   steps
	// handedOver holds the findings of the profile's own tools.
	handedOver []Finding
	// endedEarly is true where first is only the run of the nearest tests, which failed.
	endedEarly bool
	// excuses holds the failures of first that the base has too.
	excuses atomic.Pointer[[]excuse]
	// baseFailures is the base's run of the tests that failed on the change, if there was one.
	baseFailures *profileRun
	// ownTests and testFiles are worked out when they are first needed.
	ownTests  func() ownTests
	testFiles func() []string
	// early is the run on the base that starts beside the first.
	early *earlyRun
	// measured is made once, for the parts and the mutants.
	measured struct {
		sync.Once
		measurement
	}
	// controls hold, by focus, a func() bool that says whether those tests pass alone.
	controls sync.Map
	// The change is run a second time at most once with the focus, and once without.
	repeats [2]struct {
		sync.Once
		profileRun
	}
}

func newProver(ctx context.Context, change *Change, plan Plan) *prover {
	scopes, selection := scopesOf(ctx, change, plan.Profile)
	env := overlay(plan.Spec.Env, scopeEnv(change, "."), scopes.digest())
	plan.runContext = cmp.Or(plan.runContext, &runContext{masker: NewMasker(change)})
	plan.Spec.Limits.OutputBytes = cmp.Or(plan.Spec.Limits.OutputBytes, maxOutputBytes)
	slots := make(chan struct{}, cmp.Or(max(plan.Parallel, 0), min(max(runtime.GOMAXPROCS(0)/2, 2), 6)))
	r := &prover{
		Plan: plan, change: change, env: env, scopes: scopes, selection: selection, whole: plan.Layout.Diff(change.Files), slots: slots,
		ownTests:  sync.OnceValue(func() ownTests { return findOwnTests(ctx, change) }),
		testFiles: sync.OnceValue(func() []string { return listTestFiles(change.New) }),
	}
	r.tell = r.newTeller(ctx)
	return r
}

// variant runs the profile on the base with the trial's diff laid over it, and lets
// after look at the sandbox before it is discarded. A fault is a run that is NotRun.
func (r *prover) variant(ctx context.Context, t trial, after func(sandbox.Sandbox) error) profileRun {
	run := r.variantOnce(ctx, t, after)
	if run.lost {
		run = r.variantOnce(ctx, t, after)
	}
	return run
}

func (r *prover) variantOnce(ctx context.Context, t trial, after func(sandbox.Sandbox) error) profileRun {
	spec := r.Spec
	spec.Base, spec.Diff = r.Layout.Base, t.diff
	run := profileRun{commands: r.pending()}
	if !t.borrows {
		release, err := r.Capacity.Take(ctx)
		if err != nil {
			run.fault(err)
			return run
		}
		defer release()
	}
	box, err := r.Environment.Start(ctx, spec)
	if err != nil {
		return run.cutShort(err)
	}
	defer box.Close()
	stage, err := r.newStage(ctx, box)
	if err != nil {
		return run.cutShort(err)
	}
	defer stage.close()
	err = r.runCommands(ctx, box, stage, t, &run)
	if errors.Is(err, sandbox.ErrLost) {
		return run.cutShort(err)
	}
	if err == nil && after != nil {
		err = after(box)
	}
	if err == nil && t.then != nil {
		err = t.then(box, run, func(next trial) profileRun { return r.runAgain(ctx, box, stage, next) })
	}
	if err != nil {
		run.fault(err)
	}
	switch lost := stage.lost(run.status); {
	case lost == "":
	case after == nil:
		run.status, run.reason = NotRun, lost // Tests that fail for want of a service prove nothing.
	default:
		stage.notes = append(stage.notes, lost)
	}
	// Only the run on the change is looked at.
	if after != nil {
		stage.retain(ctx, box, run.status)
	}
	return run
}

// runAgain runs the profile once more in a sandbox that is already set up.
func (r *prover) runAgain(ctx context.Context, box sandbox.Sandbox, stage *stage, t trial) profileRun {
	run := profileRun{commands: r.pending()}
	t.again, t.earlier = true, r.first.each
	if err := r.runCommands(ctx, box, stage, t, &run); err != nil {
		run.fault(err)
	}
	if lost := stage.lost(run.status); lost != "" {
		run.status, run.reason = NotRun, lost
	}
	return run
}

// cutShort ends a run that nothing has looked at, so that it can be made again if its sandbox was lost.
func (run *profileRun) cutShort(err error) profileRun {
	run.fault(err)
	run.lost = errors.Is(err, sandbox.ErrLost)
	return *run
}

// fault leaves a failure standing.
func (run *profileRun) fault(err error) {
	reason := "the sandbox failed: " + err.Error()
	if _, ok := errors.AsType[obstacle](err); ok {
		reason = err.Error()
	}
	if run.status != Fail {
		run.status, run.reason = NotRun, strings.ToValidUTF8(secrets.Redact(reason), "\uFFFD")
	}
}
