package nomarmy

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent"
	"github.com/nomarmy/nomarmy/internal/jobs"
)

// Army returns the global, the project's and the local army, merged.
func (r *Repo) Army(ctx context.Context) (config.Army, error) {
	global, err := config.LoadGlobal(r.options.ConfigDir)
	if err != nil {
		return config.Army{}, err
	}
	rules, err := r.rules.Head(ctx)
	if err != nil {
		return config.Army{}, err
	}
	local, err := r.rules.Local(ctx, true)
	if err != nil {
		return config.Army{}, err
	}
	return config.MergeArmy(global.Army, rules.Contract.Army, local.Army), nil
}

// An AgentStatus is one of the operator's agents, and its load from all processes.
type AgentStatus struct {
	Name  string       `json:"name"`
	Agent config.Agent `json:"agent"`
	// Problem says why the agent cannot take a job as it is set up. No server is asked.
	Problem string `json:"problem,omitempty"`
	// Slots is how many jobs it takes at once.
	Slots   int `json:"slots"`
	Working int `json:"working"`
	Queued  int `json:"queued"`
}

// Agents lists the operator's agents by name, each with its capacity.
func (r *Repo) Agents() ([]AgentStatus, error) { return Agents(r.options) }

// TryAgent puts one short question to an agent, and says why that failed, if it did.
func TryAgent(ctx context.Context, settings config.Agent) error { return agent.Try(ctx, settings) }

// Agents is [Repo.Agents] without a repository.
func Agents(options Options) ([]AgentStatus, error) {
	options = options.withDefaults()
	global, err := config.LoadGlobal(options.ConfigDir)
	if err != nil {
		return nil, err
	}
	var all []AgentStatus
	for _, name := range slices.Sorted(maps.Keys(global.Agents)) {
		status := AgentStatus{Name: name, Agent: global.Agents[name], Slots: global.Agents[name].Concurrency()}
		// A job or a role may bring the model.
		if _, err := AgentWorker(status.Agent, cmp.Or(status.Agent.Model, "any")); err != nil {
			status.Problem = err.Error()
		}
		load, err := jobs.Queue(options.StateDir, name).Len()
		if err != nil {
			return nil, err
		}
		status.Working, status.Queued = min(load, status.Slots), max(load-status.Slots, 0)
		all = append(all, status)
	}
	return all, nil
}
