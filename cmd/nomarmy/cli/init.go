package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/harness/scan"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

type initVerb struct {
	Yes    bool          `short:"y" help:"Write the contract without asking."`
	Force  bool          `help:"Replace the contract that is there."`
	NoTry  bool          `help:"Do not run the proposed commands first."`
	TryFor time.Duration `placeholder:"DURATION" help:"How long one command may run in the trial. Default: 4m."`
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
	if !v.NoTry {
		if err := v.try(ctx, c, survey); err != nil {
			return err
		}
	}
	proposal, err := survey.Proposal()
	if err != nil {
		return err
	}
	if !c.JSON {
		if err := printProposal(survey, proposal); err != nil {
			return err
		}
		printTrials(survey.Trials)
	}
	var file string
	if v.Yes || !c.JSON && confirm(ctx, "\nWrite this contract? [y/N] ") {
		file, err = scan.Write(checkout.root, proposal, v.Force)
		if err != nil {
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

// try fails only if it is interrupted: a proposal that could not be tried is still worth having.
func (v initVerb) try(ctx context.Context, c *common, survey *scan.Survey) error {
	repo, err := c.open(ctx)
	if err == nil {
		err = survey.Try(ctx, repo.Try, v.TryFor)
	}
	if err != nil {
		survey.Trials = append(survey.Trials, scan.Trial{Result: "The proposal could not be tried on HEAD: " + err.Error()})
	}
	return ctx.Err()
}

func printTrials(trials []scan.Trial) {
	for _, trial := range trials {
		if trial.Command != "" {
			fmt.Printf("Tried on HEAD: %s\n", plain.Line(trial.Command))
		}
		fmt.Printf("  %s\n", plain.Line(trial.Result))
		for _, note := range trial.Notes {
			heading, output, _ := strings.Cut(note, "\n")
			fmt.Printf("  %s\n", plain.Line(heading))
			printExcerpt(output)
		}
		printExcerpt(trial.Output)
		if trial.Log != "" {
			fmt.Printf("  The whole log: %s\n", plain.Line(trial.Log))
		}
	}
}

func printExcerpt(output string) {
	for _, line := range plain.Lines(output) {
		fmt.Printf("  | %.200s\n", line)
	}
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
	case len(survey.Trials) > 0 && !slices.ContainsFunc(survey.Trials, func(t scan.Trial) bool { return t.Works }):
		return "Its tests were not seen to pass, and verify blocks every change until they do. Mend what is named above, then commit it."
	case slices.ContainsFunc(survey.Trials, func(t scan.Trial) bool { return !t.Works }):
		return "Some of its tests do not pass, as named above. Commit it to your base branch, mend or list those, then run `nomarmy verify`."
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
