package report

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify"
)

// A fileView is one changed file on the page.
type fileView struct {
	verify.ChangedFile
	// Notes are the findings that stand at no row, once the file is laid out.
	Notes    []note
	Sections []section
	// Level is that of its highest finding, and Grade that of its least tested part.
	Level verify.Level
	Grade verify.PartStatus
	// Cut is true where changed lines are not shown.
	Cut bool

	parts []verify.Part
}

// A section is the rows of one part, or those between two.
type section struct {
	Part *verify.Part
	Open bool
	Rows []row
}

type row struct {
	verify.DiffLine
	// Gap is true after unchanged lines that are left out.
	Gap, Unreached bool
	Notes          []note
}

// grades are in the order of how much they need a reader.
var grades = []verify.PartStatus{"", verify.PartProven, verify.PartCovered, verify.PartUnknown, verify.PartUntested}

func (f *fileView) summarize() {
	for _, n := range f.Notes {
		f.Level = max(f.Level, n.Level)
	}
	for _, part := range f.parts {
		f.Grade = grades[max(slices.Index(grades, f.Grade), slices.Index(grades, part.Status))]
	}
}

// urgency is above zero for a file with a finding, or with a part that is not proven.
func (f fileView) urgency() int {
	f.summarize()
	return int(f.Level)*len(grades) + max(slices.Index(grades, f.Grade)-1, 0)
}

// layOut puts the rows in their parts, and the findings at their rows.
func (f *fileView) layOut() {
	f.summarize()
	shown, previous := 0, verify.DiffLine{}
	for i, line := range f.Diff {
		part := f.partAt(i)
		r := row{DiffLine: line, Gap: i > 0 && line.New > 0 && previous.New > 0 && line.New > previous.New+1}
		r.Unreached, r.Notes = part != nil && line.New > 0 && slices.Contains(part.Unreached, line.New), f.takeNotes(line)
		if len(f.Sections) == 0 || f.Sections[len(f.Sections)-1].Part != part {
			f.Sections = append(f.Sections, section{Part: part, Open: part == nil || part.Status != verify.PartProven})
		}
		last := &f.Sections[len(f.Sections)-1]
		last.Rows, last.Open = append(last.Rows, r), last.Open || len(r.Notes) > 0
		if line.New > 0 {
			previous = line
		}
		if line.Old == 0 || line.New == 0 {
			shown++
		}
	}
	f.Cut = shown < f.Added+f.Removed
}

// partAt finds the part of a row. A removed line goes with the line that follows it, or else with the one before.
func (f *fileView) partAt(i int) *verify.Part {
	lines := []int{f.Diff[i].New}
	if lines[0] == 0 {
		const reach = 200
		if next := slices.IndexFunc(f.Diff[i:min(i+reach, len(f.Diff))], func(l verify.DiffLine) bool { return l.New > 0 }); next > 0 {
			lines = []int{f.Diff[i+next].New, f.Diff[i+next].New - 1}
		}
	}
	for _, line := range lines {
		if at := slices.IndexFunc(f.parts, func(p verify.Part) bool { return p.Line <= line && line <= p.EndLine }); at >= 0 {
			return &f.parts[at]
		}
	}
	return nil
}

// takeNotes removes and returns the findings that lie on a row.
func (f *fileView) takeNotes(line verify.DiffLine) (taken []note) {
	f.Notes = slices.DeleteFunc(f.Notes, func(n note) bool {
		here := n.Line > 0 && (n.Side == verify.OldSide && n.Line == line.Old || n.Side != verify.OldSide && n.Line == line.New)
		if here {
			n.Quotes = n.OldExcerpt != ""
			taken = append(taken, n)
		}
		return here
	})
	return taken
}
