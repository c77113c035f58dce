package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/nomarmy/nomarmy"

	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/trust"
)

type trustReviewVerb struct {
	Decisions string `xor:"how" placeholder:"JSON" help:"One decision for each entry, in order, such as [{\"action\":\"accept\"}]."`
	AcceptAll bool   `xor:"how" help:"Accept all of an unedited proposal, and no learned suggestion."`
}

func (v *trustReviewVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	var added trust.Map
	var err error
	switch {
	case v.AcceptAll:
		added, err = repo.AcceptTrustProposal(ctx)
	case v.Decisions != "":
		added, err = repo.ReviewTrustMap(ctx, v.given)
	case c.JSON:
		candidates, err := repo.TrustCandidates(ctx)
		if err != nil {
			return err
		}
		return printJSON(candidates)
	default:
		added, err = repo.ReviewTrustMap(ctx, entryPrompt{ctx, bufio.NewScanner(os.Stdin)}.chooseEach)
	}
	if err != nil {
		return err
	}
	text := "Nothing was added to the map."
	if len(added) > 0 {
		text = fmt.Sprintf("Added %d to %s. Commit it, so that check and verify read it too.", len(added), trust.MapFile)
	}
	return tell(c, map[string]trust.Map{"added": added}, text)
}

func (v *trustReviewVerb) given([]trust.Candidate) (choices []trust.Choice, _ error) {
	decoder := json.NewDecoder(strings.NewReader(v.Decisions))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&choices); err != nil {
		return nil, fmt.Errorf(`--decisions must be a list such as [{"action":"edit","entry":{"category":"money"}}]: %w`, err)
	} else if decoder.More() {
		return nil, errors.New("--decisions must be one list")
	}
	return choices, nil
}

type entryPrompt struct {
	ctx   context.Context
	input *bufio.Scanner
}

func (p entryPrompt) chooseEach(candidates []trust.Candidate) (choices []trust.Choice, _ error) {
	for i, c := range candidates {
		fmt.Fprintf(os.Stderr, "\n%d of %d: %s\n", i+1, len(candidates), plain.Line(describeEntry(c.Entry)))
		for _, incident := range c.Evidence {
			fmt.Fprintln(os.Stderr, "  job", plain.Line(incident.Job+": "+incident.Reason))
		}
		for len(choices) == i {
			choice, err := p.choose(c.Entry)
			if err != nil {
				return nil, err
			}
			if _, err := choice.Apply(c.Entry); err != nil {
				fmt.Fprintln(os.Stderr, plain.Text(err.Error()))
				continue
			}
			choices = append(choices, choice)
		}
	}
	return choices, nil
}

func (p entryPrompt) choose(e trust.Entry) (choice trust.Choice, _ error) {
	answer, err := p.ask("[a]ccept, [e]dit, [d]rop or [s]kip?")
	choice.Action = trust.Action(answer)
	for _, action := range []trust.Action{trust.Accept, trust.Edit, trust.Drop, trust.Skip} {
		if answer != "" && strings.HasPrefix(string(action), strings.ToLower(answer)) {
			choice.Action = action
		}
	}
	edit := func(name, current string) (value string) {
		if err == nil && choice.Action == trust.Edit {
			value, err = p.ask(fmt.Sprintf("%s [%s]:", name, current))
		}
		return value
	}
	choice.Entry = trust.Entry{
		Symbol: edit("symbol", e.Symbol), File: edit("file", e.File),
		Category: trust.Category(edit("category", string(e.Category))), Reason: edit("reason", e.Reason),
	}
	return choice, err
}

// ask gives way to an interrupt, which a read from the terminal would not.
func (p entryPrompt) ask(question string) (string, error) {
	fmt.Fprint(os.Stderr, plain.Line(question), " ")
	read := make(chan bool, 1)
	go func() { read <- p.input.Scan() }()
	select {
	case <-p.ctx.Done():
		return "", p.ctx.Err()
	case ok := <-read:
		if !ok {
			return "", errors.New("the input ended, so nothing was changed: without a terminal, use --json and --decisions")
		}
		return strings.TrimSpace(p.input.Text()), nil
	}
}
