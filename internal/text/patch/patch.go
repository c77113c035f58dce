// Package patch reads a unified diff, and applies it or rebuilds what it shows of each file.
package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/sourcegraph/go-diff/diff"
)

// A File is one file's part of a patch.
type File struct {
	// OldPath is "" for a new file, and NewPath for a deleted one.
	OldPath, NewPath string
	// Mode is 0 where the patch gives none.
	Mode fs.FileMode
	// Copied is true where the old file stays. Opaque is true where the patch does not show the content: a binary file or a submodule.
	Copied, Opaque bool
	// Preamble is what stands before the file's hunks, such as a commit's message.
	Preamble string

	hunks []*diff.Hunk
}

var modes = map[string]fs.FileMode{"100644": 0o644, "100755": 0o755, "120000": fs.ModeSymlink}

// Parse reads the output of git diff, git format-patch or diff -u.
func Parse(text []byte) ([]File, error) {
	// A patch that was saved on Windows has a carriage return on every line, its headers too.
	keepCR := bytes.Count(text, []byte("\r\n")) < bytes.Count(text, []byte("\n"))
	parsed, err := diff.ParseMultiFileDiffOptions(text, diff.ParseOptions{KeepCR: keepCR})
	if err != nil {
		return nil, fmt.Errorf("this is no unified diff: %w", err)
	}
	var files []File
	for _, d := range parsed {
		f, err := newFile(d)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	if len(files) == 0 && len(bytes.TrimSpace(text)) > 0 {
		return nil, errors.New("this is no unified diff: it names no file")
	}
	return files, nil
}

func newFile(d *diff.FileDiff) (File, error) {
	f := File{hunks: d.Hunks, Preamble: strings.Join(d.Extended, "\n")}
	f.OldPath, f.NewPath = paths(d.OrigName, d.NewName)
	moved := false
	for _, line := range d.Extended {
		_, mode, _ := strings.Cut(strings.TrimSpace(line), " mode ")
		switch {
		case strings.HasPrefix(line, "new "):
			f.Mode, f.Opaque = modes[mode], f.Opaque || mode == "160000"
		case strings.HasPrefix(line, "copy from "), strings.HasPrefix(line, "rename from "):
			moved, f.Copied = true, line[0] == 'c'
		case strings.HasPrefix(line, "Binary files "), strings.HasPrefix(line, "GIT binary patch"), strings.HasSuffix(line, " 160000"):
			f.Opaque = true
		}
	}
	// diff -u file.orig file compares two versions of one file.
	if !moved && f.OldPath != "" && f.NewPath != "" {
		f.OldPath = f.NewPath
	}
	name := cmp.Or(f.NewPath, f.OldPath)
	if name == "" || !fs.ValidPath(name) || !fs.ValidPath(cmp.Or(f.OldPath, name)) || slices.Contains(strings.Split(name, "/"), ".git") {
		return f, fmt.Errorf("the patch names %q, which is no path inside a repository", cmp.Or(d.NewName, d.OrigName))
	}
	for _, h := range f.hunks {
		if before, after := sides(h); len(before) != int(h.OrigLines) || len(after) != int(h.NewLines) {
			return f, fmt.Errorf("%s: the hunk at line %d has other lines than its header says, so the patch is cut short or was edited",
				name, h.OrigStartLine)
		}
	}
	return f, nil
}

// paths drops the first folder where that only tells the sides apart, as git's a/ and b/ do.
func paths(before, after string) (string, string) {
	const none = "/dev/null"
	first, oldRest, _ := strings.Cut(before, "/")
	second, newRest, _ := strings.Cut(after, "/")
	prefixed := oldRest == newRest && first != second && oldRest != "" || (first == "a" || before == none) && (second == "b" || after == none)
	clean := func(name, rest string) string {
		switch {
		case name == none || name == "":
			return ""
		case prefixed:
			return path.Clean(rest)
		}
		return path.Clean(name)
	}
	return clean(before, oldRest), clean(after, newRest)
}

// sides gives the lines of a hunk as they were and as they become.
func sides(h *diff.Hunk) (before, after []string) {
	offset := 0
	for line := range strings.Lines(string(h.Body)) {
		offset += len(line)
		// What follows a whole hunk is a mail's signature.
		if len(before) == int(h.OrigLines) && len(after) == int(h.NewLines) && line == "-- \n" {
			break
		}
		switch text := cmp.Or(line[1:], "\n"); line[0] {
		case '+':
			after = append(after, line[1:])
		case '-':
			if offset == int(h.OrigNoNewlineAt) {
				text = strings.TrimSuffix(text, "\n")
			}
			before = append(before, text)
		default:
			before, after = append(before, text), append(after, text)
		}
	}
	return before, after
}

// ErrDoesNotApply means that a file is not as a patch expects it.
var ErrDoesNotApply = errors.New("the patch does not apply")

// Apply returns the file's new content. A hunk may have moved, but its lines have to be there, whatever their ends.
func (f File) Apply(old []byte) ([]byte, error) {
	lines := slices.Collect(strings.Lines(string(old)))
	same := func(a, b string) bool { return strings.TrimRight(a, "\r\n") == strings.TrimRight(b, "\r\n") }
	var result []string
	done := 0
	for _, h := range f.hunks {
		before, after := sides(h)
		at := nearest(start(h.OrigStartLine, h.OrigLines), done, len(lines)-len(before), func(i int) bool {
			return slices.EqualFunc(lines[i:i+len(before)], before, same)
		})
		if at < 0 {
			return nil, fmt.Errorf("%w to %s at line %d", ErrDoesNotApply, f.OldPath, h.OrigStartLine)
		}
		result, done = append(append(result, lines[done:at]...), after...), at+len(before)
	}
	return []byte(strings.Join(append(result, lines[done:]...), "")), nil
}

// start is the index of a range's first line. An empty range names the line before it.
func start(line, count int32) int {
	if count == 0 {
		return int(line)
	}
	return int(line) - 1
}

// nearest finds the index from low to high that fits and is closest to want, or -1.
func nearest(want, low, high int, fits func(int) bool) int {
	want = min(want, high)
	for distance := 0; want-distance >= low || want+distance <= high; distance++ {
		for _, i := range []int{want - distance, want + distance} {
			if i >= low && i <= high && fits(i) {
				return i
			}
		}
	}
	return -1
}

// maxLine bounds the empty lines that stand in for what a patch leaves out.
const maxLine = 2_000_000

// Shown gives both versions as far as the patch shows them, with empty lines for the rest, so that
// each line keeps its number. whole is true where nothing can be missing.
func (f File) Shown() (before, after []byte, whole bool) {
	const usualContext = 3
	var oldText, newText strings.Builder
	done := 0
	for _, h := range f.hunks {
		was, is := sides(h)
		gap := strings.Repeat("\n", max(min(start(h.OrigStartLine, h.OrigLines), maxLine)-done, 0))
		oldText.WriteString(gap + strings.Join(was, ""))
		newText.WriteString(gap + strings.Join(is, ""))
		done += len(gap) + len(was)
	}
	whole = f.OldPath == "" || f.NewPath == ""
	if len(f.hunks) == 1 && f.hunks[0].OrigStartLine <= 1 {
		// Less context than usual after the last edit means that the file ends there.
		body := slices.Collect(bytes.Lines(f.hunks[0].Body))
		isContext := func(line []byte) bool { return line[0] == ' ' }
		slices.Reverse(body)
		trailing := slices.IndexFunc(body, func(line []byte) bool { return !isContext(line) })
		whole = whole || trailing < usualContext && slices.ContainsFunc(body, isContext)
	}
	return []byte(oldText.String()), []byte(newText.String()), whole
}
