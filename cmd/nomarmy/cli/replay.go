package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// replayRows is how much of each list fits a screen.
const replayRows = 15

type replayVerb struct {
	Range string `arg:"" default:"HEAD" help:"A revision, or a range such as v1.0..main."`
	Limit int    `default:"100" placeholder:"N" help:"The most commits to check, newest first."`
}

func (v *replayVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	replay, err := repo.Replay(ctx, v.Range, v.Limit)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(replay)
	}
	if len(replay.Commits) == 0 {
		_, err := fmt.Printf("%s has no commit with a parent to compare with. A shallow clone needs `git fetch --unshallow`.\n", plain.Line(v.Range))
		return err
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Commits checked: %d", len(replay.Commits))
	if replay.Truncated {
		fmt.Fprint(out, " (the newest; --limit takes more)")
	}
	fmt.Fprintln(out)
	for level := range verify.Blocked + 1 {
		n := replay.Verdicts[level.Verdict()]
		fmt.Fprintf(out, "  %s\t%d\t%.0f%%\n", level.Verdict(), n, 100*float64(n)/float64(len(replay.Commits)))
	}
	printRows(out, "KIND\tCOMMITS\tFINDINGS", replay.Kinds, len(replay.Kinds), func(t nomarmy.Tally) string {
		return fmt.Sprintf("%s\t%d\t%d", plain.Line(string(t.Kind)), t.Commits, t.Findings)
	})
	printRows(out, "KIND\tCOMMITS\tPATH", replay.Paths, replayRows, func(t nomarmy.Tally) string {
		return fmt.Sprintf("%s\t%d\t%s", plain.Line(string(t.Kind)), t.Commits, plain.Line(t.Path))
	})
	raised := slices.DeleteFunc(replay.Commits, func(c nomarmy.ReplayedCommit) bool { return c.Verdict == verify.VerdictAccept })
	printRows(out, "COMMIT\tVERDICT\tKINDS\tSUBJECT", raised, replayRows, describeReplayed)
	return out.Flush()
}

func printRows[T any](out io.Writer, header string, rows []T, most int, format func(T) string) {
	if len(rows) > 0 {
		fmt.Fprintf(out, "\n%s\n", header)
	}
	for _, row := range rows[:min(len(rows), most)] {
		fmt.Fprintln(out, format(row))
	}
	if len(rows) > most {
		fmt.Fprintf(out, "and %d more, which --json lists\n", len(rows)-most)
	}
}

func describeReplayed(c nomarmy.ReplayedCommit) string {
	if c.Error != "" {
		return fmt.Sprintf("%.10s\tnot checked\t\t%s", c.Commit, plain.Line(c.Error))
	}
	var kinds []string
	for _, f := range c.Findings {
		if kind := plain.Line(string(f.Kind)); f.Level > verify.Info && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return fmt.Sprintf("%.10s\t%s\t%s\t%.60s", c.Commit, c.Verdict, strings.Join(kinds, ", "), plain.Line(c.Subject))
}
