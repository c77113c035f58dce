// Package toolloop has a model work with a toolbox until it reports or meets a limit.
package toolloop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/agent/toolbox"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
)

const (
	attempts = 9
	// maxStumbles is how many turns in a row may achieve nothing.
	maxStumbles          = 8
	minOutput, maxOutput = 256, 16_384
)

// A Loop is one job's conversation.
type Loop struct {
	Client *model.Client
	Agent  config.Agent
	Tools  *toolbox.Toolbox
	// MaxUSD of zero sets no limit.
	MaxUSD float64
	// Usage is what has been spent so far.
	Usage model.Usage

	request model.Request
	window  int
}

// Run returns the model's report. With an error, it returns the last thing that the model said.
func (l *Loop) Run(ctx context.Context, brief string) (report string, _ error) {
	l.window = cmp.Or(l.Agent.ContextWindow, 128_000)
	if l.Agent.Kind == config.AgentLocal {
		l.window = cmp.Or(l.Agent.ContextWindow, 32_768)
	}
	l.request = model.Request{System: l.Tools.Instructions(), Tools: l.Tools.Tools(), Messages: []model.Message{{Text: secrets.Redact(brief)}}}
	for stumbles := 0; l.Usage.Turns < l.Agent.Turns(); {
		reply, err := l.ask(ctx)
		l.Tools.Observe.Tell(job.Event{Kind: job.EventSaid, Text: reply.Text, Usage: job.Usage(l.Usage)})
		if err != nil {
			return report, err
		}
		if strings.TrimSpace(reply.Text) != "" {
			report = reply.Text
			if reply.Calls == nil && !reply.Cut {
				return report, nil
			}
		} else if reply.Calls == nil {
			// Servers refuse an empty message, and reasoning that was cut off.
			reply.Text, reply.Parts = "(nothing)", nil
		}
		answer, err := l.answer(ctx, reply)
		if err != nil {
			return report, err
		}
		stumbles++
		if slices.ContainsFunc(answer.Results, func(r model.Result) bool { return !r.Failed }) {
			stumbles = 0
		} else if stumbles == maxStumbles {
			return report, fmt.Errorf("the model made no valid tool call in %d turns", maxStumbles)
		}
		l.request.Messages = append(l.request.Messages, reply.Message, answer)
	}
	return report, fmt.Errorf("it was stopped at its limit of %d turns", l.Agent.Turns())
}

func (l *Loop) answer(ctx context.Context, reply model.Reply) (answer model.Message, _ error) {
	l.Tools.MaxOutput = min(max(l.window/2, 1000), 30_000)
	for _, call := range reply.Calls {
		result, err := l.Tools.Call(ctx, call)
		if err != nil {
			return answer, err
		}
		answer.Results = append(answer.Results, result)
	}
	switch {
	case reply.Cut:
		answer.Text = "Your reply ran out of tokens. Go on in smaller steps, or give a shorter report."
	case l.Usage.Turns == l.Agent.Turns()-1:
		answer.Text = "This is your last turn. Call no tool, and give your report."
	case reply.Calls == nil:
		answer.Text = "Your reply was empty. Call a tool, or give your report."
	}
	return answer, nil
}

// ask gets one reply. It believes a server that says that the window is smaller than we thought.
func (l *Loop) ask(ctx context.Context) (reply model.Reply, err error) {
	for {
		if err := l.fit(); err != nil {
			return reply, err
		}
		err = model.Retry(ctx, attempts, func() (err error) {
			if l.request.MaxTokens, err = l.allowance(); err == nil {
				reply, err = l.Client.Complete(ctx, l.request, &l.Usage)
			}
			return err
		})
		if fault, ok := errors.AsType[*model.Fault](err); !ok || !fault.TooLong() || len(l.request.Messages) == 1 {
			return reply, err
		}
		l.window = min(l.window*3/4, model.Estimate(l.request))
	}
}

func (l *Loop) outputRoom() int { return min(l.window/4, maxOutput) }

// allowance is how many tokens the next reply may take, so that it ends within the dollar limit.
func (l *Loop) allowance() (int, error) {
	if l.MaxUSD <= 0 {
		return l.outputRoom(), nil
	}
	affordable := l.Client.Affordable(l.request, l.MaxUSD-l.Usage.USD)
	if affordable < minOutput {
		return 0, fmt.Errorf("it was stopped at its limit of $%g, having spent $%.4f", l.MaxUSD, l.Usage.USD)
	}
	return min(affordable, l.outputRoom()), nil
}
