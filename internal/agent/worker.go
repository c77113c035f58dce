// Package agent makes workers of the operator's models, vendors' programs and shell commands.
package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/agent/subscription"
	"github.com/nomarmy/nomarmy/internal/agent/toolbox"
	"github.com/nomarmy/nomarmy/internal/agent/toolloop"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/sandbox"
)

// New returns a worker that is one of the operator's agents. An empty
// modelName means the agent's own. The error says what the agent lacks.
func New(agent config.Agent, modelName string) (job.Worker, error) {
	name, err := config.ChooseModel(modelName, config.Role{}, agent)
	if err != nil {
		return nil, err
	}
	switch agent.Kind {
	case config.AgentSubscription:
		program, err := subscription.Find(agent, name)
		if err != nil {
			return nil, err
		}
		return programWorker{program}, nil
	case config.AgentLocal, config.AgentAPI:
		client, err := model.New(agent, name)
		if err != nil {
			return nil, err
		}
		return modelWorker{agent, client}, nil
	}
	return nil, fmt.Errorf("unknown kind of agent %q: choose local, api or subscription", agent.Kind)
}

func tools(a job.Assignment) *toolbox.Toolbox {
	return &toolbox.Toolbox{Sandbox: a.Sandbox, ReadOnly: a.ReadOnly, Observe: a.Observe, Mask: a.Mask}
}

// IsModel reports whether the worker is one that can act on findings.
func IsModel(worker job.Worker) bool {
	switch worker.(type) {
	case modelWorker, programWorker:
		return true
	}
	return false
}

// Try puts one short question to an agent, to see that its key, address and model work.
func Try(ctx context.Context, agent config.Agent) error {
	worker, err := New(agent, "")
	const instructions, question = "This is a test of the connection.", "Reply with the word ready, and call no tool."
	switch w := worker.(type) {
	case programWorker:
		_, err = w.program.Ask(ctx, instructions, question)
	case modelWorker:
		// Some servers refuse only requests with tools.
		request := model.Request{System: instructions, Messages: []model.Message{{Text: question}}, Tools: new(toolbox.Toolbox).Tools(), MaxTokens: 256}
		err = model.Retry(ctx, 2, func() error {
			_, err := w.client.Complete(ctx, request, new(model.Usage))
			return err
		})
	}
	return err
}

type modelWorker struct {
	agent  config.Agent
	client *model.Client
}

func (w modelWorker) Work(ctx context.Context, assignment job.Assignment) (job.WorkResult, error) {
	loop := toolloop.Loop{Client: w.client, Agent: w.agent, Tools: tools(assignment), MaxUSD: assignment.MaxUSD}
	report, err := loop.Run(ctx, assignment.Brief)
	return job.WorkResult{Report: report, Usage: job.Usage(loop.Usage)}, err
}

type programWorker struct{ program *subscription.Program }

func (w programWorker) Work(ctx context.Context, assignment job.Assignment) (job.WorkResult, error) {
	outcome, err := w.program.Work(ctx, tools(assignment), assignment.Brief)
	return job.WorkResult{Report: outcome.Report, Usage: job.Usage(outcome.Usage), HostTools: outcome.HostTools}, err
}

// Command returns a worker that runs a shell command in the sandbox,
// with the brief on standard input. What it prints is its report.
func Command(script string) job.Worker { return commandWorker(script) }

type commandWorker string

func (script commandWorker) Work(ctx context.Context, assignment job.Assignment) (job.WorkResult, error) {
	result, err := assignment.Sandbox.Run(ctx, sandbox.Command{Script: string(script), Stdin: strings.NewReader(assignment.Brief)})
	if err == nil && !result.Passed() {
		err = fmt.Errorf("its command exited with status %d", result.ExitCode)
	}
	return job.WorkResult{Report: string(result.Output)}, err
}
