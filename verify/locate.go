package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
)

// A Side is one version of a changed file.
type Side string

// The sides.
const (
	OldSide Side = "old"
	NewSide Side = "new"
)

// An Anchor is an added or a removed line, where any forge lets a comment stand.
type Anchor struct {
	Side Side `json:"side"`
	Line int  `json:"line"`
}

// A ChangedFile is one file of a change, as a report lists it.
type ChangedFile struct {
	Path string `json:"path"`
	// OldPath is set for a renamed file.
	OldPath string `json:"oldPath,omitempty"`
	Status  Status `json:"status"`
	Role    Role   `json:"role"`
	// Added and Removed count lines.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Diff holds the changed lines with their context, once [Report.AddDiff] was called.
	Diff []DiffLine `json:"-"`
}

// A DiffLine is one line of a file's diff, without credentials. It has a number on each side that holds it.
type DiffLine struct {
	Old, New int
	Text     string
}

// Limits on what a report quotes.
const (
	// MaxListedFiles is how many changed files a report lists.
	MaxListedFiles = 10_000
	excerptLines   = 6
	quotedWidth    = 400
	contextLines   = 3
	maxFileDiff    = 3000
)

// Locate lists the changed files, and gives each finding its side, its excerpt and its anchor.
func (r *Report) Locate(change *Change) {
	masker, files := NewMasker(change), map[string]*File{}
	for _, f := range change.Files {
		if f.Status == Renamed {
			files[f.Old.Path] = cmp.Or(files[f.Old.Path], f)
		}
		files[f.Path] = f
	}
	if r.Changes == nil {
		for _, f := range change.Files[:min(len(change.Files), MaxListedFiles)] {
			r.Changes = append(r.Changes, f.summary())
		}
	}
	for i := range r.Findings {
		if finding := &r.Findings[i]; finding.Side == "" && files[finding.Path] != nil {
			finding.locate(files[finding.Path], masker)
		}
	}
}

func (f *File) summary() ChangedFile {
	listed := ChangedFile{Path: redactName(f.Path), Status: f.Status, Role: f.Role}
	if f.Status == Renamed {
		listed.OldPath = redactName(f.Old.Path)
	}
	for _, h := range f.Hunks {
		listed.Added, listed.Removed = listed.Added+h.New.Count, listed.Removed+h.Old.Count
	}
	return listed
}

func (f *Finding) locate(file *File, masker *Masker) {
	version := file.New
	f.Side, f.EndLine = NewSide, max(f.EndLine, f.Line)
	if file.New == nil || file.Path != f.Path {
		f.Side, version = OldSide, file.Old
	}
	f.Anchor = file.anchor(*f)
	// The line of a credential may hold another that no rule knows.
	if f.Kind != KindSecret {
		f.Excerpt = version.quote(f.Line, f.EndLine, masker)
		f.OldExcerpt = file.Old.quote(f.OldLine, max(f.OldLine, f.OldEndLine), masker)
	}
}

// anchor is the changed line that is nearest to a finding.
func (f *File) anchor(finding Finding) (nearest Anchor) {
	if finding.OldLine > 0 && f.Removes(finding.OldLine, finding.OldLine) && !f.Adds(finding.Line, finding.EndLine) {
		return Anchor{OldSide, finding.OldLine}
	}
	least := -1
	for _, h := range f.Hunks {
		own, at := h.New, Anchor{NewSide, min(max(finding.Line, h.New.Start), h.New.end()-1)}
		if finding.Side == OldSide && h.Old.Count > 0 {
			own, at = h.Old, Anchor{OldSide, min(max(finding.Line, h.Old.Start), h.Old.end()-1)}
		} else if h.New.Count == 0 {
			at = Anchor{OldSide, h.Old.Start}
		}
		if distance := max(own.Start-finding.EndLine, finding.Line-max(own.end()-1, own.Start), 0); least < 0 || distance < least {
			nearest, least = at, distance
		}
	}
	return nearest
}

// quote gives the first of some lines, without credentials.
func (v *Version) quote(first, last int, masker *Masker) string {
	if first == 0 || v == nil || v.Binary() {
		return ""
	}
	return strings.Join(v.maskedLines(first, min(last, first+excerptLines-1), masker), "\n")
}

// maskedLines masks before it cuts, since half a credential might not be recognised.
func (v *Version) maskedLines(first, last int, masker *Masker) (lines []string) {
	const longestMasked = 16 << 10
	var text []byte
	number := 0
	for line := range bytes.Lines(v.text()) {
		number++
		if number > last {
			break
		} else if number >= first {
			text = append(append(text, bytes.TrimRight(line[:min(len(line), longestMasked)], "\r\n")...), '\n')
		}
	}
	for line := range strings.Lines(masker.Mask(string(text))) {
		lines = append(lines, strings.ToValidUTF8(fmt.Sprintf("%.*s", quotedWidth, strings.TrimSuffix(line, "\n")), "\uFFFD"))
	}
	return lines
}

// AddDiff gives each listed file its changed lines, for a page that shows them. A file keeps its first 3,000.
func (r *Report) AddDiff(change *Change) {
	r.Locate(change)
	masker := NewMasker(change)
	for i := range r.Changes {
		if f := change.Files[i]; len(f.Hunks) > 0 && (f.Old == nil || !f.Old.Binary()) && (f.New == nil || !f.New.Binary()) {
			r.Changes[i].Diff = f.diff(masker)
		}
	}
}

func (f *File) diff(masker *Masker) (lines []DiffLine) {
	last := f.Hunks[len(f.Hunks)-1]
	before, after := f.Old.maskedLines(1, last.Old.end(), masker), f.New.maskedLines(1, last.New.end()+contextLines, masker)
	done := 0
	context := func(from, to, shift int) {
		for n := max(from, done+1); n < min(to, len(after)+1); n++ {
			lines, done = append(lines, DiffLine{n + shift, n, after[n-1]}), n
		}
	}
	for i, h := range f.Hunks {
		context(h.New.Start-contextLines, h.New.Start, h.Old.Start-h.New.Start)
		for n := h.Old.Start; n < min(h.Old.end(), len(before)+1); n++ {
			lines = append(lines, DiffLine{Old: n, Text: before[n-1]})
		}
		for n := h.New.Start; n < min(h.New.end(), len(after)+1); n++ {
			lines, done = append(lines, DiffLine{New: n, Text: after[n-1]}), n
		}
		end := h.New.end() + contextLines
		if i+1 < len(f.Hunks) {
			end = min(end, f.Hunks[i+1].New.Start)
		}
		context(h.New.end(), end, h.Old.end()-h.New.end())
		if len(lines) >= maxFileDiff {
			return lines[:maxFileDiff]
		}
	}
	return lines
}
