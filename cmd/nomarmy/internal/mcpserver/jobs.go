package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
)

type jobInput struct {
	Task       string   `json:"task,omitempty" jsonschema:"what to do; needed unless the job verifies or continues another"`
	Acceptance []string `json:"acceptance,omitempty" jsonschema:"what has to be true of the result"`
	Mode       job.Mode `json:"mode,omitempty" jsonschema:"tests writes failing tests; scout answers; decompose splits a task; verify has no worker"`
	runs
	BaseRef        string     `json:"base_ref,omitempty" jsonschema:"the commit to start from, or to carry continued work onto; default: HEAD"`
	Stakes         job.Stakes `json:"stakes,omitempty" jsonschema:"high needs a profile, the revert check and a review by another vendor's agent"`
	Reviews        string     `json:"reviews,omitempty" jsonschema:"for a scout: the job whose commit it reviews"`
	ContinueFrom   string     `json:"continue_from,omitempty" jsonschema:"an ended job whose work and findings this one takes up"`
	TestsFrom      string     `json:"tests_from,omitempty" jsonschema:"a job of mode tests, whose tests this one has to pass untouched"`
	Freeze         []string   `json:"freeze,omitempty" jsonschema:"globs of other tests that have to pass untouched"`
	Repair         *int       `json:"repair,omitempty" jsonschema:"how often findings go back to the worker; default 1"`
	TimeoutSeconds uint32     `json:"timeout_seconds,omitempty"`
	Agent          string     `json:"agent,omitempty"`
	Role           string     `json:"army_role,omitempty" jsonschema:"a role of the army, in place of agent"`
	Model          string     `json:"model,omitempty"`
	RunID          string     `json:"run_id,omitempty"`
}

func (in jobInput) job() nomarmy.Job {
	return nomarmy.Job{
		Task: in.Task, Acceptance: in.Acceptance, Mode: in.Mode, Agent: in.Agent, Role: in.Role, Model: in.Model,
		Base: in.BaseRef, Verify: in.value(), Stakes: in.Stakes, Timeout: time.Duration(in.TimeoutSeconds) * time.Second,
		ContinueFrom: in.ContinueFrom, Reviews: in.Reviews, RunID: in.RunID, TestsFrom: in.TestsFrom, Freeze: in.Freeze, Repair: in.Repair,
	}
}

type batchInput struct {
	Jobs []jobInput `json:"jobs"`
}

type batchReply struct {
	Jobs []jobReply `json:"jobs"`
}

type jobID struct {
	ID string `json:"job_id"`
}

type statusInput struct {
	jobID
	WaitSeconds uint16 `json:"wait_seconds,omitempty" jsonschema:"wait this long for the job to end"`
	Patch       bool   `json:"patch,omitempty" jsonschema:"include the start of the job's patch"`
	Transcript  bool   `json:"transcript,omitempty" jsonschema:"include the end of what its worker said and did"`
}

func (s *server) addJobTools() {
	add(s, "local_worker", adds, "Run one job and wait for its verdict. Cancelling the call interrupts the job and keeps its work.", s.run)
	add(s, "local_workers", adds, "Run several jobs, as far as their agents allow side by side, and wait for all.", s.runAll)
	add(s, "local_worker_start", adds, "Start a job and return at once. Follow it with local_worker_status.", s.start)
	add(s, "local_worker_status", reads, "Return a job's step, turn and cost and, once it has ended, its verdict.", s.status)
	add(s, "local_worker_cancel", adds, "Interrupt a job. Its work is kept, for continue_from.",
		func(ctx context.Context, in jobID) (jobReply, error) { return replyFor(s.repo.Cancel(ctx, in.ID)) })
}

// replyFor prefers the record, which holds the error of a job that began.
func replyFor(record *job.Record, err error) (jobReply, error) {
	if record == nil || err != nil && record.Error == "" {
		return jobReply{}, err
	}
	return describe(record), nil
}

func (s *server) run(ctx context.Context, in jobInput) (jobReply, error) {
	s.started.Add(1)
	defer s.started.Done()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.life, stop)()
	return replyFor(s.repo.Run(ctx, in.job()))
}

func (s *server) runAll(ctx context.Context, in batchInput) (batchReply, error) {
	if len(in.Jobs) == 0 || len(in.Jobs) > maxListed {
		return batchReply{}, fmt.Errorf("a batch holds 1 to %d jobs", maxListed)
	}
	replies := make([]jobReply, len(in.Jobs))
	var all sync.WaitGroup
	for i, request := range in.Jobs {
		all.Go(func() {
			var err error
			if replies[i], err = s.run(ctx, request); err != nil {
				replies[i] = jobReply{State: job.Failed, Error: secrets.Redact(err.Error())}
			}
		})
	}
	all.Wait()
	return batchReply{replies}, nil
}

func (s *server) start(_ context.Context, in jobInput) (jobReply, error) {
	id, err := s.repo.Start(s.life, in.job())
	if err != nil {
		return jobReply{}, err
	}
	// The job's record says how it ended.
	s.started.Go(func() { _, _ = s.repo.Wait(context.WithoutCancel(s.life), id) })
	return replyFor(s.repo.Job(id))
}

// await returns a job's record at its end or at the deadline, and tells of its steps meanwhile.
func (s *server) await(ctx context.Context, id string, deadline time.Time) (*job.Record, error) {
	for step := ""; ; {
		waiting, stop := context.WithTimeout(ctx, min(time.Second, time.Until(deadline)))
		record, err := s.repo.Wait(waiting, id)
		stop()
		if !errors.Is(err, context.DeadlineExceeded) {
			return record, err
		}
		record, err = s.repo.Job(id)
		if err != nil || ctx.Err() != nil || !time.Now().Before(deadline) {
			return record, err
		}
		if now := fmt.Sprintf("%s (turn %d)", record.Step, record.Usage.Turns); now != step {
			step = now
			tell(ctx, step)
		}
	}
}

func (s *server) status(ctx context.Context, in statusInput) (jobReply, error) {
	reply, err := replyFor(s.await(ctx, in.ID, time.Now().Add(time.Duration(in.WaitSeconds)*time.Second)))
	if err == nil && in.Transcript {
		reply.Transcript, err = s.transcript(in.ID)
	}
	if err != nil || !in.Patch {
		return reply, err
	}
	patch, err := s.repo.JobPatch(in.ID)
	reply.Patch = head(string(patch), maxPatchBytes)
	return reply, err
}

func (s *server) transcript(id string) ([]string, error) {
	events, err := s.repo.JobTranscript(id)
	var entries []string
	for _, event := range events[max(0, len(events)-maxListed):] {
		entries = append(entries, strings.TrimSpace(string(event.Kind)+" "+event.Tool)+": "+head(event.Text, maxMessage))
	}
	return entries, err
}
