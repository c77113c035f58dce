package toolloop_test

import (
	"math"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
	"github.com/nomarmy/nomarmy/internal/agent/toolbox"
	"github.com/nomarmy/nomarmy/internal/agent/toolloop"
	"github.com/nomarmy/nomarmy/internal/testkit/boxtest"
)

type turns = []modeltest.Turn

func TestLimits(t *testing.T) {
	box := boxtest.Start(t, map[string]string{"big": strings.Repeat("a line of some length\n", 2000)})
	look, report := modeltest.Use("read", `{"path":"big"}`), modeltest.Turn{Text: "finished"}
	glance := modeltest.Use("read", `{"path":"big","limit":1}`)
	priced := map[string]config.Price{"m": {Input: 10, Output: 100, CachedInput: 1}}
	for _, c := range []struct {
		name     string
		turns    turns
		agent    config.Agent
		maxUSD   float64
		requests int
		// want is in the report or the error, and last is in the last request.
		want, last string
	}{
		{name: "turns", turns: turns{glance}, agent: config.Agent{MaxTurns: 3}, requests: 3, want: "limit of 3 turns", last: "your last turn"},
		{name: "no price", turns: turns{glance}, maxUSD: 0.001, want: "limit of $0.001"},
		{name: "dollars", turns: turns{glance}, agent: config.Agent{Prices: priced}, maxUSD: 0.077, requests: 3, want: "limit of $0.077"},
		{name: "nonsense", turns: turns{modeltest.Use("", "[")}, requests: 8, want: "no valid tool call"},
		{name: "silence", turns: turns{{}, report}, requests: 2, want: "finished", last: "was empty"},
		{name: "a cut report", turns: turns{{Text: "fini", OutOfTokens: true}, report}, requests: 2, want: "finished", last: "ran out of tokens"},
		{name: "a small window", turns: turns{look}, agent: config.Agent{ContextWindow: 3000, MaxTurns: 30},
			requests: 30, want: "30 turns", last: "the brief"},
		{name: "a smaller window than was said", turns: turns{look, look, {Status: 400, Text: "prompt is too long"}, report},
			requests: 4, want: "finished", last: "left out to save room"},
		{name: "no room for the brief", turns: turns{report}, agent: config.Agent{ContextWindow: 100}, want: "do not fit"},
		{name: "a lasting refusal", turns: turns{{Status: 404, Text: "no model", Code: "model_not_found"}}, requests: 1, want: "404: no model"},
	} {
		for _, provider := range modeltest.Providers() {
			t.Run(c.name+"/"+provider, func(t *testing.T) {
				server, agent := modeltest.Start(t, c.turns...), c.agent
				agent.Kind, agent.Provider, agent.BaseURL = config.AgentAPI, provider, server.URL
				client, err := model.New(agent, "m")
				if err != nil {
					t.Fatal(err)
				}
				loop := toolloop.Loop{Client: client, Agent: agent, Tools: &toolbox.Toolbox{Sandbox: box}, MaxUSD: c.maxUSD}
				got, err := loop.Run(t.Context(), "the brief")
				if err != nil {
					got = err.Error()
				}
				requests := server.Requests()
				if !strings.Contains(got, c.want) || len(requests) != c.requests {
					t.Fatalf("got %q after %d requests", got, len(requests))
				}
				if c.last != "" {
					last := requests[c.requests-1].Body
					if !strings.Contains(last, c.last) || agent.ContextWindow > 0 && len(last) > 3*agent.ContextWindow {
						t.Errorf("the last request is %s", last)
					}
				}
				// A turn is 320 tokens at $10 a million, 80 written to the cache at $12.50, 600 read from it at $1, and 100 at $100.
				mispriced := agent.Prices != nil && math.Abs(loop.Usage.USD-0.0148*float64(c.requests)) > 1e-9
				if mispriced || loop.Usage.Turns > 0 && loop.Usage.Unpriced != (agent.Prices == nil) {
					t.Errorf("usage is %+v", loop.Usage)
				}
			})
		}
	}
}
