package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/nomarmy/nomarmy/harness/scan"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

type initVerb struct {
	Yes   bool `short:"y" help:"Write the contract without asking."`
	Force bool `help:"Replace the contract that is there."`
}

func (v initVerb) Run(ctx context.Context, c *common) error {
	if c.Config != "" {
		return errors.New("init writes the repository's own contract: for another file, use `nomarmy scan > FILE`")
	}
	checkout, err := c.checkout(ctx)
	if err != nil {
		return err
	}
	if checkout.contractFile != "" && !v.Force {
		return fmt.Errorf("%s exists: `nomarmy scan --check` compares it with the repository, and --force replaces it", checkout.contractFile)
	}
	survey, err := scan.Repository(checkout.catalogue, checkout.tree, nil)
	if err != nil {
		return err
	}
	proposal, err := survey.Proposal()
	if err != nil {
		return err
	}
	if !c.JSON {
		if err := printProposal(survey, proposal); err != nil {
			return err
		}
	}
	var file string
	if v.Yes || !c.JSON && confirm(ctx, "\nWrite this contract? [y/N] ") {
		if file, err = scan.Write(checkout.root, proposal, v.Force); err != nil {
			return err
		}
	}
	switch {
	case c.JSON:
		return printJSON(struct {
			*scan.Survey
			Proposal string `json:"proposal"`
			Written  string `json:"written,omitempty"`
		}{survey, string(proposal), file})
	case file == "":
		return errors.New("nothing was written: answer y, or pass --yes")
	}
	fmt.Printf("\nWrote %s. %s\n", plain.Line(file), nextStep(survey, checkout.tree))
	return nil
}

const withoutTests = `
Until there are tests, remove require_verification: verify then gives review, and nomarmy check works as it is.`

func nextStep(survey *scan.Survey, tree fs.FS) string {
	switch {
	case len(survey.Contract.Verification) == 0:
		return `It has no test command, so verify blocks every change. Name one before you commit it:

  verification:
    quick:
      commands: [YOUR TEST COMMAND]
` + withoutTests
	case !hasTests(tree):
		return "No test file was found, and verify blocks every change while the profile fails or runs no test.\n" +
			"Add a first test, and commit it with the contract to your base branch." + withoutTests
	}
	return "Commit it to your base branch, then run `nomarmy verify`."
}

// hasTests counts any Rust file, which may hold its own tests.
func hasTests(tree fs.FS) (found bool) {
	_ = fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir // what cannot be read holds no test that would run
		case entry.IsDir() && file == ".git":
			return fs.SkipDir
		case !entry.IsDir() && (verify.Classify(file) == verify.Test || path.Ext(file) == ".rs"):
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// confirm takes the end of the input, or an interrupt, for a no.
func confirm(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
