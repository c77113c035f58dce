package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/services"
)

// healthTimeout is how long a service may take to become healthy, unless the whole profile has less.
const healthTimeout = 2 * time.Minute

// A stage is the surroundings as one sandbox has them.
type stage struct {
	*runContext
	plan  Plan
	box   sandbox.Network
	group *services.Group
	// opened is true once the sandbox has the credentials and the proxy.
	opened bool
	detach func()
}

func (p Plan) newStage(ctx context.Context, box sandbox.Sandbox) (*stage, error) {
	s := &stage{runContext: p.runContext, plan: p, detach: func() {}}
	s.box, _ = box.(sandbox.Network)
	if s.box == nil && s.networked() {
		return nil, obstacle{errNoNetwork}
	}
	s.group = services.NewGroup(ctx, s.box)
	return s, nil
}

func (s *stage) close() {
	s.group.Close()
	s.detach()
}

// An obstacle is an error of the surroundings, and not of the sandbox.
type obstacle struct{ error }

// before readies the stage for the i-th command, and returns that command's further variables.
func (s *stage) before(ctx context.Context, i int) (map[string]string, error) {
	setup := len(s.plan.Setup)
	if i == min(s.Wiring, setup) && !s.opened {
		if err := s.start(s.Services...); err != nil {
			return nil, err
		}
	}
	if i < setup {
		return nil, nil
	}
	if !s.opened {
		if err := s.open(ctx); err != nil {
			return nil, err
		}
	}
	return s.commandEnv(), nil
}

func (s *stage) open(ctx context.Context) error {
	s.opened = true
	if s.proxy != nil {
		detach, err := s.proxy.Attach(ctx, s.box)
		if err != nil {
			return obstacle{err}
		}
		s.detach = detach
	}
	if s.Application == nil {
		return nil
	}
	application := *s.Application
	application.Env = overlay(application.Env, s.commandEnv())
	return s.start(application)
}

func (s *stage) start(all ...services.Service) error {
	if len(all) == 0 {
		return nil
	}
	err := s.group.Start(min(healthTimeout, s.plan.Profile.Timeout()), all...)
	if fault, ok := errors.AsType[*services.Fault](err); ok {
		return obstacle{errors.New(s.explain(fault))}
	} else if err != nil {
		return obstacle{err}
	}
	return nil
}

// explain adds the end of the service's log to its fault.
func (s *stage) explain(fault *services.Fault) string {
	const shownBytes = 2 << 10
	for _, log := range s.logs() {
		if log.Service == fault.Service {
			return fmt.Sprintf("%v; its log ends:\n%s", fault, log.Text[max(0, len(log.Text)-shownBytes):])
		}
	}
	return fault.Error()
}

// logs returns what may be shown of the services' output. A test can write a credential there too.
func (s *stage) logs() []services.Log {
	logs := s.group.Logs()
	for i, log := range logs {
		if logs[i].Text = withheld + "\n"; !s.opened || !s.withholds() {
			logs[i].Text = s.masker.Mask(s.redactor.RedactTail(log.Text, log.Truncated && s.opened))
		}
	}
	return logs
}

// lost explains a failed run by the first service that ended early, or gives "".
// The application is the change's own code, so its end is the change's failure.
func (s *stage) lost(status Outcome) string {
	if status != Fail {
		return ""
	}
	faults := s.group.Lost()
	i := slices.IndexFunc(faults, func(f *services.Fault) bool { return s.Application == nil || f.Service != s.Application.Name })
	if i < 0 {
		return ""
	}
	return s.explain(faults[i])
}

// tail returns the end of a command's output, without credentials.
func (s *stage) tail(ctx context.Context, output string, truncated bool) string {
	const searched = 16 << 10
	output = s.redactor.RedactTail(output, truncated)
	s.masker.learnFrom(ctx, output[max(0, len(output)-searched):])
	return s.masker.learned().Tail([]byte(output))
}
