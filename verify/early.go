package verify

import (
	"context"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/internal/runner"
)

const runningBase = "running it on the base"

// An earlyRun is the base's run, made while the change's is still going. Pass or
// fail, the report needs it. Its methods do nothing on nil.
type earlyRun struct {
	cancel   context.CancelFunc
	patience *time.Timer
	done     chan struct{}
	run      profileRun
}

// startBase gives nil where the whole base may not be needed, or has to wait its turn.
func (r *prover) startBase(ctx context.Context) *earlyRun {
	testing := slices.ContainsFunc(r.Profile.Commands, func(script string) bool { return !runner.Static(script) })
	if r.NoRegression || len(r.change.Files) == 0 || cap(r.slots) < 2 || !testing || !r.needsWholeBase(ctx) {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	// The base gives way long before its load could push the change past a time limit.
	patience := time.AfterFunc(min(r.Profile.CommandTimeout(), r.Profile.Timeout())/4, cancel)
	e := &earlyRun{cancel: cancel, patience: patience, done: make(chan struct{}), run: profileRun{status: NotRun}}
	go func() {
		defer close(e.done)
		if recall(r.baseFile(ctx)).Status != Pass {
			defer r.begin(runningBase)()
			e.run = r.inSlot(ctx, trial{label: "base", testsOnly: true, goesOn: hasFailures})
		}
	}()
	return e
}

// spare lets the run take its time, once the change's has ended.
func (e *earlyRun) spare() {
	if e != nil {
		e.patience.Stop()
	}
}

func (e *earlyRun) stop() {
	if e != nil {
		e.cancel()
		<-e.done
	}
}

// earlyResult waits for the early run, if that is the trial that is wanted after all.
func (r *prover) earlyResult(wanted trial) (profileRun, bool) {
	if r.early == nil {
		return profileRun{}, false
	}
	for i, script := range slices.Concat(r.Setup, r.Profile.Commands) {
		if r.adapt(wanted, i, script).Script != r.adapt(trial{testsOnly: true}, i, script).Script {
			r.early.stop()
			return profileRun{}, false
		}
	}
	<-r.early.done
	return r.early.run, r.early.run.status != NotRun
}
