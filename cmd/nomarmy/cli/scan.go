package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/harness/scan"
	"github.com/nomarmy/nomarmy/internal/text/plain"
)

type scanVerb struct {
	Check bool `help:"Compare the contract with the repository, and exit with status 1 if they disagree."`
}

func (v scanVerb) Run(ctx context.Context, c *common) error {
	checkout, err := c.checkout(ctx)
	if err != nil {
		return err
	}
	contract, err := checkout.contract()
	if err != nil {
		return err
	}
	if v.Check && contract == nil {
		return errors.New("there is no contract to check: `nomarmy init` proposes one")
	}
	survey, err := scan.Repository(checkout.catalogue, checkout.tree, contract)
	switch {
	case err != nil:
		return err
	case v.Check:
		return reportDrift(c, survey.Drift())
	case c.JSON:
		return printJSON(survey)
	}
	proposal, err := survey.Proposal()
	if err != nil {
		return err
	}
	return printProposal(survey, proposal)
}

// printProposal reports a failed write, since its output is saved as a contract.
func printProposal(survey *scan.Survey, proposal []byte) error {
	header := "# Harnesses: " + cmp.Or(strings.Join(survey.Harnesses, ", "), "none") + "\n"
	if len(survey.Sources) > 0 {
		header += "# Drawn from: " + plain.Line(strings.Join(survey.Sources, ", ")) + "\n"
	}
	_, err := fmt.Println(header + "\n" + plain.Text(string(proposal)))
	return err
}

func reportDrift(c *common, drift []scan.Drift) error {
	switch {
	case c.JSON:
		if err := printJSON(map[string][]scan.Drift{"drift": drift}); err != nil {
			return err
		}
	case len(drift) == 0:
		fmt.Println("The contract matches the repository.")
	default:
		for _, d := range drift {
			fmt.Println(plain.Line(d.Key + ": " + d.Message))
		}
		fmt.Println("\n`nomarmy scan` shows the contract that would fit.")
	}
	if len(drift) > 0 {
		return exitBlocked
	}
	return nil
}

// A checkout is the working tree, as init, scan and harnesses look at it.
type checkout struct {
	root, contractFile string
	tree               fs.FS
	catalogue          *harness.Catalogue
}

func (c *common) checkout(ctx context.Context) (checkout, error) {
	repo, err := c.open(ctx)
	if err != nil {
		return checkout{}, err
	}
	tree, err := scan.Checkout(ctx, repo.Dir())
	if err != nil {
		return checkout{}, err
	}
	// Without a home folder there are no harnesses but the built-in ones.
	configDir, _ := config.Dir()
	catalogue, err := harness.Load(configDir)
	return checkout{repo.Dir(), cmp.Or(c.Config, scan.Existing(repo.Dir())), tree, catalogue}, err
}

// contract is nil where there is none.
func (c checkout) contract() (*config.Contract, error) {
	if c.contractFile == "" {
		return nil, nil
	}
	return config.ReadContract(c.contractFile)
}
