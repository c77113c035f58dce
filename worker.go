package nomarmy

import (
	"context"
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/model"
	"github.com/nomarmy/nomarmy/internal/subscription"
	"github.com/nomarmy/nomarmy/internal/toolbox"
	"github.com/nomarmy/nomarmy/internal/toolloop"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A Worker makes a change. What it says of its work is only a claim: the files
// that it leaves in the sandbox are frozen and judged, even if it fails.
type Worker interface {
	Work(ctx context.Context, assignment Assignment) (WorkResult, error)
}

// An Assignment is what a worker is given.
type Assignment struct {
	// Brief is the task, with how it will be judged and how to report on it.
	Brief string
	// Sandbox is offline, and holds a private view of the base with its dependencies.
	Sandbox sandbox.Sandbox
	// ReadOnly says that the worker is to look and report, and change nothing.
	ReadOnly bool
	// MaxUSD, if above zero, is the most that the worker may spend.
	MaxUSD float64
}

// A WorkResult is a worker's own account.
type WorkResult struct {
	// Report is the worker's last words.
	Report string
	// Usage is filled in even when the worker fails.
	Usage job.Usage
	// HostTools is true if the worker had tools that run outside the sandbox.
	HostTools bool
}

// AgentWorker returns a worker that is one of the operator's agents. An empty
// modelName means the agent's own. The error says what the agent lacks.
func AgentWorker(agent config.Agent, modelName string) (Worker, error) {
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

func (a Assignment) tools() *toolbox.Toolbox {
	return &toolbox.Toolbox{Sandbox: a.Sandbox, ReadOnly: a.ReadOnly}
}

type modelWorker struct {
	agent  config.Agent
	client *model.Client
}

func (w modelWorker) Work(ctx context.Context, assignment Assignment) (WorkResult, error) {
	loop := toolloop.Loop{Client: w.client, Agent: w.agent, Tools: assignment.tools(), MaxUSD: assignment.MaxUSD}
	report, err := loop.Run(ctx, assignment.Brief)
	return WorkResult{Report: report, Usage: job.Usage(loop.Usage)}, err
}

type programWorker struct{ program *subscription.Program }

func (w programWorker) Work(ctx context.Context, assignment Assignment) (WorkResult, error) {
	outcome, err := w.program.Work(ctx, assignment.tools(), assignment.Brief)
	return WorkResult{Report: outcome.Report, Usage: job.Usage(outcome.Usage), HostTools: outcome.HostTools}, err
}

// CommandWorker returns a worker that runs a shell command in the sandbox,
// with the brief on standard input. What it prints is its report.
func CommandWorker(script string) Worker { return commandWorker(script) }

type commandWorker string

func (script commandWorker) Work(ctx context.Context, assignment Assignment) (WorkResult, error) {
	result, err := assignment.Sandbox.Run(ctx, sandbox.Command{Script: string(script), Stdin: strings.NewReader(assignment.Brief)})
	if err == nil && !result.Passed() {
		err = fmt.Errorf("its command exited with status %d", result.ExitCode)
	}
	return WorkResult{Report: string(result.Output)}, err
}
