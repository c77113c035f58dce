package nomarmy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/rules"
	"github.com/nomarmy/nomarmy/internal/slots"
	"github.com/nomarmy/nomarmy/job"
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
		jobs, err := options.queue(name).Len()
		if err != nil {
			return nil, err
		}
		status.Working, status.Queued = min(jobs, status.Slots), max(jobs-status.Slots, 0)
		all = append(all, status)
	}
	return all, nil
}

func (o Options) queue(agent string) slots.Queue {
	return slots.Queue{Dir: filepath.Join(o.StateDir, "queues", url.PathEscape(agent))}
}

// staff turns the job's role or agent into a worker.
func (j *jobRun) staff(r *Repo, local rules.Local) error {
	switch {
	case j.Agent != "" && j.Role != "":
		return errors.New("name an agent or a role, not both")
	case j.Mode == job.ModeVerify && j.Agent+j.Role != "":
		return errors.New("a verify job has no worker")
	case j.Agent+j.Role == "" && j.Model != "":
		return errors.New("a model needs an agent or a role")
	case j.Agent+j.Role == "":
		return nil
	}
	global, err := config.LoadGlobal(r.options.ConfigDir)
	if err != nil {
		return err
	}
	var role config.Role
	if j.Role != "" {
		if role, err = config.MergeArmy(global.Army, j.rules.Contract.Army, local.Army).Role(j.Role); err != nil {
			return err
		}
		j.Agent, j.Mode, j.brief.Role = role.Agent, cmp.Or(j.Mode, job.Mode(role.Mode)), role.Description
		if j.brief.Guide, err = r.rules.Guide(role.Guide, j.store.FS(j.place.BaseTree)); err != nil {
			return fmt.Errorf("the guide of the role %s: %w", j.Role, err)
		}
	}
	if j.agent, err = global.Agent(j.Agent); err != nil {
		return err
	}
	if j.Model, err = config.ChooseModel(j.Model, role, j.agent); j.Worker != nil {
		return nil // the caller's own worker needs no model
	} else if err == nil {
		j.Worker, err = AgentWorker(j.agent, j.Model)
	}
	if err != nil {
		return fmt.Errorf("agent %s: %w", j.Agent, err)
	}
	return nil
}
