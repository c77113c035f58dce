package model

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/nomarmy/nomarmy/config"
)

// Plus adds two amounts.
func (u Usage) Plus(more Usage) Usage {
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.Turns += more.Turns
	u.USD += more.USD
	u.Unpriced = u.Unpriced || more.Unpriced
	return u
}

// A Meter adds up what validators spend. It is safe for concurrent use.
type Meter struct {
	mu    sync.Mutex
	usage Usage
}

type meterKey struct{}

// Watch returns a context whose questions are charged to the meter. Checks are
// shared by all jobs, so only the context can tell whose a question is.
func (m *Meter) Watch(ctx context.Context) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// Usage is the sum so far.
func (m *Meter) Usage() Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.usage
}

// Charge adds to the context's meter, if it has one.
func Charge(ctx context.Context, spent Usage) {
	if m, ok := ctx.Value(meterKey{}).(*Meter); ok {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.usage = m.usage.Plus(spent)
	}
}

// CostOf prices one answer that counts its tokens as Messages does. A nil price is unknown.
func CostOf(question string, answer []byte, price *config.Price) Usage {
	var counted struct{ Usage AnthropicUsage }
	_ = json.Unmarshal(answer, &counted) // what is not counted is estimated
	t, usage := unknownTariff(), Usage{Turns: 1}
	if price != nil {
		t = tariff{price: *price}
	}
	t.charge(&usage, counted.Usage.tokens().orEstimate(Request{System: question}, Message{Text: string(answer)}, true))
	return usage
}
