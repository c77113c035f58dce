package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

type acceptanceVerb struct {
	Check acceptanceCheckVerb `cmd:"" help:"Run each criterion's tests in the sandbox."`
	Fill  acceptanceFillVerb  `cmd:"" help:"Write a run's criteria to a contract, with the tests that proved them."`
}

type acceptanceCheckVerb struct {
	Files   []string `arg:"" optional:"" name:"file" help:"The contracts. Default: all in acceptance/."`
	Strict  bool     `help:"Also fail for a criterion that is unproven."`
	Profile string   `placeholder:"NAME" help:"The profile for a test that cannot run alone."`
}

// fromRoot takes a path from the current folder where that leads into the repository, and else from its root.
func fromRoot(repo *nomarmy.Repo, file string) string {
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	absolute := file
	if !filepath.IsAbs(file) {
		absolute = filepath.Join(here, file)
	}
	if inside, err := filepath.Rel(repo.Dir(), absolute); err == nil && filepath.IsLocal(inside) {
		file = inside
	}
	return filepath.ToSlash(filepath.Clean(file))
}

func (v *acceptanceCheckVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	for i, file := range v.Files {
		v.Files[i] = fromRoot(repo, file)
	}
	results, err := repo.CheckAcceptance(ctx, v.Profile, v.Files...)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, r := range results {
		rows = append(rows, []string{string(r.Status), r.File, r.ID, fmt.Sprintf("%.60s", r.Text), r.Reason})
	}
	if c.JSON {
		err = printJSON(map[string][]verify.CriterionResult{"criteria": results})
	} else {
		err = printTable(rows)
	}
	if err == nil && slices.ContainsFunc(results, v.fails) {
		return exitBlocked
	}
	return err
}

func (v *acceptanceCheckVerb) fails(r verify.CriterionResult) bool {
	return r.Status == config.CriterionBroken || r.Status == config.CriterionMissing || v.Strict && r.Status == config.CriterionUnproven
}

type acceptanceFillVerb struct {
	RunID string `arg:"" name:"run" help:"The run."`
	File  string `arg:"" optional:"" help:"The contract to write or add to. Default: acceptance/NAME.yml, after the run."`
}

func (v *acceptanceFillVerb) Run(c *common, repo *nomarmy.Repo) error {
	if v.File != "" {
		v.File = fromRoot(repo, v.File)
	}
	contract, err := repo.FillAcceptance(v.RunID, v.File)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(struct {
			File string `json:"file"`
			*config.Acceptance
		}{contract.File, contract})
	}
	var rows [][]string
	for _, item := range contract.Criteria {
		rows = append(rows, []string{string(item.Status), item.ID, fmt.Sprintf("%.60s", item.Text), fmt.Sprint("proofs: ", len(item.ProvenBy))})
	}
	_, err = fmt.Printf("Wrote %s. Check that each criterion has the right tests, then commit it.\n", plain.Line(contract.File))
	return errors.Join(err, printTable(rows))
}
