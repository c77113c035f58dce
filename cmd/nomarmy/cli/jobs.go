package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
)

type jobsVerb struct {
	ID         string `arg:"" optional:"" help:"The job to show. Any part of its ID that no other has will do."`
	Patch      bool   `xor:"action" help:"Print only the job's work, for git apply."`
	Wait       bool   `xor:"action" help:"Wait for the job's end, and exit as run would."`
	Watch      bool   `xor:"action" help:"Follow the job's transcript, or without a job, all that are active."`
	Transcript bool   `xor:"action" help:"Print what the worker was told, said and did."`
	Cancel     bool   `xor:"action" help:"Stop the job, and keep its work."`
	Remove     bool   `xor:"action" help:"Delete the job's branch and record, unless that would lose work."`
	Force      bool   `help:"With --remove: even if its work is on no other branch."`
	Output     output `embed:""`
}

func (v *jobsVerb) Run(ctx context.Context, c *common) error {
	repo, err := c.open(ctx)
	switch {
	case err != nil:
		return err
	case v.Force && !v.Remove:
		return errors.New("--force goes with --remove")
	case v.ID == "" && (v.Patch || v.Transcript || v.Wait || v.Cancel || v.Remove):
		return errors.New("name a job: nomarmy jobs lists them")
	case v.ID == "" && v.Watch:
		return watchAll(ctx, repo, v.Output.wantsJSON(c))
	case v.ID == "":
		return v.list(c, repo)
	}
	return v.act(ctx, c, repo)
}

func (v *jobsVerb) act(ctx context.Context, c *common, repo *nomarmy.Repo) (err error) {
	if v.Transcript || v.Watch && v.Output.isText(c) {
		if err := printTranscript(ctx, repo, v.ID, v.Watch, v.Output.wantsJSON(c)); err != nil || v.Transcript {
			return err
		}
	}
	switch {
	case v.Remove:
		if err = repo.RemoveJob(ctx, v.ID, v.Force); errors.Is(err, job.ErrUnmerged) {
			return fmt.Errorf("%w: integrate it, or add --force", err)
		}
		return err
	case v.Wait || v.Watch:
		record, err := repo.Wait(ctx, v.ID)
		if err != nil {
			return err
		}
		return v.Output.finishJob(c, record)
	case v.Cancel:
		if _, err := repo.Cancel(ctx, v.ID); err != nil {
			return err
		}
	}
	return v.show(c, repo)
}

func (v *jobsVerb) show(c *common, repo *nomarmy.Repo) error {
	// The patch outlives a damaged record.
	record, unread := repo.Job(v.ID)
	patch, err := repo.JobPatch(v.ID)
	switch {
	case err != nil:
	case v.Patch && !term.IsTerminal(int(os.Stdout.Fd())):
		_, err = os.Stdout.Write(patch)
	case v.Patch:
		_, err = fmt.Println(plain.Text(string(patch)))
	case unread != nil:
		err = unread
	default:
		err = v.Output.printJob(c, record)
		if record.Commit == "" && len(patch) > 0 && v.Output.isText(c) {
			fmt.Printf("\n%s\n", plain.Text(string(patch)))
		}
	}
	return err
}

// list shows the records that can be read, and then fails on any that cannot.
func (v *jobsVerb) list(c *common, repo *nomarmy.Repo) error {
	if !v.Output.wantsJSON(c) && !v.Output.isText(c) {
		return fmt.Errorf("--format %s is for one job's report: name a job", v.Output.Format)
	}
	jobs, err := repo.JobSummaries()
	if v.Output.wantsJSON(c) {
		return errors.Join(printJSON(append([]job.Summary{}, jobs...)), err)
	}
	if len(jobs) == 0 {
		fmt.Println("No jobs have run in this repository.")
	}
	return errors.Join(printSummaries(jobs), err)
}

func printSummaries(jobs []job.Summary) error {
	var rows [][]string
	for _, record := range jobs {
		rows = append(rows, summaryRow(record))
	}
	return printTable(rows)
}

func summaryRow(s job.Summary) []string {
	return []string{s.ID, s.Outcome(), fmt.Sprintf("%.10s", cmp.Or(s.Commit, "-")), fmt.Sprintf("%.60s", s.Task), standing(s)}
}

// standing adds the turn and the cost, where the job has any.
func standing(s job.Summary) string {
	parts := []string{s.Standing()}
	if s.Turns > 0 && s.State.Active() {
		parts = append(parts, fmt.Sprint("turn ", s.Turns))
	}
	if s.USD > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", s.USD))
	}
	return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
}

// printTable aligns rows of untrusted text.
func printTable(rows [][]string) error {
	out := bufio.NewWriter(os.Stdout)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = plain.Line(cell)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	return errors.Join(table.Flush(), out.Flush())
}

// finishJob prints an ended job, and turns its verdict into the exit status.
func (o output) finishJob(c *common, record *job.Record) error {
	if err := o.printJob(c, record); err != nil {
		return err
	}
	if record.State != job.Finished {
		return exitError
	}
	return o.status(&record.Report)
}

// printAnswer prints what a scout found, and then what is wrong with it.
func printAnswer(record *job.Record) error {
	lines := []string{strings.TrimSpace(record.WorkerReport), ""}
	for _, f := range record.Findings {
		lines = append(lines, fmt.Sprintf("%s  %s: %s", f.Level, f.Kind, plain.Line(f.Message)))
	}
	lines = append(lines, fmt.Sprintf("Job %s: %s. Citations looked up in the base: %d.", record.ID, record.Verdict, len(record.Citations)))
	_, err := fmt.Println(plain.Text(strings.Join(lines, "\n")))
	return err
}

func (o output) printJob(c *common, record *job.Record) error {
	if o.wantsJSON(c) {
		return printJSON(record)
	}
	if record.State != job.Finished && !o.isText(c) {
		return fmt.Errorf("job %s is %s, and has no report to print as %s", record.ID, record.State, o.Format)
	}
	if record.State != job.Finished {
		_, err := fmt.Println(plain.Text(fmt.Sprintf("Job %s is %s. %s", record.ID, record.State, cmp.Or(record.Error, standing(record.Summary())))))
		return err
	}
	if record.Mode.ReadOnly() && o.isText(c) {
		return printAnswer(record)
	}
	if err := o.print(c, &record.Report); err != nil || !o.isText(c) {
		return err
	}
	return printOutcome(record)
}

func printOutcome(record *job.Record) error {
	fmt.Println()
	for i, round := range record.Rounds {
		fmt.Printf("Round %d: %s\n", i+1, round.Verdict)
	}
	if next := record.NextStep(); next != "" {
		fmt.Println("Next:", plain.Line(next))
	}
	outcome := "was committed to " + record.Branch
	switch {
	case record.Mode == job.ModeVerify:
		outcome = "only verified"
	case record.Empty:
		outcome = "changed nothing"
	case record.Commit == "":
		outcome = "was not committed; its work is in: nomarmy jobs " + record.ID + " --patch"
	}
	if gate := record.Gate(); gate != "" && gate != job.GateOpen {
		outcome += " (" + string(gate) + ")"
	}
	if record.HostTools {
		outcome += "; its worker had tools outside the sandbox"
	}
	_, err := fmt.Printf("Job %s %s\n", plain.Line(record.ID), plain.Line(outcome))
	return err
}
