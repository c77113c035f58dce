package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/jobs/slots"
	"github.com/nomarmy/nomarmy/job"
)

// Queue is where jobs of all processes wait for one agent.
func Queue(stateDir, agentName string) slots.Queue {
	return slots.Queue{Dir: filepath.Join(stateDir, "queues", url.PathEscape(agentName))}
}

// staff turns the job's role or agent into a worker.
func (j *jobRun) staff(r *Runner, local rules.Local) error {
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
	global, err := config.LoadGlobal(r.ConfigDir)
	if err != nil {
		return err
	}
	var role config.Role
	if j.Role != "" {
		if role, err = config.MergeArmy(global.Army, j.rules.Contract.Army, local.Army).Role(j.Role); err != nil {
			return err
		}
		j.Agent, j.Mode, j.brief.Role = role.Agent, cmp.Or(j.Mode, job.Mode(role.Mode)), role.Description
		if j.brief.Guide, err = r.Rules.Guide(role.Guide, j.store.FS(j.place.BaseTree)); err != nil {
			return fmt.Errorf("the guide of the role %s: %w", j.Role, err)
		}
	}
	if j.agent, err = global.Agent(j.Agent); err != nil {
		return err
	}
	j.Model, err = config.ChooseModel(j.Model, role, j.agent)
	if j.Worker != nil {
		return nil // the caller's own worker needs no model
	} else if err == nil {
		j.Worker, err = agent.New(j.agent, j.Model)
	}
	if err != nil {
		return fmt.Errorf("agent %s: %w", j.Agent, err)
	}
	return nil
}
