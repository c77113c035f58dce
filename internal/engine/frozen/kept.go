package frozen

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/internal/text/linediff"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// Mask stands for a credential in kept work.
const Mask = "[redacted]"

// kept is a change as whole files, which a masked patch cannot stand in for:
// it no longer applies where a line of its context held a credential.
type kept struct {
	Diff sandbox.Diff
	// Masked gives the old path, if any, of each file that had a credential.
	Masked map[string]string
	// Renamed lists the files whose name had one.
	Renamed []string
}

// Keep returns the change, with its credentials masked, for [Resume].
func (c *Change) Keep(ctx context.Context) ([]byte, error) {
	layout, err := c.Layout(ctx)
	if err != nil {
		return nil, err
	}
	k := kept{Diff: layout.Diff(c.Files), Masked: map[string]string{}}
	files := map[string]*verify.File{}
	for _, file := range c.Files {
		if file.New != nil {
			files[file.New.Path] = file
		}
	}
	masker := verify.NewMasker(c.Change)
	for i, written := range k.Diff.Write {
		file := files[written.Path]
		if file == nil {
			continue
		}
		name := written.Path
		if file.Old == nil || file.Old.Path != name {
			if masked := maskedName(name); masked != name {
				name = masked
				k.Diff.Write[i].Path, k.Renamed = name, append(k.Renamed, name)
			}
		}
		if data, masked := maskFile(file, written.Data, masker); masked {
			k.Diff.Write[i].Data, k.Masked[name] = data, ""
			if file.Old != nil {
				k.Masked[name] = file.Old.Path
			}
		}
	}
	var out bytes.Buffer
	err = gob.NewEncoder(&out).Encode(k)
	return out.Bytes(), err
}

// maskContent returns a file's bytes, or its masked text if that holds a credential.
func maskContent(version *verify.Version, data []byte) (_ []byte, masked bool) {
	text := string(data)
	if version.Unread == nil && len(version.Text) > 0 {
		text = string(version.Text)
	}
	if clean := secrets.Redact(text); clean != text {
		return []byte(clean), true
	}
	return data, false
}

// maskFile also masks, in the lines that the change adds, each copy of a credential that it has elsewhere.
func maskFile(file *verify.File, data []byte, masker *verify.Masker) (_ []byte, masked bool) {
	data, masked = maskContent(file.New, data)
	byValue := masker.Mask(string(file.New.Text))
	if byValue == string(file.New.Text) {
		return data, masked
	}
	if !masked {
		data = file.New.Text
	}
	lines, clean := strings.SplitAfter(string(data), "\n"), strings.SplitAfter(byValue, "\n")
	if len(file.Hunks) == 0 && file.Old == nil || len(lines) != len(clean) {
		return []byte(byValue), true
	}
	for _, h := range file.Hunks {
		copy(lines[h.New.Start-1:][:h.New.Count], clean[h.New.Start-1:])
	}
	return []byte(strings.Join(lines, "")), true
}

// A Start is where a worker begins.
type Start struct {
	Tree git.ID
	// Diff turns the base into Tree.
	Diff sandbox.Diff
	// Masked names the files in which a mask stands for a credential.
	Masked []string
}

// Resume lays kept work over the tree that it was made from.
func Resume(ctx context.Context, store *git.Store, base git.ID, data []byte) (Start, error) {
	var k kept
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&k); err != nil {
		return Start{}, fmt.Errorf("the kept work is damaged: %w", err)
	}
	start := Start{Diff: k.Diff, Masked: k.Renamed}
	var paths []string
	for _, file := range k.Diff.Write {
		paths = append(paths, file.Path)
	}
	lfs, err := store.LFSPaths(ctx, base, paths)
	if err != nil {
		return Start{}, err
	}
	var edits []git.Entry
	for _, file := range k.Diff.Remove {
		edits = append(edits, git.Entry{Path: file})
	}
	for i := range start.Diff.Write {
		file := &start.Diff.Write[i]
		if oldPath, masked := k.Masked[file.Path]; masked {
			old, _ := store.FS(base).ReadFile(oldPath) // without it, the masks stay
			file.Data, masked = unmask(old, file.Data)
			if masked && !slices.Contains(k.Renamed, file.Path) {
				start.Masked = append(start.Masked, file.Path)
			}
		}
		entry, err := write(store, *file, lfs[file.Path])
		if err != nil {
			return Start{}, err
		}
		edits = append(edits, entry)
	}
	start.Tree, err = store.Edit(base, edits)
	return start, err
}

// unmask gives a file back the lines that it shares with the base, so that only
// the credentials that the work added stay masked. It reports whether any do.
func unmask(old, masked []byte) ([]byte, bool) {
	oldLines, newLines := slices.Collect(bytes.Lines(old)), slices.Collect(bytes.Lines(masked))
	var lines [][]byte
	done, remains := 0, false
	for _, h := range linediff.Hunks([]byte(secrets.Redact(string(old))), masked) {
		added := newLines[h.New.Start-1:][:h.New.Count]
		remains = remains || strings.Contains(string(bytes.Join(added, nil)), Mask)
		lines = append(append(lines, oldLines[done:h.Old.Start-1]...), added...)
		done = h.Old.Start - 1 + h.Old.Count
	}
	return bytes.Join(append(lines, oldLines[done:]...), nil), remains
}

// ResumeAt starts from a tree that the repository has.
func ResumeAt(ctx context.Context, store *git.Store, base, tree git.ID) (Start, error) {
	change, err := Between(ctx, store, base, tree)
	if err != nil {
		return Start{}, err
	}
	return change.AsStart(ctx)
}

// AsStart is where the next worker takes the change up.
func (c *Change) AsStart(ctx context.Context) (Start, error) {
	layout, err := c.Layout(ctx)
	return Start{Tree: c.Tree, Diff: layout.Diff(c.Files)}, err
}
