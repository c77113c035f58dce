package frozen

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/nomarmy/nomarmy/sandbox"
)

// Leftovers is what set-up did in a sandbox before its worker started. As far
// as the worker leaves it alone, it is no part of the worker's change.
type Leftovers struct {
	written map[string]digest
	removed []string
}

type digest struct {
	sandbox.Entry
	sum [sha256.Size]byte
}

func digestOf(file sandbox.File) digest {
	return digest{sandbox.Entry{Path: file.Path, Mode: file.Mode, Size: int64(len(file.Data))}, sha256.Sum256(file.Data)}
}

// Note records what has been done in a sandbox so far.
func Note(ctx context.Context, box sandbox.Sandbox) (Leftovers, error) {
	changes, err := box.Changes(ctx)
	if err != nil {
		return Leftovers{}, err
	}
	leftovers := Leftovers{written: map[string]digest{}, removed: changes.Removed}
	return leftovers, box.Read(ctx, pathsOf(changes.Written), func(file sandbox.File) error {
		leftovers.written[file.Path] = digestOf(file)
		return nil
	})
}

func (l Leftovers) wrote(file sandbox.File) bool {
	before, ok := l.written[file.Path]
	return ok && before == digestOf(file)
}

func (l Leftovers) removedAlready(path string) bool { return slices.Contains(l.removed, path) }
