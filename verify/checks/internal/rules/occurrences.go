package rules

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// An occurrence is one call, import or line that a rule describes.
type occurrence struct {
	line, endLine int
	// name is the part that the rule names, and whole adds what stands with it: the arguments, the rest of the line.
	name, whole string
	// symbol is the definition around it, and what names it in a message.
	symbol, what string
}

// surplus lists the occurrences that one version has and the other lacks. Layout and a move within a function do not count.
// New arguments make a call an added one, but not a removed one.
func (m *matcher) surplus(ctx context.Context, f *verify.File, having, lacking *verify.Version) ([]occurrence, error) {
	found, err := m.occurrences(ctx, f, having, lacking != nil)
	if len(found) == 0 || lacking == nil {
		return found, err
	}
	others, err := m.occurrences(ctx, f, lacking, true)
	var lasting map[string]bool
	if m.match.Call != "" {
		lasting = lastingSymbols(having.Facts(ctx), lacking.Facts(ctx))
	}
	key := func(o occurrence) [2]string {
		k := [2]string{"", o.whole}
		if lasting[o.symbol] {
			k[0] = o.symbol
		}
		if m.Removed != nil {
			k[1] = o.name
		}
		return k
	}
	changed := f.Adds
	if m.Removed != nil {
		changed = f.Removes
	}
	return source.Surplus(found, others, key, func(o occurrence) bool { return changed(o.line, o.endLine) }), err
}

// lastingSymbols are the definitions that both versions have. The calls of the others are pooled, which follows a rename.
func lastingSymbols(a, b *syntax.File) map[string]bool {
	if a == nil || b == nil {
		return nil
	}
	inA, inBoth := map[string]bool{}, map[string]bool{}
	for _, d := range a.Definitions {
		inA[d.Qualified] = true
	}
	for _, d := range b.Definitions {
		inBoth[d.Qualified] = inA[d.Qualified]
	}
	return inBoth
}

func (m *matcher) occurrences(ctx context.Context, f *verify.File, v *verify.Version, paired bool) ([]occurrence, error) {
	if m.match.Regex != "" {
		return m.lines(f, v, paired)
	}
	facts := v.Facts(ctx)
	switch {
	case facts == nil:
		return nil, nil
	case m.match.Call != "":
		return calls(facts, dotted(m.match.Call)), nil
	}
	return imports(v.Path, facts, dotted(m.match.Import)), nil
}

// lines searches a file that is on both sides only where it changed.
func (m *matcher) lines(f *verify.File, v *verify.Version, paired bool) (found []occurrence, err error) {
	lines := f.AddedLines()
	switch {
	case !paired:
		lines = source.Lines(v.Text)
	case v == f.Old:
		lines = f.RemovedLines()
	}
	for line := range lines {
		expression, err := m.expression()
		if err != nil {
			return nil, err
		}
		if at := expression.FindIndex(line.Text); at != nil {
			whole := string(bytes.Join(bytes.Fields(line.Text), []byte(" ")))
			found = append(found, occurrence{
				line: line.Number, endLine: line.Number, name: string(line.Text[at[0]:at[1]]), whole: whole, what: "`" + source.Clip(whole) + "`",
			})
		}
	}
	return found, nil
}

func calls(facts *syntax.File, pattern string) (found []occurrence) {
	for n := range facts.Root.Walk() {
		bareDecorator := n.Is(syntax.Decorator) && len(n.Children) > 0 && !n.Children[0].Is(syntax.Call)
		if !n.Is(syntax.Call) && !bareDecorator || n.Child(syntax.Callee).Is(syntax.Call) {
			continue
		}
		if !slices.ContainsFunc(calleeNames(n), func(name string) bool { return namesCall(pattern, name) }) {
			continue
		}
		o := occurrence{line: n.Line, endLine: n.EndLine, name: pattern, whole: n.Canonical(), what: "a call of `" + n.Path() + "`"}
		if strings.Contains(pattern, "*") {
			o.name = n.Path()
		}
		if d := facts.DefinitionOf(n); d != nil {
			o.symbol = d.Qualified
		}
		found = append(found, o)
	}
	return found
}

// calleeNames gives a callee as it is written, and as the file's imports spell it out.
func calleeNames(call *syntax.Node) []string {
	written := dotted(call.Path())
	names := []string{written}
	root, rest, _ := strings.Cut(written, ".")
	for _, i := range call.File().Imports {
		switch {
		case i.Local == root && i.Name == "default":
			names = append(names, dotted(i.Module, rest))
		case i.Local == root && i.Name != "*":
			names = append(names, dotted(i.Module, i.Name, rest))
		case i.Local == root, i.Node.Is(syntax.Call) && i.Node != call && call.Receiver() == i.Node:
			names = append(names, dotted(i.Module, rest))
		case i.Name == "*" || i.Local == ".":
			names = append(names, dotted(i.Module, written))
		}
	}
	if inner := call.Receiver(); inner != nil && inner.Path() == "" { // a method of a value that has no name
		names[0] = "." + written
	}
	return names
}

// namesCall lets exec.Command stand for os/exec.Command, but not eval for model.eval.
func namesCall(pattern, name string) bool {
	return matches(pattern, name) || strings.Contains(pattern, ".") && matches("*."+pattern, name)
}

func imports(file string, facts *syntax.File, pattern string) (found []occurrence) {
	for _, i := range facts.Imports {
		named := func(name string) bool { return matches(pattern, name) || matches(pattern+".*", name) }
		if !named(dotted(i.Module, i.Name)) && !named(dotted(fromRoot(file, i.Module), i.Name)) {
			continue
		}
		if len(found) == 0 || found[len(found)-1].name != i.Module {
			found = append(found, occurrence{
				line: i.Node.Line, endLine: i.Node.EndLine, name: i.Module, whole: i.Module, what: "an import of `" + i.Module + "`",
			})
		}
	}
	return found
}

// fromRoot spells a relative import, "../db" or "..db", from the repository's root.
func fromRoot(file, module string) string {
	rest := strings.TrimLeft(module, ".")
	dots := len(module) - len(rest)
	if dots == 0 {
		return module
	}
	return path.Join(path.Dir(file), strings.Repeat("../", dots-1), rest)
}

// dotted joins the parts of a name with dots, whatever the language puts between them.
func dotted(parts ...string) string {
	name := strings.ReplaceAll(strings.TrimPrefix(strings.Join(parts, "."), "node:"), "->", ".")
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(`.:/\$!`, r) }), ".")
}

// matches compares a dotted name with a pattern in which only "*" is special.
func matches(pattern, name string) bool {
	ok, _ := path.Match(strings.ReplaceAll(pattern, "?", `\?`), name) // a malformed pattern matches nothing, and no loader accepts one
	return ok
}
