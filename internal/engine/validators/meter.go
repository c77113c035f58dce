package validators

import (
	"context"
	"sync"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/trust/judge"
)

// A Meter adds up what judges spend. It is safe for concurrent use.
type Meter struct {
	mu    sync.Mutex
	usage job.Usage
}

type meterKey struct{}

// Watch returns a context whose inquiries are charged to the meter. Checks are
// shared by all jobs, so only the context can tell whose an inquiry is.
func (m *Meter) Watch(ctx context.Context) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// Usage is the sum so far.
func (m *Meter) Usage() job.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.usage
}

func (m *Meter) add(spent model.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.usage.InputTokens += spent.InputTokens
	m.usage.OutputTokens += spent.OutputTokens
	m.usage.Turns += spent.Turns
	m.usage.USD += spent.USD
	m.usage.Unpriced = m.usage.Unpriced || spent.Unpriced
}

func metered(client *model.Client) judge.Model {
	return func(ctx context.Context, system, message string) (string, error) {
		var spent model.Usage
		reply, err := client.Ask(ctx, system, message, &spent)
		if meter, ok := ctx.Value(meterKey{}).(*Meter); ok {
			meter.add(spent)
		}
		return reply, err
	}
}

// Metered reports whether the operator's judge costs dollars.
func (v *Validators) Metered() bool {
	global, err := v.settings()
	return err == nil && global.Validators.Judge.On() && global.Agents[global.Validators.Judge.Agent].Kind == config.AgentAPI
}
