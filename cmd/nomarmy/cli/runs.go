package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
)

type runsVerb struct {
	List   runsListVerb   `cmd:"" default:"1" help:"List the runs."`
	Start  runsStartVerb  `cmd:"" help:"Open a run and print its ID, for run --run."`
	Status runsStatusVerb `cmd:"" help:"Show a run's jobs, what it has used, and its trust gate."`
	Finish runsFinishVerb `cmd:"" help:"Close a run to new jobs, and show it."`
}

type runsListVerb struct{}

func (runsListVerb) Run(c *common, repo *nomarmy.Repo) error {
	all, err := repo.RunStatuses()
	if c.JSON {
		return errors.Join(printJSON(all), err)
	}
	if len(all) == 0 {
		fmt.Println("No runs have started in this repository.")
	}
	var rows [][]string
	for _, run := range all {
		rows = append(rows, []string{run.ID, runState(run), "trust " + string(run.Trust.Level), run.UsageText(), run.Name})
	}
	return errors.Join(printTable(rows), err)
}

func runState(run *job.RunStatus) string {
	if run.Ended.IsZero() {
		return "open"
	}
	return "finished"
}

type runsStartVerb struct {
	Name     string  `arg:"" optional:"" help:"What the run is for."`
	MaxJobs  int     `placeholder:"N" help:"Lower the army's limit on jobs."`
	MaxUSD   float64 `name:"max-usd" placeholder:"DOLLARS" help:"Lower the army's limit on API spending."`
	MaxHours float64 `placeholder:"HOURS" help:"Lower the army's limit on time."`
}

func (v *runsStartVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	run, err := repo.StartRun(ctx, v.Name, config.RunLimits{MaxJobs: v.MaxJobs, MaxAPIUSD: v.MaxUSD, MaxHours: v.MaxHours})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(run)
	}
	_, err = fmt.Println(run.ID)
	return err
}

// shownRun holds the arguments of the verbs that print a run.
type shownRun struct {
	ID     string `arg:"" help:"The run."`
	Format string `default:"text" enum:"text,json,markdown" help:"How to print it: ${enum}. Markdown is a block for a pull request."`
}

type runsStatusVerb struct {
	Shown shownRun `embed:""`
}

func (v *runsStatusVerb) Run(ctx context.Context, c *common) error {
	return v.Shown.print(ctx, c, (*nomarmy.Repo).RunStatus)
}

type runsFinishVerb struct {
	Shown shownRun `embed:""`
}

func (v *runsFinishVerb) Run(ctx context.Context, c *common) error {
	return v.Shown.print(ctx, c, (*nomarmy.Repo).FinishRun)
}

func (s shownRun) print(ctx context.Context, c *common, get func(*nomarmy.Repo, string) (*job.RunStatus, error)) error {
	repo, err := c.open(ctx)
	if err != nil {
		return err
	}
	run, err := get(repo, s.ID)
	switch {
	case err != nil:
		return err
	case c.JSON || s.Format == "json":
		return printJSON(run)
	case s.Format == "markdown":
		_, err = fmt.Print(run.Markdown())
		return err
	}
	fmt.Println(plain.Line(fmt.Sprintf("Run %s is %s: %s.", strings.TrimSpace(run.ID+" "+run.Name), runState(run), run.UsageText())))
	for _, warning := range run.Warnings {
		fmt.Println("Warning:", warning)
	}
	fmt.Println(plain.Line(fmt.Sprintf("Trust gate: %s. %s", run.Trust.Level, run.GateText())))
	for _, reason := range run.Trust.Reasons {
		fmt.Println(" ", plain.Line(reason))
	}
	fmt.Println()
	return printSummaries(run.Jobs)
}
