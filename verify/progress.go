package verify

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/internal/engine/progress"
)

// A Stage is a part of a call's work.
type Stage string

// The stages, in their usual order.
const (
	// StageWork is a job's worker, or the wait for it.
	StageWork Stage = "work"
	// StageCheck reads the change.
	StageCheck Stage = "check"
	// StagePrepare installs toolchains and dependencies, and warms caches.
	StagePrepare Stage = "prepare"
	// StageTest runs the profile on the change.
	StageTest Stage = "test"
	// StageProve makes the runs that come after it.
	StageProve Stage = "prove"
)

// Progress is one step of one call.
type Progress struct {
	Stage Stage
	// Step says in words what starts, or how far it is.
	Step string
	// Tests is how many tests a long command has run so far.
	Tests int
}

// WithProgress returns a context whose calls tell listen of their own steps. Calls of listen may overlap.
func WithProgress(ctx context.Context, listen func(Progress)) context.Context {
	return progress.With(ctx, func(e progress.Event) { listen(Progress{Stage(e.Stage), e.Step, e.Tests}) })
}

// A teller passes a verification's steps to the plan's listener and to the context's.
type teller func(step string, tests int)

func (r *prover) newTeller(ctx context.Context) teller {
	return func(step string, tests int) {
		stage := StageTest
		if r.decided.Load() {
			stage = StageProve
		}
		if r.Progress != nil {
			r.Progress(step)
		}
		progress.Tell(ctx, progress.Event{Stage: string(stage), Step: step, Tests: tests})
	}
}

func (r *prover) progress(step string) { r.tell(step, 0) }

// steps are those that run side by side. A listener takes the one that it heard last for the one that is going on.
type steps struct {
	sync.Mutex
	open []string
	last string
}

// lull is how long a step that has ended may stay the last one told, since often the next follows at once.
const lull = 2 * time.Second

func (r *prover) begin(step string) (end func()) { return r.steps.begin(step, r.progress) }

// begin tells of a step. After its end, it tells again of the latest one that is still going on.
func (s *steps) begin(step string, tell func(step string)) (end func()) {
	s.Lock()
	defer s.Unlock()
	s.open, s.last = append(s.open, step), step
	tell(step)
	return func() {
		s.Lock()
		defer s.Unlock()
		at := slices.Index(s.open, step)
		s.open = slices.Delete(s.open, at, at+1)
		time.AfterFunc(lull, func() { s.retell(tell) })
	}
}

func (s *steps) retell(tell func(step string)) {
	s.Lock()
	defer s.Unlock()
	if len(s.open) > 0 && !slices.Contains(s.open, s.last) {
		s.last = s.open[len(s.open)-1]
		tell(s.last)
	}
}
