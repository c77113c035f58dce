package mcpserver

import (
	"cmp"
	"context"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/job"
)

type listInput struct {
	Limit uint8 `json:"limit,omitempty" jsonschema:"default 20"`
}

type listReply struct {
	Jobs  []job.Summary `json:"jobs"`
	Total int           `json:"total"`
	// Unread keeps one damaged record from hiding the others.
	Unread string `json:"unread,omitempty"`
}

type cleanupInput struct {
	jobID
	Force bool `json:"force,omitempty" jsonschema:"also where that loses work that is on no other branch"`
}

type sweepInput struct {
	OlderThanHours *uint16 `json:"older_than_hours,omitempty" jsonschema:"default 168, so that recent answers and reviews stay"`
	Interrupted    bool    `json:"interrupted,omitempty" jsonschema:"only jobs that failed or were interrupted"`
	DryRun         bool    `json:"dry_run,omitempty"`
}

type sweepReply struct {
	job.SweepResult
	// Fault keeps one damaged record from hiding what was removed.
	Fault string `json:"fault,omitempty"`
}

type configReply struct {
	File     string                    `json:"file,omitempty"`
	Profiles map[string]config.Profile `json:"profiles,omitempty" jsonschema:"without any, the harnesses propose one"`
	Policy   config.Policy             `json:"policy"`
	Trust    config.Trust              `json:"trust"`
	Mutation *config.Mutation          `json:"mutation,omitempty"`
}

type capacity struct {
	Name    string           `json:"name"`
	Kind    config.AgentKind `json:"kind"`
	Model   string           `json:"model,omitempty"`
	Problem string           `json:"problem,omitempty"`
	Slots   int              `json:"slots"`
	Working int              `json:"working"`
	Queued  int              `json:"queued"`
}

type capacityReply struct {
	Agents []capacity `json:"agents"`
}

type nothing struct{}

func (s *server) addRecordTools() {
	add(s, "local_worker_jobs", reads, "List the latest jobs, with their verdicts and gates.", s.list)
	add(s, "local_worker_cleanup", removes, "Remove an ended job's branch and record.",
		func(ctx context.Context, in cleanupInput) (jobID, error) {
			return in.jobID, s.repo.RemoveJob(ctx, in.ID, in.Force)
		})
	add(s, "local_worker_sweep", removes, "Remove the ended jobs that hold no work of their own: empty or integrated ones.", s.sweep)
	add(s, "local_worker_config", reads, "Return the rules that jobs are judged by: profiles, policies and trust.", s.config)
	add(s, "local_worker_capacity", reads, "List the agents, with how many jobs each takes and has.", s.capacity)
	add(s, "army", reads, "Return the workflow, the roles and the limits of a run.",
		func(ctx context.Context, _ nothing) (config.Army, error) { return s.repo.Army(ctx) })
}

func (s *server) list(_ context.Context, in listInput) (listReply, error) {
	jobs, err := s.repo.JobSummaries()
	reply := listReply{Jobs: jobs[:min(len(jobs), cmp.Or(int(in.Limit), maxListed))], Total: len(jobs)}
	for i := range reply.Jobs {
		reply.Jobs[i].Trust.Reasons = brief(reply.Jobs[i].Trust.Reasons)
	}
	if err != nil {
		reply.Unread = head(err.Error(), maxMessage)
	}
	return reply, nil
}

func (s *server) sweep(ctx context.Context, in sweepInput) (reply sweepReply, err error) {
	age := time.Duration(*cmp.Or(in.OlderThanHours, new(uint16(168)))) * time.Hour
	if reply.SweepResult, err = s.repo.Sweep(ctx, job.SweepOptions{OlderThan: age, Interrupted: in.Interrupted, DryRun: in.DryRun}); err != nil {
		reply.Fault = head(err.Error(), maxMessage)
	}
	return reply, ctx.Err()
}

func (s *server) config(ctx context.Context, _ nothing) (configReply, error) {
	contract, file, err := s.repo.Contract(ctx)
	if err != nil {
		return configReply{}, err
	}
	return configReply{file, contract.Verification, contract.Policy, contract.Trust, contract.Mutation}, nil
}

func (s *server) capacity(context.Context, nothing) (capacityReply, error) {
	agents, err := s.repo.Agents()
	reply := capacityReply{Agents: []capacity{}}
	for _, a := range agents {
		reply.Agents = append(reply.Agents, capacity{a.Name, a.Agent.Kind, a.Agent.Model, a.Problem, a.Slots, a.Working, a.Queued})
	}
	return reply, err
}
