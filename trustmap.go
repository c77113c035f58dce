package nomarmy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/nomarmy/nomarmy/internal/jobs/trustfiles"
	"github.com/nomarmy/nomarmy/trust"
)

// A TrustProposal is what was written to the inert [trust.ProposalFile].
type TrustProposal struct {
	Added trust.Map `json:"added"`
	// Refused are the entries whose citations do not hold, or that a scan found with a capped reach.
	Refused []trust.Refusal `json:"refused"`
}

// TrustBrief returns the task for a scout that is to map the repository's boundaries.
func (r *Repo) TrustBrief(ctx context.Context) (brief string, err error) {
	err = r.mapEditor.With(ctx, func(files *trustfiles.Files, _ fs.FS) error {
		brief = trust.ScoutBrief(files.Active)
		return nil
	})
	return brief, err
}

// ProposeTrustMap checks the entries of a scout's job against the checkout, and
// proposes those that hold. [job.Record.ScoutEntries] reads them from its answer.
func (r *Repo) ProposeTrustMap(ctx context.Context, entries trust.Map, scoutJob string) (*TrustProposal, error) {
	if scoutJob == "" {
		return nil, errors.New("a proposal needs the ID of the scout's job, for its receipt")
	}
	return proposal(r.mapEditor.Propose(ctx, scoutJob, func(tree fs.FS) (trust.Map, []trust.Refusal, error) {
		confirmed, refused := entries.Confirm(ctx, tree)
		return confirmed, refused, ctx.Err()
	}))
}

// ScanTrustMap proposes entries from the checkout's own guards, with no model.
func (r *Repo) ScanTrustMap(ctx context.Context) (*TrustProposal, error) {
	return proposal(r.mapEditor.Propose(ctx, "scan", func(tree fs.FS) (trust.Map, []trust.Refusal, error) {
		rules, err := r.rules.Read(tree)
		if err != nil {
			return nil, nil, err
		}
		return trust.Scan(ctx, tree, rules.Contract.Trust.TenantColumns)
	}))
}

func proposal(added trust.Map, refused []trust.Refusal, err error) (*TrustProposal, error) {
	if err != nil {
		return nil, err
	}
	return &TrustProposal{Added: append(trust.Map{}, added...), Refused: append([]trust.Refusal{}, refused...)}, nil
}

// TrustCandidates lists what awaits a review: the proposal's entries, and then
// the suggestions learned from defects and rejections.
func (r *Repo) TrustCandidates(ctx context.Context) (candidates []trust.Candidate, err error) {
	err = r.mapEditor.With(ctx, func(files *trustfiles.Files, tree fs.FS) error {
		candidates, err = r.mapEditor.Candidates(ctx, files, tree)
		return err
	})
	return candidates, err
}

// ReviewTrustMap has choose settle each of [Repo.TrustCandidates], in order, and
// returns what that adds to the map. If any choice is faulty, nothing changes.
func (r *Repo) ReviewTrustMap(ctx context.Context, choose func([]trust.Candidate) ([]trust.Choice, error)) (trust.Map, error) {
	return r.mapEditor.Review(ctx, func(_ *trustfiles.Files, candidates []trust.Candidate) ([]trust.Choice, error) {
		return choose(candidates)
	})
}

// AcceptTrustProposal accepts all of a proposal that is as its receipt says.
// It never accepts a learned suggestion.
func (r *Repo) AcceptTrustProposal(ctx context.Context) (trust.Map, error) {
	return r.mapEditor.Review(ctx, func(files *trustfiles.Files, candidates []trust.Candidate) (choices []trust.Choice, _ error) {
		if len(files.Proposed) == 0 {
			return nil, errors.New("there is no proposal to accept: make one with nomarmy trust map")
		} else if !files.Vouched {
			return nil, fmt.Errorf("%s was edited, or its receipt is missing: review it entry by entry", trust.ProposalFile)
		}
		for _, c := range candidates {
			choice := trust.Choice{Action: trust.Accept}
			if c.Learned() {
				choice.Action = trust.Skip
			}
			choices = append(choices, choice)
		}
		return choices, nil
	})
}
