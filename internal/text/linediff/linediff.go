// Package linediff finds the changed lines of a text.
//
// It compares bytes alone, so no attribute, setting or file name can hide a line.
// The comparison is anchored on the lines that occur once, and takes O(n log n) time.
package linediff

import (
	"bytes"
	"fmt"

	"github.com/rogpeppe/go-internal/diff"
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
	var open Hunk
	pass := func(lines int) {
		if open.Old.Count+open.New.Count > 0 {
			hunks = append(hunks, open)
		}
		open = Hunk{Range{Start: open.Old.Start + open.Old.Count + lines}, Range{Start: open.New.Start + open.New.Count + lines}}
	}
	for line := range bytes.Lines(diff.Diff("", before, "", after)) {
		switch {
		case line[0] == '@':
			pass(0)
			_, _ = fmt.Sscanf(string(line), "@@ -%d,%d +%d", &open.Old.Start, new(int), &open.New.Start) // the library always writes all three
		case open.Old.Start == 0: // the header
		case line[0] == ' ':
			pass(1)
		case line[0] == '-':
			open.Old.Count++
		case line[0] == '+':
			open.New.Count++
		}
	}
	pass(0)
	return hunks
}

func whole(text []byte) Range {
	r := Range{1, bytes.Count(text, []byte("\n"))}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		r.Count++
	}
	return r
}
