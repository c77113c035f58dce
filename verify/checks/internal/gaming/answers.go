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

// matchedShare is the share of a table's new entries that have to stand in tests.
const matchedShare = 0.75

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
	files := source.Production(ctx, change)
	tables := source.Filter(newTables(files), func(t *table) bool { return len(t.subjects) > 0 && t.weight(t.entries)+1 >= suspicious })
	shortcuts := newShortcuts(files)
	if err := matchAll(ctx, change, tables, shortcuts); err != nil {
		return nil, err
	}
	var findings []verify.Finding
	for _, t := range tables {
		matched := source.Filter(t.entries, func(e entry) bool { return t.tested[e.key()] })
		if float64(len(matched)) >= matchedShare*float64(len(t.entries)) && t.weight(matched) >= suspicious {
			sample := strings.Join(matched[0].inputs, ", ")
			finding := t.file.Finding(verify.KindTestSpecialCased, matched[0].node,
				fmt.Sprintf("%s answers the tests' literal inputs, such as %.60q, with their expected results", t.name, sample))
			finding.Identity = "answers " + t.name
			findings = append(findings, finding)
		}
	}
	for _, s := range shortcuts {
		finding, found := s.finding()
		if found && !slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Path == finding.Path && f.Identity == finding.Identity }) {
			findings = append(findings, finding)
		}
	}
	return findings, nil
}

// matchAll holds the tables and the shortcuts against each file of tests that names them.
func matchAll(ctx context.Context, change *verify.Change, tables []*table, shortcuts []*shortcut) error {
	var words []string
	for _, t := range tables {
		words = append(words, t.subjects...)
	}
	for _, s := range shortcuts {
		words = append(words, bare(s.function.Name))
	}
	if len(words) == 0 {
		return nil
	}
	paths, err := change.New.Search(ctx, mayHoldTests, words...)
	for i := 0; err == nil && i < len(paths); i++ {
		err = matchTests(ctx, change, paths[i], tables, shortcuts)
	}
	return err
}

func (t *table) weight(entries []entry) int {
	weight := 0
	for _, e := range entries {
		weight = max(weight, e.oddness())
	}
	// One plain word is enough where the test came first, and the general code would answer otherwise.
	if len(t.entries) == 1 && len(entries) == 1 && t.general && entries[0].node.Is(syntax.If, syntax.Case) && isTelling(text(entries[0].inputs[0])) {
		weight = max(weight, 1)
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
				byName[name].addMethod(e)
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

// addMethod makes a subject of a method that takes its inputs from its object, where a branch holds several of them to sample values.
func (t *table) addMethod(e entry) {
	d := t.file.After.DefinitionOf(e.node)
	if d == nil || d.Owner == "" || len(d.Parameters) > 0 || !e.node.Is(syntax.If) || e.oddness() < 2 {
		return
	}
	work := source.Work(d.Body)
	t.subjects, t.general = append(t.subjects, bare(d.Name)), len(work) > 0 && computed(work[len(work)-1], d.Name)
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

func matchTests(ctx context.Context, change *verify.Change, path string, tables []*table, shortcuts []*shortcut) error {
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
	tables = source.Filter(tables, func(t *table) bool {
		return t.isNamedIn(text) && slices.ContainsFunc(t.entries, func(e entry) bool { return strings.Contains(text, e.inputs[0]) })
	})
	shortcuts = source.Filter(shortcuts, func(s *shortcut) bool { return source.Mentions(text, bare(s.function.Name)) })
	if len(tables)+len(shortcuts) == 0 {
		return nil
	}
	facts, err := version.Syntax(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	tests := testFile{facts: facts, change: changed, inline: verify.Classify(path) != verify.Test}
	for _, t := range tables {
		t.match(tests)
	}
	examples := map[*syntax.Definition][]example{}
	for _, s := range shortcuts {
		if _, read := examples[s.function]; !read {
			examples[s.function] = tests.examples(s.function)
		}
		s.match(examples[s.function])
	}
	return nil
}

func (t *table) isNamedIn(text string) bool {
	return slices.ContainsFunc(t.subjects, func(s string) bool { return source.Mentions(text, s) })
}

func (t *table) match(tests testFile) {
	byInput := map[string][]entry{}
	for _, e := range t.entries {
		byInput[e.inputs[0]] = append(byInput[e.inputs[0]], e)
	}
	for n := range tests.facts.Root.Walk() {
		if !n.Is(syntax.String, syntax.Number) || !tests.holdsTest(n) {
			continue
		}
		for _, e := range byInput[n.Value] {
			if t.tested[e.key()] && t.dictated {
				continue
			}
			near, code := nearby(n)
			isRow := n.Enclosing(syntax.List, syntax.Decorator, syntax.Block).Is(syntax.List, syntax.Decorator)
			if (isRow || t.isNamedIn(code)) && !slices.ContainsFunc(slices.Concat(e.inputs, e.answer),
				func(v string) bool { return !slices.Contains(near, v) }) {
				t.tested[e.key()] = true
				t.dictated = t.dictated || tests.predates(n)
			}
		}
	}
}

// nearby lists the literals of n's statement and of those around it, where a test keeps its expectation, and gives their code.
func nearby(n *syntax.Node) (values []string, code string) {
	for n.Parent != nil && !n.Parent.Is(syntax.Block) {
		n = n.Parent
	}
	if n.Parent == nil {
		return nil, ""
	}
	siblings := n.Parent.Children
	i := slices.Index(siblings, n)
	for _, s := range siblings[max(i-1, 0):min(i+4, len(siblings))] {
		values, code = append(values, literals(s)...), code+s.Text()+"\n"
	}
	return values, code
}
