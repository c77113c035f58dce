package trustfiles

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/trust"
)

// An Editor proposes and reviews one repository's map.
type Editor struct {
	Ledger ledger.Ledger
}

// A Finder returns entries for the map, and those that it refused.
type Finder func(fs.FS) (trust.Map, []trust.Refusal, error)

// Propose adds what find gives to the proposal, and returns the entries that are new there and those that find refused.
func (ed Editor) Propose(ctx context.Context, job string, find Finder) (added trust.Map, refused []trust.Refusal, err error) {
	err = ed.With(ctx, func(files *Files, tree fs.FS) error {
		if len(files.Proposed) > 0 && !files.Vouched {
			return fmt.Errorf("%s holds edits that await a review: run nomarmy trust review, or delete it", trust.ProposalFile)
		}
		found, unfit, err := find(tree)
		refused = unfit
		for _, e := range found {
			if !files.Active.Has(e) && !files.Proposed.Has(e) && !added.Has(e) {
				added = append(added, e)
			}
		}
		if err != nil || len(added) == 0 {
			return err
		}
		return files.Propose(slices.Concat(files.Proposed, added), job)
	})
	return added, refused, err
}

// Candidates are the proposal's entries, and then the suggestions learned from defects and rejections.
func (ed Editor) Candidates(ctx context.Context, files *Files, tree fs.FS) ([]trust.Candidate, error) {
	// A record that cannot be read only takes its suggestions with it.
	jobs, err := ed.Ledger.Jobs()
	if err != nil {
		ed.Ledger.Warn(err.Error())
	}
	var incidents []trust.Incident
	for _, rec := range slices.Backward(jobs) {
		incidents = append(incidents, ledger.Incidents(rec)...)
	}
	candidates := []trust.Candidate{}
	for _, e := range files.Proposed {
		if !files.Active.Has(e) {
			candidates = append(candidates, trust.Candidate{Entry: e})
		}
	}
	for _, c := range trust.Suggest(incidents) {
		defined, _ := trust.Map{c.Entry}.Confirm(ctx, tree)
		if len(defined) > 0 && !files.Active.Has(c.Entry) && !files.Proposed.Has(c.Entry) && !files.Dropped(c) {
			candidates = append(candidates, c)
		}
	}
	return candidates, nil
}

// Review has choose settle each candidate, and returns what that adds to the map.
func (ed Editor) Review(ctx context.Context, choose func(*Files, []trust.Candidate) ([]trust.Choice, error)) (trust.Map, error) {
	added := trust.Map{}
	err := ed.With(ctx, func(files *Files, tree fs.FS) error {
		candidates, err := ed.Candidates(ctx, files, tree)
		if err != nil {
			return err
		}
		choices, err := choose(files, candidates)
		if err != nil {
			return err
		}
		if len(choices) != len(candidates) {
			return fmt.Errorf("%d entries await a review, but there are %d decisions: give one for each, in order", len(candidates), len(choices))
		}
		var pending trust.Map
		var dismissed []trust.Candidate
		for i, c := range candidates {
			entries, err := choices[i].Apply(c.Entry)
			if err != nil {
				return fmt.Errorf("decision %d: %w", i+1, err)
			}
			added = append(added, slices.DeleteFunc(entries, func(e trust.Entry) bool { return files.Active.Has(e) || added.Has(e) })...)
			if skipped := choices[i].Action == trust.Skip; skipped && !c.Learned() {
				pending = append(pending, c.Entry)
			} else if !skipped && c.Learned() {
				dismissed = append(dismissed, c)
			}
		}
		if _, refused := added.Confirm(ctx, tree); len(refused) > 0 {
			return fmt.Errorf("%s cannot be accepted: %s", refused[0].Entry, refused[0].Why)
		}
		return files.Settle(added, pending, dismissed)
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// With gives use the map's files, which no other caller has meanwhile, and the frozen checkout.
func (ed Editor) With(ctx context.Context, use func(*Files, fs.FS) error) error {
	if ed.Ledger.Git.WorkTree == "" {
		return errors.New("the trust map is kept in a checkout, and this repository is bare")
	}
	files, err := Open(ctx, ed.Ledger.Git.WorkTree, ed.Ledger.StateDir, ed.Ledger.Git.CommonDir)
	if err != nil {
		return err
	}
	defer files.Close()
	store, err := ed.Ledger.Git.NewStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	checkout, err := store.FreezeWorkTree(ctx)
	if err != nil {
		return err
	}
	return use(files, store.FS(checkout.Tree))
}
