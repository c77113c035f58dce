package jobstore

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
)

// A stamp tells one version of a record from another.
type stamp struct{ Size, Modified int64 }

type indexed[S any] struct {
	ID      string
	Stamp   stamp
	Summary S
}

// A record this young could be replaced again without a new stamp.
const settling = 2 * time.Second

// Summaries returns a summary of each record, newest first, and the faults of
// those that cannot be read. A summary that summarize calls final is kept in
// the file index until its record changes. That file is only a cache.
func Summaries[R, S any](s Store[R], index string, summarize func(id string) (summary S, final bool, err error)) ([]S, error) {
	ids, err := s.IDs()
	if err != nil {
		return nil, err
	}
	index = filepath.Join(s.Dir, index)
	known := readIndex[S](index)
	found, faults := make([]indexed[S], len(ids)), make([]error, len(ids))
	look := func(i int) error {
		info, err := os.Stat(s.Path(ids[i], recordFile))
		if err != nil {
			return err
		}
		now := stamp{info.Size(), info.ModTime().UnixNano()}
		found[i] = known[ids[i]]
		if found[i].Stamp == now {
			return nil
		}
		summary, final, err := summarize(ids[i])
		found[i] = indexed[S]{ID: ids[i], Summary: summary}
		if final && time.Since(info.ModTime()) > settling {
			found[i].Stamp = now
		}
		return err
	}
	var group errgroup.Group
	for first, stride := 0, runtime.GOMAXPROCS(0); first < stride; first++ {
		group.Go(func() error {
			for i := first; i < len(ids); i += stride {
				faults[i] = look(i)
			}
			return nil
		})
	}
	_ = group.Wait()

	summaries, keep, learned := make([]S, 0, len(ids)), make([]indexed[S], 0, len(ids)), false
	for i, entry := range found {
		if errors.Is(faults[i], fs.ErrNotExist) {
			faults[i] = nil
		} else if faults[i] == nil {
			summaries = append(summaries, entry.Summary)
			if entry.Stamp != (stamp{}) {
				keep, learned = append(keep, entry), learned || known[entry.ID].Stamp != entry.Stamp
			}
		}
	}
	if learned || len(keep) != len(known) {
		writeIndex(index, keep)
	}
	return summaries, errors.Join(faults...)
}

func readIndex[S any](file string) map[string]indexed[S] {
	var entries []indexed[S]
	if data, err := os.ReadFile(file); err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&entries) != nil {
		return nil
	}
	known := make(map[string]indexed[S], len(entries))
	for _, entry := range entries {
		known[entry.ID] = entry
	}
	return known
}

// writeIndex may fail, as in a read-only folder: the next list is then only slower.
func writeIndex[S any](file string, entries []indexed[S]) {
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(entries) == nil {
		_ = atomicfile.Write(file, data.Bytes(), 0o600)
	}
}
