package mcpserver

import (
	"context"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/job"
)

type runInput struct {
	Name string `json:"name,omitempty"`
	config.RunLimits
}

type runID struct {
	ID string `json:"run_id"`
}

type finishReply struct {
	*job.RunStatus
	PullRequest string `json:"pullRequest" jsonschema:"a block of Markdown for the pull request"`
}

func (s *server) addRunTools() {
	add(s, "run_start", adds, "Open a run: a group of jobs with shared limits, which can lower the army's and never raise them.",
		func(ctx context.Context, in runInput) (*job.RunStatus, error) {
			return s.repo.StartRun(ctx, in.Name, in.RunLimits)
		})
	add(s, "run_status", reads, "Return a run's jobs, what it has used of its limits, and its trust gate.",
		func(_ context.Context, in runID) (*job.RunStatus, error) { return s.repo.RunStatus(in.ID) })
	add(s, "run_finish", adds, "Close a run to new jobs, and return its result with a block for the pull request.",
		func(_ context.Context, in runID) (finishReply, error) {
			status, err := s.repo.FinishRun(in.ID)
			if err != nil {
				return finishReply{}, err
			}
			return finishReply{status, status.Markdown()}, nil
		})
}
