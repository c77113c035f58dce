package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// FillAcceptance writes a run's criteria to a contract in the checkout, and returns that. An empty file is named after the run.
func (l Ledger) FillAcceptance(runID, file string) (*config.Acceptance, error) {
	found, err := l.criteriaOf(runID)
	if err != nil {
		return nil, err
	}
	if l.Git.WorkTree == "" {
		return nil, errors.New("a contract is kept in a checkout, and this repository is bare")
	}
	root, err := os.OpenRoot(l.Git.WorkTree)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file = cmp.Or(file, path.Join(config.AcceptanceDir, cmp.Or(slug(found.Feature), found.Run)+".yml"))
	text, err := root.ReadFile(file)
	if UnlessGone(err) != nil {
		return nil, err
	}
	if text, err = config.Fill(file, text, found); err != nil {
		return nil, err
	}
	contract, err := config.ParseAcceptance(file, text)
	if err != nil {
		return nil, err
	}
	draft := file + ".new"
	if err := cmp.Or(root.MkdirAll(path.Dir(file), 0o755), root.WriteFile(draft, text, 0o644)); err != nil {
		return nil, errors.Join(err, UnlessGone(root.Remove(draft)))
	}
	return contract, root.Rename(draft, file)
}

// criteriaOf takes the criteria of each job whose work stands, and no other took up.
func (l Ledger) criteriaOf(runID string) (config.Acceptance, error) {
	run, err := l.RunStatus(runID)
	if err != nil {
		return config.Acceptance{}, err
	}
	found := config.Acceptance{Feature: cmp.Or(run.Name, run.ID), Run: run.ID}
	for _, summary := range run.Jobs {
		superseded := summary.ContinuedBy != "" && summary.IntegratedInto == ""
		if summary.Mode != job.ModeImplement || summary.Commit == "" || superseded || summary.Gate == job.GateRejected {
			continue
		}
		record, err := l.Job(summary.ID)
		if err != nil {
			return found, err
		}
		for _, text := range record.Acceptance {
			found.Criteria = append(found.Criteria, criterionOf(text, record.Tests))
		}
	}
	if len(found.Criteria) == 0 {
		return found, fmt.Errorf("no job of run %s has both criteria and a commit: give criteria with run --acceptance", run.ID)
	}
	return found, nil
}

var labelled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^([A-Z][A-Z0-9]*-\d+):?\s+(.+)`) })

// criterionOf ties a criterion such as "REF-1: text" to the tests that have its ID in their names, and else to all of them.
func criterionOf(text string, tests []verify.TestName) config.Criterion {
	criterion := config.Criterion{Text: text, Status: config.CriterionUnproven}
	tests = slices.DeleteFunc(slices.Clone(tests), func(t verify.TestName) bool { return t.Name == "" })
	if parts := labelled().FindStringSubmatch(text); parts != nil {
		criterion.ID, criterion.Text = parts[1], parts[2]
		other := func(t verify.TestName) bool {
			return !strings.Contains("-"+slug(t.Name)+"-", "-"+slug(criterion.ID)+"-")
		}
		if own := slices.DeleteFunc(slices.Clone(tests), other); len(own) > 0 {
			tests = own
		}
	}
	for _, t := range tests {
		criterion.Status, criterion.ProvenBy = config.CriterionMet, append(criterion.ProvenBy, config.Proof{File: t.File, Test: t.Name})
	}
	return criterion
}

func slug(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}
