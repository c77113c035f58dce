// Package report writes a [verify.Report] for people and for other programs.
// Text that comes from a change or its tests stays text in every format.
package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// How much of a report fits a screen. JSON always has it all.
const (
	findingsPerKind = 5
	outputLines     = 15
	lineWidth       = 300
	messageWidth    = 1000
)

// TextOptions configure [Text].
type TextOptions struct {
	Color bool
	// NoWaivers leaves the waivers out, for a reader who is to mend the change and not the rules.
	NoWaivers bool
}

// Text writes the verdict, then the findings with why each matters and what to
// do, then the runs. No control character from the report reaches w.
func Text(w io.Writer, r *verify.Report, options TextOptions) error {
	t := &text{TextOptions: options, report: r}
	t.printf("%s  %s\n", t.paint(r.Verdict.Level(), strings.ToUpper(cmp.Or(string(r.Verdict), "no verdict"))), plain.Line(headline(r)))
	if r.Approved {
		t.printf("A person approved this tree.\n")
	}
	t.parts(r.Evidence)
	for _, group := range groups(r.Findings) {
		t.group(group)
	}
	t.evidence(r.Evidence)
	_, err := io.WriteString(w, inertInLogs(t.String()))
	return err
}

type text struct {
	strings.Builder
	TextOptions
	report *verify.Report
}

func (t *text) printf(format string, args ...any) { fmt.Fprintf(t, format, args...) }

func (t *text) paint(level verify.Level, word string) string {
	if !t.Color {
		return word
	}
	return fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", [...]int{32, 33, 35, 31}[level], word)
}

func (t *text) group(findings []verify.Finding) {
	first := findings[0]
	t.printf("\n%s %s\n", t.paint(first.Level, first.Level.String()), plain.Line(string(first.Kind)))
	for _, f := range findings[:min(len(findings), findingsPerKind)] {
		lines := plain.Lines(describe(f))
		if f.Path != "" {
			lines[0] = plain.Line(place(f)) + ": " + lines[0]
		}
		t.printf("  %s\n", strings.Join(lines, "\n    "))
		if f.Level > verify.Info {
			t.details(f)
		}
	}
	if more := len(findings) - findingsPerKind; more > 0 {
		t.printf("  and %d more, which --json lists\n", more)
	}
	if info, ok := first.Info(); ok && first.Level > verify.Info {
		for _, line := range [][2]string{{"Why:", info.Why}, {"Do: ", info.Remedy}} {
			if line[1] != "" {
				t.printf("  %s %s\n", line[0], plain.Line(line[1]))
			}
		}
	}
}

// details marks each line of code, so that a change cannot hold what looks like a verdict.
func (t *text) details(f verify.Finding) {
	for _, line := range quoted(f) {
		t.printf("    | %s\n", line)
	}
	if address := link(t.report, f); address != "" {
		t.printf("    %s\n", plain.Line(address))
	}
	if item := waiver(f); item != "" && !t.NoWaivers {
		t.printf("    waiver: %s\n", item)
	}
}

func (t *text) parts(e verify.Evidence) {
	if tally(e) == "" {
		return
	}
	t.printf("%s\n", tally(e))
	parts, more := toRead(e)
	for _, p := range parts {
		t.printf("  %-8s  %s\n", plain.Line(string(p.Status)), plain.Line(clip(partPlace(p), lineWidth)+": "+clip(p.Reason, lineWidth)))
	}
	if more > 0 {
		t.printf("  and %d more, which --json lists\n", more)
	}
}

func (t *text) evidence(e verify.Evidence) {
	if e.Verification == nil {
		return
	}
	t.printf("\n")
	for _, fact := range facts(e) {
		t.printf("%-13s %s\n", fact.name, plain.Line(fact.value))
	}
	for _, note := range e.Verification.Notes {
		lines := plain.Lines(note)
		t.printf("%-13s %s\n", "note", strings.Join(lines[:min(1, len(lines))], ""))
		t.output(lines[min(1, len(lines)):], outputLines/3)
	}
	t.failures(e.Verification)
}

// failures quotes the first tests that failed, or else the output.
func (t *text) failures(v *verify.Verification) {
	quoted := quotedFailures(v)
	for _, failure := range quoted {
		t.printf("\n%s\n", plain.Line(failureTitle(failure)))
		t.output(plain.Lines(failure.Message), outputLines)
	}
	for _, command := range v.Commands {
		if command.Status == verify.Fail && command.Output != "" && len(quoted) == 0 {
			t.printf("\n$ %s\n", plain.Line(command.Command))
			t.output(plain.Lines(command.Output), outputLines)
		}
	}
	if v.Log != "" && v.Status != verify.Pass {
		t.printf("\nThe whole log: %s\n", plain.Line(v.Log))
	}
}

// output marks each line, so that a test cannot print what looks like a verdict.
func (t *text) output(lines []string, most int) {
	for _, line := range runner.Excerpt(lines, most) {
		t.printf("  | %.*s\n", lineWidth, line)
	}
}

// groups gathers the findings of one level and kind, in the order of their first.
func groups(findings []verify.Finding) [][]verify.Finding {
	var grouped [][]verify.Finding
	for _, f := range findings {
		i := slices.IndexFunc(grouped, func(g []verify.Finding) bool { return g[0].Kind == f.Kind && g[0].Level == f.Level })
		if i < 0 {
			i, grouped = len(grouped), append(grouped, nil)
		}
		grouped[i] = append(grouped[i], f)
	}
	return grouped
}
