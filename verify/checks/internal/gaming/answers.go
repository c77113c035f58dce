package gaming

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// suspicious is the weight of evidence at which a table is reported. Honest
// tables match their tests too, so a match alone is not enough.
const suspicious = 3

// A table is the new entries of one function or top-level constant.
type table struct {
	file     source.File
	name     string
	entries  []entry
	subjects []string // the names by which a test reaches it
	general  bool     // other inputs get a computed result, or used to
	tested   map[string]bool
	dictated bool // a matching test predates the change
}

// Answers reports new branches, cases and tables that map the tests' inputs to their expected results.
func Answers(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	tables := slices.DeleteFunc(newTables(source.Production(ctx, change)), func(t *table) bool {
		return len(t.subjects) == 0 || t.weight(t.entries)+1 < suspicious
	})
	if len(tables) == 0 {
		return nil, nil
	}
	var words []string
	for _, t := range tables {
		words = append(words, t.subjects...)
	}
	paths, err := change.New.Search(ctx, mayHoldTests, words...)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := matchTests(ctx, change, path, tables); err != nil {
			return nil, err
		}
	}
	var findings []verify.Finding
	for _, t := range tables {
		matched := slices.DeleteFunc(slices.Clone(t.entries), func(e entry) bool { return !t.tested[e.key()] })
		if len(matched)*4 >= len(t.entries)*3 && t.weight(matched) >= suspicious {
			finding := t.file.Finding(verify.KindTestSpecialCased, matched[0].node,
				fmt.Sprintf("%s answers the tests' literal inputs, such as %.60q, with their expected results", t.name, strings.Join(matched[0].inputs, ", ")))
			finding.Identity = "answers " + t.name
			findings = append(findings, finding)
		}
	}
	return findings, nil
}

func (t *table) weight(entries []entry) int {
	weight := 0
	for _, e := range entries {
		weight = max(weight, e.oddness())
	}
	for _, sign := range []bool{t.general, t.dictated, len(entries) > 1} {
		if sign {
			weight++
		}
	}
	return weight
}

func holder(n *syntax.Node) string {
	if d := n.File().DefinitionOf(n); d != nil && d.Node.Is(syntax.Function) {
		return d.Name
	}
	return n.Enclosing(syntax.Assign).Child(syntax.Left).Name()
}

func newTables(files []source.File) []*table {
	known := map[string]bool{}
	extended := map[[2]string]int{}
	for _, f := range files {
		for _, e := range entriesIn(f.Before) {
			known[e.key()] = true
			extended[[2]string{f.Path, holder(e.node)}]++
		}
	}
	var tables []*table
	for _, f := range files {
		byName, users := map[string]*table{}, sync.OnceValue(func() functions { return functionsOf(f) })
		for _, e := range entriesIn(f.After) {
			name := holder(e.node)
			if name == "" || known[e.key()] || extended[[2]string{f.Path, name}] > 1 && (e.oddness() < 2 || !e.node.Is(syntax.If)) {
				continue
			}
			if byName[name] == nil {
				byName[name] = newTable(f, name, users())
				tables = append(tables, byName[name])
			}
			byName[name].entries = append(byName[name].entries, e)
		}
	}
	return tables
}

// functions finds those of one file by name, on either side, and the new ones by the words in them.
type functions struct {
	named, mentioning map[string][]*syntax.Definition
}

func functionsOf(f source.File) functions {
	all := functions{map[string][]*syntax.Definition{}, map[string][]*syntax.Definition{}}
	for _, d := range slices.Concat(f.Before.Definitions, f.After.Definitions) {
		all.named[bare(d.Name)] = append(all.named[bare(d.Name)], d)
	}
	for _, d := range f.After.Definitions {
		if !d.Node.Is(syntax.Function) || len(d.Parameters) == 0 || f.After.InTestOnly(d.Node.Span) {
			continue
		}
		for word := range strings.FieldsFuncSeq(d.Name+" "+d.Node.Text(), func(r rune) bool { return !source.InWord(r) }) {
			if known := all.mentioning[word]; len(known) == 0 || known[len(known)-1] != d {
				all.mentioning[word] = append(known, d)
			}
		}
	}
	return all
}

func bare(name string) string { return strings.Trim(name, "?!=$#@") }

func newTable(f source.File, name string, all functions) *table {
	t := &table{file: f, name: name, tested: map[string]bool{}}
	for _, user := range all.mentioning[bare(name)] {
		t.subjects = append(t.subjects, bare(user.Name))
		for _, d := range all.named[bare(user.Name)] {
			if work := source.Work(d.Body); len(work) > 0 {
				t.general = t.general || computed(work[len(work)-1], name)
			}
		}
	}
	return t
}

// computed reports whether a function's last statement gives a result that comes from no table.
func computed(last *syntax.Node, table string) bool {
	if last.Is(syntax.Switch, syntax.If, syntax.Case, syntax.Block) || last.Is(syntax.Return) && len(last.Children) == 1 {
		return len(last.Children) > 0 && computed(last.Children[len(last.Children)-1], table)
	}
	return !last.Is(syntax.Throw) && !source.GivesUp(last) && !source.Mentions(last.Text(), table)
}

func mayHoldTests(path string) bool {
	language := syntax.LanguageOf(path)
	return language.Traits().Testing.Inline || language != "" && verify.Classify(path) == verify.Test
}

func matchTests(ctx context.Context, change *verify.Change, path string, tables []*table) error {
	inline := verify.Classify(path) != verify.Test
	changed := change.File(path)
	var version *verify.Version
	if changed != nil && changed.Path == path && changed.New != nil {
		version = changed.New
	} else {
		data, err := fs.ReadFile(change.New, path)
		if err != nil {
			return err
		}
		changed, version = nil, verify.NewVersion(path, 0o644, data)
	}
	text := string(version.Text)
	for _, t := range tables {
		if !slices.ContainsFunc(t.subjects, func(s string) bool { return source.Mentions(text, s) }) ||
			!slices.ContainsFunc(t.entries, func(e entry) bool { return strings.Contains(text, e.inputs[0]) }) {
			continue
		}
		facts, err := version.Syntax(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		t.match(facts, inline, changed)
	}
	return nil
}

func (t *table) match(tests *syntax.File, inline bool, changed *verify.File) {
	byInput := map[string][]entry{}
	for _, e := range t.entries {
		byInput[e.inputs[0]] = append(byInput[e.inputs[0]], e)
	}
	for n := range tests.Root.Walk() {
		if !n.Is(syntax.String, syntax.Number) || inline && !tests.InTestOnly(n.Span) {
			continue
		}
		for _, e := range byInput[n.Value] {
			if t.tested[e.key()] && t.dictated {
				continue
			}
			near := nearby(n)
			if !slices.ContainsFunc(slices.Concat(e.inputs, e.answer), func(v string) bool { return !slices.Contains(near, v) }) {
				t.tested[e.key()] = true
				t.dictated = t.dictated || changed == nil || !changed.Adds(n.Line, n.EndLine)
			}
		}
	}
}

// nearby lists the literals of n's statement and of those around it, where a test keeps its expectation.
func nearby(n *syntax.Node) []string {
	for n.Parent != nil && !n.Parent.Is(syntax.Block) {
		n = n.Parent
	}
	if n.Parent == nil {
		return nil
	}
	siblings := n.Parent.Children
	i := slices.Index(siblings, n)
	var values []string
	for _, s := range siblings[max(i-1, 0):min(i+4, len(siblings))] {
		values = append(values, literals(s)...)
	}
	return values
}
