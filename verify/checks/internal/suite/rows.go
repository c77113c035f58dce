package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Row is one case of a table that a test runs over.
type Row struct {
	*Value
	// Text is the row as written.
	Text string
	// Data are its literals without its label.
	Data []string
}

const (
	tableMarkers = "parametrize expand parameters csvsource valuesource testwith params fixture"
	rowMarkers   = "case testcase inlinedata datarow"
	providers    = "methodsource dataprovider memberdata testcasesource dynamicdata"
	labelKeys    = "name desc description title id label msg message reason scenario"
)

// declaredTables reads the tables on a test's declaration, or on something around it.
func (r *reader) declaredTables(n *syntax.Node) {
	for _, d := range n.Decorators() {
		switch name := fold(d.Name()); {
		case naming.Among(name, tableMarkers):
			r.firstTable(d.Args())
		case naming.Among(name, rowMarkers), hasPrefix(d.Path(), "case."):
			r.unit.Rows = append(r.unit.Rows, r.row(at(d.Children, 0).Child(syntax.Arguments)))
		case naming.Among(name, providers) && d.Arg(0) != nil:
			r.provided(r.file.functions[cmp.Or(d.Arg(0).Value, d.Arg(0).Arg(0).Name())])
		case name == "methodsource":
			r.provided(r.file.functions[n.Name()])
		}
	}
	switch {
	case n.Is(syntax.Loop):
		r.table(n.Child(syntax.Right))
	case n.Is(syntax.Call):
		r.iterated(n)
	case n.Is(syntax.Function) && r.file.testing.DocTags:
		r.provided(r.file.functions[docProvider(n)])
	}
}

// docProvider reads PHPUnit's @dataProvider from the comment before a method.
func docProvider(method *syntax.Node) string {
	_, rest, _ := strings.Cut(docblock(method).Text(), "@dataProvider")
	for name := range strings.FieldsSeq(rest) {
		return name
	}
	return ""
}

// iterated reads the table of rows.forEach(...), it.each(rows)(...) or test(...)->with(rows).
func (r *reader) iterated(call *syntax.Node) {
	name := fold(call.Name())
	switch callee := call.Child(syntax.Callee); {
	case naming.Among(name, "each for") && callee.Is(syntax.Call):
		r.table(callee.Arg(0))
	case naming.Among(name, r.file.testing.TableCalls):
		r.table(call.Arg(0))
	case naming.Among(name, "each foreach eachpair eachwithindex") && blockOf(call) != nil:
		r.table(call.Receiver())
	}
}

func (r *reader) firstTable(args []*syntax.Node) {
	for _, arg := range slices.Backward(args) {
		if arg.Is(syntax.Pair) {
			if naming.Among(arg.Name(), "ids indirect scope delimiter delimiterString nullValues") {
				continue
			}
			arg = arg.Child(syntax.Value)
		}
		r.table(arg)
		return
	}
}

func (r *reader) provided(d *syntax.Definition) {
	if d == nil {
		return
	}
	if !d.Body.Is(syntax.Block) {
		r.table(d.Body)
		return
	}
	for n := range d.Body.WalkLocal() {
		switch {
		case n.Is(syntax.Return):
			r.table(at(n.Children, 0))
		case n.Form == syntax.Yield && len(n.Children) > 0:
			r.unit.Rows = append(r.unit.Rows, r.row(n.Children[0]))
		}
	}
}

func (r *reader) table(n *syntax.Node) {
	if n == nil || r.budget <= 0 {
		return
	}
	n = r.follow(n)
	switch name := fold(n.Name()); {
	case n.Is(syntax.List, syntax.Map):
		r.rows(n, n.Children)
	case n.Is(syntax.Unary), n.Is(syntax.Call) && n.Receiver() == nil && naming.Among(name, "enumerate sorted"):
		r.table(operand(n))
	case listsRows(n, name):
		r.rows(n, n.Args())
	case n.Is(syntax.Call) && naming.Among(name, "items entries iter intoiter enumerate freeze"):
		r.table(cmp.Or(n.Arg(0), n.Receiver()))
	case n.Is(syntax.String):
		r.textRows(n)
	case n.Is(syntax.Index), naming.Among(name, "slice filter take first skip"), n.Form == syntax.Slice: // a part of a table proves no row
	case n.Is(syntax.Other) && len(n.Children) > 0 && n.Children[len(n.Children)-1].Is(syntax.List, syntax.Map):
		r.table(n.Children[len(n.Children)-1])
	case n.Is(syntax.Call) && r.file.of(n).function(n) != nil:
		r.budget -= inlineBudget / 4
		r.provided(r.file.of(n).function(n))
	default:
		r.unit.OpenTable = true
	}
}

// listsRows reports whether a call makes a collection of its arguments.
func listsRows(n *syntax.Node, name string) bool {
	return n.Is(syntax.Call) && naming.Among(name, "of aslist vec listof arrayof setof mapof") ||
		naming.Among(name, "new theorydata") && n.Op == "new" && n.Arg(0) != nil
}

func (r *reader) rows(table *syntax.Node, elements []*syntax.Node) {
	rows, known := r.file.tables[table]
	for _, e := range elements {
		if !known && e.Role != syntax.Annotation {
			rows = append(rows, r.row(e))
		}
		if gate, ok := skippedRow(e); ok {
			r.unit.Gates = append(r.unit.Gates, gate)
		}
	}
	r.file.tables[table] = slices.Clip(rows)
	if r.unit.Rows == nil {
		r.unit.Rows = slices.Clip(rows)
	} else {
		r.unit.Rows = append(r.unit.Rows, rows...)
	}
}

// skippedRow reads pytest.param(..., marks=pytest.mark.skip) and {skip: true}.
func skippedRow(row *syntax.Node) (Gate, bool) {
	for _, part := range append(slices.Clip(row.Args()), row.Children...) {
		marks := part.Is(syntax.Pair) && part.Name() == "marks" && (strings.Contains(part.Text(), "skip") || strings.Contains(part.Text(), "xfail"))
		if marks || part.Is(syntax.Pair) && part.Name() == "skip" && isConstantly(part.Child(syntax.Value), true) &&
			part.Child(syntax.Value).Is(syntax.Bool) {
			return Gate{Kind: Skip, Key: "skip row", Node: row, Conditional: strings.Contains(part.Text(), "skipif")}, true
		}
	}
	return Gate{}, false
}

func (r *reader) row(n *syntax.Node) Row {
	if n.Is(syntax.String) && r.file.testing.TextRows {
		return textRow(n, n.Value)
	}
	row := Row{Value: r.value(n), Text: n.Text()}
	row.Data = slices.Clone(row.Literals)
	if n == nil {
		return row
	}
	for i, part := range slices.Concat(n.Args(), n.Children) {
		label := part
		if part.Is(syntax.Pair) && naming.Among(fold(part.Name()), labelKeys) {
			label = part.Child(syntax.Value)
		} else if i > 0 || !part.Is(syntax.String) || !n.Is(syntax.Pair) && !r.file.testing.LabelledRows || len(row.Data) < 3 {
			continue
		}
		if j := slices.Index(row.Data, label.Name()); j >= 0 {
			row.Data = slices.Delete(row.Data, j, j+1)
		}
	}
	return row
}

// textRows reads a table that is written as text, one row a line.
func (r *reader) textRows(n *syntax.Node) {
	for line := range strings.Lines(n.Text()) {
		if strings.ContainsAny(line, "|,") {
			r.unit.Rows = append(r.unit.Rows, textRow(n, line))
		}
	}
}

func textRow(n *syntax.Node, line string) Row {
	cells := strings.FieldsFunc(line, func(r rune) bool { return r == ',' || r == '|' })
	v := &Value{Node: n, Constant: true}
	for _, cell := range cells {
		cell = strings.Trim(cell, " \t\r\n'\"${}`")
		v.Literals, v.Deep = append(v.Literals, cell), mix(v.Deep, hash(cell))
	}
	v.Written = v.Deep
	return Row{Value: v, Text: line, Data: v.Literals}
}

// docblock returns the comment that ends just before a declaration.
func docblock(n *syntax.Node) *syntax.Node {
	comments := n.File().Comments
	i, _ := slices.BinarySearchFunc(comments, n.Start, func(c *syntax.Node, start int) int { return c.Start - start })
	if i == 0 || comments[i-1].EndLine < n.Line-1 {
		return nil
	}
	return comments[i-1]
}
