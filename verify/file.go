package verify

import (
	"bytes"
	"context"
	"iter"
	"sort"

	"github.com/nomarmy/nomarmy/internal/text/linediff"
)

// A Status says what happened to a file.
type Status string

// The statuses. A change of mode or type alone is Modified.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
	Renamed  Status = "renamed"
)

// A File is one changed file.
type File struct {
	// Path is the new path, or the old one of a deleted file.
	Path   string
	Status Status
	// Role is the role of Path.
	Role Role
	// Old is nil for an added file, and New for a deleted one.
	Old, New *Version
	// Hunks are the changed lines, in order and without context.
	Hunks []Hunk
}

// A Hunk replaces a range of old lines with a range of new ones.
type Hunk struct {
	Old, New Range
}

// A Range is Count lines from line Start, which counts from 1. An empty range
// lies just before Start.
type Range struct {
	Start, Count int
}

// Overlaps reports whether the range shares a line with first to last, inclusive.
func (r Range) Overlaps(first, last int) bool {
	return r.Count > 0 && r.Start <= last && first < r.Start+r.Count
}

// end is the first line after the range.
func (r Range) end() int { return r.Start + r.Count }

// A Line is one line of a file, without its line ending.
type Line struct {
	Number int
	Text   []byte
}

// A Pair is one file before and after a change. One side may be nil.
type Pair struct {
	Old, New *Version
}

// ComparePairs compares each pair line by line, and keeps their order. It gives the
// [Change.Files] that [Compare] cannot: symlinks, modes, and files that were moved and edited.
func ComparePairs(ctx context.Context, pairs []Pair) ([]*File, error) {
	files := make([]*File, len(pairs))
	for i, pair := range pairs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		pair.join()
		files[i] = newFile(pair)
		for _, h := range linediff.Hunks(pair.Old.text(), pair.New.text()) {
			files[i].Hunks = append(files[i].Hunks, Hunk{Old: Range(h.Old), New: Range(h.New)})
		}
	}
	return files, nil
}

func newFile(pair Pair) *File {
	f := &File{Old: pair.Old, New: pair.New}
	switch {
	case f.New == nil:
		f.Path, f.Status = f.Old.Path, Deleted
	case f.Old == nil:
		f.Path, f.Status = f.New.Path, Added
	case f.Old.Path != f.New.Path:
		f.Path, f.Status = f.New.Path, Renamed
	default:
		f.Path, f.Status = f.New.Path, Modified
	}
	f.Role = Classify(f.Path)
	return f
}

// Paths lists the file's path, after its old one if it was renamed.
func (f *File) Paths() []string {
	if f.Status == Renamed {
		return []string{f.Old.Path, f.Path}
	}
	return []string{f.Path}
}

// AddedLines yields the lines that only the new version has.
func (f *File) AddedLines() iter.Seq[Line] {
	return f.lines(f.New, func(h Hunk) Range { return h.New })
}

// RemovedLines yields the lines that only the old version has.
func (f *File) RemovedLines() iter.Seq[Line] {
	return f.lines(f.Old, func(h Hunk) Range { return h.Old })
}

func (f *File) lines(v *Version, side func(Hunk) Range) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		hunks, number := f.Hunks, 0
		for text := range bytes.Lines(v.text()) {
			number++
			for len(hunks) > 0 && side(hunks[0]).Start+side(hunks[0]).Count <= number {
				hunks = hunks[1:]
			}
			if len(hunks) == 0 {
				return
			}
			if side(hunks[0]).Start <= number && !yield(Line{number, bytes.TrimRight(text, "\r\n")}) {
				return
			}
		}
	}
}

// Adds reports whether any of the new lines first to last, inclusive, is added.
func (f *File) Adds(first, last int) bool {
	return f.overlaps(first, last, func(h Hunk) Range { return h.New })
}

// Removes reports whether any of the old lines first to last, inclusive, is removed.
func (f *File) Removes(first, last int) bool {
	return f.overlaps(first, last, func(h Hunk) Range { return h.Old })
}

// overlaps searches by halves, since checks ask it for every node of a file.
func (f *File) overlaps(first, last int, side func(Hunk) Range) bool {
	for _, h := range f.Hunks[f.hunksBefore(first, side):] {
		if side(h).Count > 0 || side(h).Start > last {
			return side(h).Overlaps(first, last)
		}
	}
	return false
}

// hunksBefore counts the hunks that end before a line.
func (f *File) hunksBefore(line int, side func(Hunk) Range) int {
	return sort.Search(len(f.Hunks), func(i int) bool { return side(f.Hunks[i]).end() > line })
}

// NewLine is where an old line is, or would be, in the new version.
func (f *File) NewLine(old int) int {
	i := f.hunksBefore(old, func(h Hunk) Range { return h.Old })
	switch {
	case i < len(f.Hunks) && f.Hunks[i].Old.Overlaps(old, old):
		return f.Hunks[i].New.Start
	case i > 0:
		return old + f.Hunks[i-1].New.end() - f.Hunks[i-1].Old.end()
	}
	return old
}
