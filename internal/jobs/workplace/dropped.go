package workplace

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// A listedBox remembers the written files of its last listing.
type listedBox struct {
	sandbox.Sandbox
	written []sandbox.Entry
}

func (b *listedBox) Changes(ctx context.Context) (sandbox.Changes, error) {
	changes, err := b.Sandbox.Changes(ctx)
	b.written = slices.Clone(changes.Written)
	return changes, err
}

// noteDropped adds what the worker wrote and the saved work lacks. A folder that is dropped whole is named once.
func (w *Workplace) noteDropped(written []sandbox.Entry, saved *frozen.Change) {
	for _, file := range written {
		if w.bySetup[file.Path] || inCache(file.Path) {
			continue
		}
		names := strings.Split(file.Path, "/")
		for i := range names {
			name := path.Join(names[:i+1]...)
			if i < len(names)-1 {
				name += "/"
			}
			if w.dropped[name] {
				break
			}
			if _, err := fs.Lstat(saved.New, path.Clean(name)); err != nil {
				w.dropped[name] = true
				break
			}
		}
	}
}

func inCache(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return project.IsToolOutput(folder) || strings.HasPrefix(folder, ".") && strings.Contains(folder, "cache")
	})
}

// Dropped names what ignore rules kept out of both the commit and the patch, in any round.
func (w *Workplace) Dropped() []verify.Finding {
	const most = 30
	names := slices.Sorted(maps.Keys(w.dropped))
	if len(names) == 0 {
		return nil
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(w.dropped)-most))
	}
	return []verify.Finding{{
		Kind: verify.KindUnchecked, Level: verify.Info, Identity: "dropped",
		Message: "the worker left these, which are ignored and were not kept: " + strings.Join(names, ", "),
	}}
}
