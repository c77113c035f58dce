// Package linediff finds the changed lines of a text.
//
// It compares bytes alone, so no attribute, setting or file name can hide a line.
// The comparison is anchored on the lines that occur once, and takes O(n log n) time.
package linediff

import (
	"bytes"

	compare "github.com/rogpeppe/go-internal/diff"
	"github.com/sourcegraph/go-diff/diff"
)

// maxLines bounds the memory. In a longer text, every line counts as changed.
const maxLines = 2_000_000

// A Range is Count lines from line Start. An empty range lies just before Start.
type Range struct{ Start, Count int }

// A Hunk replaces old lines with new ones.
type Hunk struct{ Old, New Range }

// Hunks returns the changed lines, without context.
func Hunks(before, after []byte) (hunks []Hunk) {
	if bytes.Equal(before, after) {
		return nil
	}
	if all := (Hunk{whole(before), whole(after)}); min(all.Old.Count, all.New.Count) == 0 || max(all.Old.Count, all.New.Count) > maxLines {
		return []Hunk{all}
	}
	unified := compare.Diff("", before, "", after)
	parsed, err := diff.ParseHunksOptions(unified[bytes.Index(unified, []byte("\n@@"))+1:], diff.ParseOptions{KeepCR: true})
	if err != nil {
		return []Hunk{{whole(before), whole(after)}}
	}
	for _, h := range parsed {
		hunks = append(hunks, withoutContext(h)...)
	}
	return hunks
}

// withoutContext splits a hunk at its unchanged lines.
func withoutContext(h *diff.Hunk) (hunks []Hunk) {
	open := Hunk{Range{Start: int(h.OrigStartLine)}, Range{Start: int(h.NewStartLine)}}
	pass := func() {
		if open.Old.Count+open.New.Count > 0 {
			hunks = append(hunks, open)
		}
		open = Hunk{Range{Start: open.Old.Start + open.Old.Count + 1}, Range{Start: open.New.Start + open.New.Count + 1}}
	}
	for line := range bytes.Lines(h.Body) {
		switch line[0] {
		case '-':
			open.Old.Count++
		case '+':
			open.New.Count++
		default:
			pass()
		}
	}
	pass()
	return hunks
}

func whole(text []byte) Range {
	r := Range{1, bytes.Count(text, []byte("\n"))}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		r.Count++
	}
	return r
}
