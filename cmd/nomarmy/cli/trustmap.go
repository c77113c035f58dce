package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/trust"
)

type trustMapVerb struct {
	From     string `xor:"from" placeholder:"FILE" help:"The scout's answer, or its job's record as JSON. Default: the answer of --scout-job."`
	ScoutJob string `xor:"job" placeholder:"ID" help:"The job whose answer is proposed."`
	Scan     bool   `xor:"from,job" help:"Propose the repository's own guards, with no model."`
}

func (v *trustMapVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	if *v == (trustMapVerb{}) {
		brief, err := repo.TrustBrief(ctx)
		if err != nil {
			return err
		}
		c.options().Progress("give this brief to a scout (nomarmy run --mode scout), then run: nomarmy trust map --scout-job ID")
		return tell(c, map[string]string{"brief": brief}, brief)
	}
	proposal, err := v.propose(ctx, repo)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, refusal := range proposal.Refused {
		fmt.Fprintf(&text, "refused   %s: %s\n", refusal.Entry, refusal.Why)
	}
	for _, e := range proposal.Added {
		fmt.Fprintf(&text, "proposed  %s\n", describeEntry(e))
	}
	if len(proposal.Added) > 0 {
		text.WriteString(trust.ProposalFile + " has no effect until you run: nomarmy trust review")
	} else {
		text.WriteString("There is nothing new to propose.")
	}
	if err := tell(c, proposal, text.String()); err != nil || v.Scan || len(proposal.Added) > 0 || len(proposal.Refused) == 0 {
		return err
	}
	return errors.New("no new entry's citation holds")
}

func (v *trustMapVerb) propose(ctx context.Context, repo *nomarmy.Repo) (*nomarmy.TrustProposal, error) {
	if v.Scan {
		return repo.ScanTrustMap(ctx)
	}
	entries, err := v.entries(repo)
	if err != nil {
		return nil, err
	}
	return repo.ProposeTrustMap(ctx, entries, v.ScoutJob)
}

func (v *trustMapVerb) entries(repo *nomarmy.Repo) (trust.Map, error) {
	if v.From == "" {
		record, err := repo.Job(v.ScoutJob)
		if err != nil {
			return nil, err
		}
		return record.ScoutEntries()
	}
	answer, err := os.ReadFile(v.From)
	if err != nil {
		return nil, err
	}
	var record job.Record
	if json.Unmarshal(answer, &record) != nil || record.ID == "" {
		return trust.ParseScoutReport(v.From, answer)
	}
	if record.ID != v.ScoutJob {
		return nil, fmt.Errorf("%s is the record of another job: give --scout-job %s", v.From, record.ID)
	}
	return record.ScoutEntries()
}

func describeEntry(e trust.Entry) string { return fmt.Sprintf("%s (%s: %s)", e, e.Category, e.Reason) }
