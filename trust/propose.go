package trust

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/trust/detector"
	"github.com/nomarmy/nomarmy/trust/internal/reach"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

const scoutBrief = `Map this repository's trust boundaries. Read only: change nothing.

A boundary is a function, method, class or file in production code where a mistake would be grave:

  access   decides who someone is, or what they may do
  tenant   keeps one customer's data from another
  data     reads, exports or logs personal data
  money    charges, refunds or computes an amount
  delete   destroys data for good
  deploy   releases code or changes infrastructure
  secrets  handles keys, tokens or passwords

Name the place that enforces or acts, and not each of its callers. Leave out tests and dependencies.
Open every file that you cite: an entry is refused unless its symbol is defined at its line.

Answer with one YAML list in a fenced block. Use symbol "*" for a whole file.

` + "```yaml" + `
- symbol: Ledger.refund
  file: billing/ledger.py
  line: 42
  category: money
  reason: sends money back to a card
` + "```\n"

// ScoutBrief is the task for a read-only worker that is to extend a map, which may be empty.
func ScoutBrief(active Map) string {
	var brief strings.Builder
	brief.WriteString(scoutBrief)
	if len(active) > 0 {
		brief.WriteString("\nThese are mapped already:\n\n")
	}
	for _, e := range active {
		fmt.Fprintf(&brief, "  %s\n", e)
	}
	return brief.String()
}

// ParseScoutReport loads the entries in a scout's answer, as YAML or JSON: its last
// fenced block that holds a list, or else all of it up to the worker's closing report.
func ParseScoutReport(name string, report []byte) (Map, error) {
	var block, plain strings.Builder
	list, number, inside, closed := "", 0, false, false
	for line := range strings.Lines(string(verify.NewVersion(name, 0o644, report).Text)) {
		number++
		if closed = closed || strings.HasPrefix(line, "STATUS:"); !closed {
			plain.WriteString(line)
		}
		switch fence := strings.HasPrefix(strings.TrimSpace(line), "```"); {
		case fence && inside:
			if inside = false; list == "" || isList(block.String()) {
				list = block.String()
			}
		case fence:
			// Blank lines keep the line numbers of errors true.
			block.Reset()
			block.WriteString(strings.Repeat("\n", number))
			inside = true
		case inside:
			block.WriteString(line)
		}
	}
	if inside {
		return nil, fmt.Errorf("%s ends inside a fenced block, so it may have been cut off", name)
	}
	entries, err := ParseMap(name, []byte(cmp.Or(list, plain.String())))
	for i := range entries {
		entries[i].Reason = secrets.Redact(entries[i].Reason)
	}
	return entries, err
}

func isList(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return line[0] == '-' || line[0] == '['
		}
	}
	return false
}

// A Refusal is an entry that is not proposed.
type Refusal struct {
	Entry Entry  `json:"entry"`
	Why   string `json:"why"`
}

// Confirm keeps the entries whose symbols the tree defines, at their lines if
// they cite any. It fills in the lines that are missing.
func (m Map) Confirm(ctx context.Context, tree fs.FS) (confirmed Map, refused []Refusal) {
	walker := reach.New(ctx, tree)
	for _, e := range m.spelledAs(tree) {
		spans := walker.Find(e.File, e.Symbol)
		switch {
		case len(spans) == 0:
			refused = append(refused, Refusal{e, "there is no such file or definition"})
		case e.Line == 0:
			e.Line = spans[0].Line
			fallthrough
		case slices.ContainsFunc(spans, func(s syntax.Span) bool { return s.Line <= e.Line && e.Line <= s.EndLine }):
			confirmed = append(confirmed, e)
		default:
			refused = append(refused, Refusal{e, fmt.Sprintf("it is defined at line %d, not %d", spans[0].Line, e.Line)})
		}
	}
	return confirmed, refused
}

// Scan proposes the production code that enforces access or filters by tenant. It needs no model.
// It refuses a guard whose reach is capped, which would send every change to review.
func Scan(ctx context.Context, tree fs.FS, tenantColumns []string) (found Map, refused []Refusal, _ error) {
	guards, err := guardsIn(ctx, tree, tenantColumns)
	if err != nil {
		return nil, nil, err
	}
	walker := reach.New(ctx, tree)
	for _, e := range guards {
		if gap := walker.Walk("", e.File, e.Symbol); gap != "" {
			refused = append(refused, Refusal{e, gap})
		} else {
			found = append(found, e)
		}
	}
	return found, refused, ctx.Err()
}

func guardsIn(ctx context.Context, tree fs.FS, tenantColumns []string) (Map, error) {
	var files []string
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (project.IsToolOutput(entry.Name()) || project.IsVendored(file+"/")):
			return fs.SkipDir
		case entry.Type().IsRegular() && syntax.LanguageOf(file) != "" && isProduction(file) && !project.IsMinified(file):
			files = append(files, file)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	found := make([]Map, len(files))
	reading, ctx := errgroup.WithContext(ctx)
	reading.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for i, file := range files {
		reading.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			data, err := fs.ReadFile(tree, file)
			found[i] = guardsOf(ctx, verify.NewVersion(file, 0o644, data), tenantColumns)
			return err
		})
	}
	err = reading.Wait()
	return slices.Concat(found...), err
}

func guardsOf(ctx context.Context, v *verify.Version, tenantColumns []string) (found Map) {
	if !detector.MayHoldGuards(v.Text, tenantColumns) {
		return nil
	}
	facts := v.Facts(ctx)
	if facts == nil {
		return nil
	}
	for _, guard := range detector.Guards(facts, tenantColumns) {
		e := Entry{Symbol: guard.Symbol, File: v.Path, Line: guard.Line, Category: Category(guard.Category), Reason: "enforces access"}
		if e.Category == Tenant {
			e.Reason = "filters by tenant"
		}
		if _, err := e.normalized(); err == nil {
			found = append(found, e)
		}
	}
	return found
}
