package frozen

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

const (
	// journalSlice is how long one update reads files before it looks for newer edits again.
	journalSlice = 400 * time.Millisecond
	// A batch is what one read of the sandbox takes.
	batchFiles, batchBytes = 1000, 8 << 20
)

// A Journal saves a worker's files while they change. An update writes only what is new since the
// last one, the newest first, so its delay does not grow with the work.
type Journal struct {
	// Dir holds the numbered pages. A later page's note on a path replaces an earlier one's.
	Dir         string
	Store       *git.Store
	Base, Start git.ID
	Files       WorkFiles
	Leftovers   Leftovers

	// seen has each file as it was when it was last read, and pageOf the page of each note that still counts.
	seen   map[string]sandbox.Entry
	pageOf map[noteKey]int
	live   map[int]int
	pages  int
	// wanted is false for a cache or build output.
	wanted map[string]bool
	// removed has the paths that are noted as such.
	removed map[string]bool
}

type page struct {
	Base  git.ID
	Notes []note
}

// A noteKey has two parts, since a file may take the place of a removed folder.
type noteKey struct {
	Path    string
	Removal bool
}

type note struct {
	Key noteKey
	// Undone withdraws the earlier note.
	Undone bool
	Mode   fs.FileMode
	Data   []byte
	Masked bool
}

// Update saves the newest edits. It reports whether older ones are still waiting.
func (j *Journal) Update(ctx context.Context) (behind bool, err error) {
	if j.seen == nil {
		j.seen, j.pageOf, j.live = map[string]sandbox.Entry{}, map[noteKey]int{}, map[int]int{}
		j.wanted, j.removed = map[string]bool{}, map[string]bool{}
	}
	began := time.Now()
	changes, err := j.Files.Changes(ctx)
	if err != nil {
		return false, err
	}
	// Where listing is slow, it must not crowd the reading out.
	deadline := time.Now().Add(max(journalSlice, time.Since(began)))
	waiting, notes := j.compare(changes)
	slices.SortStableFunc(waiting, func(a, b sandbox.Entry) int { return b.Modified.Compare(a.Modified) })
	// Without dates, a part of the files would be the same part each time.
	for len(waiting) > 0 && err == nil && (time.Now().Before(deadline) || waiting[0].Modified.IsZero()) {
		var read []note
		read, waiting, err = j.readBatch(ctx, waiting)
		notes = append(notes, read...)
	}
	return len(waiting) > 0 && err == nil, errors.Join(err, j.write(notes))
}

// compare returns the files to read, and notes on all else that changed.
func (j *Journal) compare(changes sandbox.Changes) (waiting []sandbox.Entry, notes []note) {
	written, removed := make(map[string]bool, len(changes.Written)), map[string]bool{}
	for _, now := range changes.Written {
		written[now.Path] = true
		before := j.seen[now.Path]
		if now.Modified.IsZero() || !now.Modified.Equal(before.Modified) || now.Size != before.Size || now.Mode != before.Mode {
			waiting = append(waiting, now)
		}
	}
	for file := range j.seen {
		if !written[file] {
			delete(j.seen, file)
			notes = append(notes, note{Key: noteKey{Path: maskedName(file)}, Undone: true})
		}
	}
	for _, file := range changes.Removed {
		removed[file] = true
		if !j.removed[file] && !j.Leftovers.removedAlready(file) {
			notes = append(notes, note{Key: noteKey{file, true}})
		}
	}
	for file := range j.removed {
		if !removed[file] {
			notes = append(notes, note{Key: noteKey{file, true}, Undone: true})
		}
	}
	j.removed = removed
	return waiting, notes
}

func (j *Journal) readBatch(ctx context.Context, waiting []sandbox.Entry) (notes []note, rest []sandbox.Entry, err error) {
	batch := waiting[:min(len(waiting), batchFiles)]
	if err := j.sortOut(ctx, pathsOf(batch)); err != nil {
		return nil, waiting, err
	}
	var paths []string
	entries, size, taken := map[string]sandbox.Entry{}, int64(0), 0
	for ; taken < len(batch) && size < batchBytes; taken++ {
		if entry := batch[taken]; j.wanted[entry.Path] {
			paths, entries[entry.Path], size = append(paths, entry.Path), entry, size+entry.Size
		} else {
			j.seen[entry.Path] = entry
		}
	}
	// A file that changes while it is read fails the rest of the call, and waits for the next update.
	for len(paths) > 0 && ctx.Err() == nil {
		unread := j.Files.Read(ctx, paths, func(file sandbox.File) error {
			data, masked := maskContent(verify.NewVersion(file.Path, file.Mode, file.Data), file.Data)
			key := noteKey{Path: maskedName(file.Path)}
			notes = append(notes, note{key, j.Leftovers.wrote(file), file.Mode, bytes.Clone(data), masked || key.Path != file.Path})
			j.seen[file.Path], paths = entries[file.Path], paths[slices.Index(paths, file.Path)+1:]
			return nil
		})
		if unread == nil || len(paths) == 0 {
			break
		}
		paths = paths[1:]
	}
	return notes, waiting[taken:], ctx.Err()
}

// sortOut decides which of the new paths are worth saving.
func (j *Journal) sortOut(ctx context.Context, paths []string) error {
	paths = slices.DeleteFunc(paths, func(file string) bool {
		_, known := j.wanted[file]
		return known
	})
	ignored, err := j.Store.Ignored(ctx, j.Start, paths)
	if err != nil {
		return err
	}
	sources := newSourceFilter(j.Store.FS(j.Start))
	for _, file := range paths {
		entry, storable, err := storable(j.Store, j.Start, file)
		if err != nil {
			return err
		}
		j.wanted[file] = storable && (!ignored[file] || entry.Mode != 0 || sources.maybeSource(file))
	}
	return nil
}

// write adds a page, and deletes those of which no note counts any more.
func (j *Journal) write(notes []note) error {
	notes = slices.DeleteFunc(notes, func(n note) bool { return n.Undone && j.pageOf[n.Key] == 0 })
	if len(notes) == 0 {
		return nil
	}
	j.pages++
	var data bytes.Buffer
	err := errors.Join(gob.NewEncoder(&data).Encode(page{j.Base, notes}), os.MkdirAll(j.Dir, 0o700))
	if err == nil {
		err = atomicfile.Write(j.pagePath(j.pages), data.Bytes(), 0o600)
	}
	if err != nil {
		// The next update tries them all again.
		for file := range j.seen {
			j.seen[file] = sandbox.Entry{}
		}
		for file := range j.removed {
			j.removed[file] = false
		}
		return err
	}
	j.live[j.pages] = len(notes)
	for _, n := range notes {
		old := j.pageOf[n.Key]
		j.pageOf[n.Key] = j.pages
		j.live[old]--
		if j.live[old] == 0 {
			err = errors.Join(err, os.Remove(j.pagePath(old)))
		}
	}
	return err
}

const pageSuffix = ".page"

func (j *Journal) pagePath(number int) string {
	return filepath.Join(j.Dir, fmt.Sprintf("%09d%s", number, pageSuffix))
}

// maskedName keeps two masked names apart by a checksum.
func maskedName(name string) string {
	masked := secrets.Redact(name)
	if masked == name {
		return name
	}
	return strings.ReplaceAll(masked, Mask, fmt.Sprintf("%s%04x", Mask, crc32.ChecksumIEEE([]byte(name))>>16))
}

// A Replay is what a journal holds.
type Replay struct {
	// Base is the commit that the work started from.
	Base  git.ID
	notes map[noteKey]note
}

// ReadJournal returns nil where dir has no page. Its writer may still be at work.
func ReadJournal(dir string) (*Replay, error) {
	entries, err := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return path.Ext(entry.Name()) != pageSuffix })
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return nil, nil
	}
	replay := &Replay{notes: map[noteKey]note{}}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			return ReadJournal(dir) // a newer page has replaced it
		} else if err != nil {
			return nil, err
		}
		var p page
		if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&p); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", filepath.Join(dir, entry.Name()), err)
		}
		replay.Base = p.Base
		for _, n := range p.Notes {
			replay.notes[n.Key] = n
		}
	}
	maps.DeleteFunc(replay.notes, func(_ noteKey, n note) bool { return n.Undone })
	return replay, err
}

// Over lays the journal over the start from which it was written.
func (r *Replay) Over(ctx context.Context, store *git.Store, start Start) (*Worked, []string, error) {
	masked := slices.Clone(start.Masked)
	for key, n := range r.notes {
		if n.Masked {
			old, _ := store.FS(start.Tree).ReadFile(key.Path) // without it, the masks stay
			n.Data, n.Masked = unmask(old, n.Data)
			r.notes[key] = n
			if n.Masked || strings.Contains(key.Path, Mask) {
				masked = append(masked, key.Path)
			}
		}
	}
	slices.Sort(masked)
	worked, err := Work(ctx, store, r.Base, start.Tree, r, Leftovers{})
	return worked, slices.Compact(masked), err
}

// Changes implements [WorkFiles].
func (r *Replay) Changes(context.Context) (changes sandbox.Changes, _ error) {
	for key, n := range r.notes {
		if key.Removal {
			changes.Removed = append(changes.Removed, key.Path)
		} else {
			changes.Written = append(changes.Written, sandbox.Entry{Path: key.Path, Mode: n.Mode, Size: int64(len(n.Data))})
		}
	}
	return changes, nil
}

// Read implements [WorkFiles].
func (r *Replay) Read(_ context.Context, paths []string, visit func(sandbox.File) error) error {
	for _, file := range paths {
		n := r.notes[noteKey{Path: file}]
		if err := visit(sandbox.File{Path: file, Mode: n.Mode, Data: n.Data}); err != nil {
			return err
		}
	}
	return nil
}
