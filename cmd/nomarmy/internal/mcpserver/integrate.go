package mcpserver

import (
	"context"
	"errors"

	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

type integrateInput struct {
	Jobs         []string `json:"job_ids" jsonschema:"merged in this order"`
	Into         string   `json:"into" jsonschema:"a local branch that is not checked out, or whose checkout is clean"`
	Verification string   `json:"verification,omitempty" jsonschema:"the profile for the merged tree; default: each that the jobs ran"`
}

type integrateReply struct {
	Integrated bool         `json:"integrated"`
	Into       string       `json:"into"`
	Commit     string       `json:"commit,omitempty"`
	Jobs       []string     `json:"jobs"`
	Refusal    *job.Refusal `json:"refusal,omitempty" jsonschema:"why the branch is unchanged, and the way on"`
	Merged     *judgment    `json:"merged,omitempty" jsonschema:"what was found in the merged tree"`
}

type acceptanceInput struct {
	Files []string `json:"files,omitempty" jsonschema:"paths from the repository's root; default: all in acceptance/"`
}

type acceptanceReply struct {
	Criteria []verify.CriterionResult `json:"criteria"`
}

func (s *server) addIntegrationTools() {
	add(s, "integrate", adds, "Merge jobs into a branch, if their gates are open and the merged tree passes. A refusal changes nothing.", s.integrate)
	add(s, "acceptance_check", adds, "Run the tests of the checkout's acceptance contracts in the sandbox.",
		func(ctx context.Context, in acceptanceInput) (acceptanceReply, error) {
			criteria, err := s.repo.CheckAcceptance(ctx, "", in.Files...)
			return acceptanceReply{criteria}, err
		})
}

func (s *server) integrate(ctx context.Context, in integrateInput) (integrateReply, error) {
	result, err := s.repo.Integrate(ctx, job.Integration{Jobs: in.Jobs, Into: in.Into, Profile: in.Verification})
	reply := integrateReply{Integrated: err == nil, Into: result.Into, Commit: result.Commit, Jobs: result.Jobs}
	if result.Report != nil {
		reply.Merged = new(judge(result.Open()))
	}
	if refusal, refused := errors.AsType[*job.Refusal](err); refused {
		reply.Refusal = &job.Refusal{Verdict: refusal.Verdict, Reason: head(err.Error(), maxOutput)}
		return reply, nil
	}
	return reply, err
}
