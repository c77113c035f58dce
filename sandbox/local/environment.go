package local

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
)

type environment struct {
	backend *Backend
	recipe  sandbox.Recipe
	// key names the cache entry.
	key   string
	build sandbox.Build
}

func (e *environment) Build() sandbox.Build { return e.build }

func (e *environment) Start(ctx context.Context, spec sandbox.Spec) (_ sandbox.Sandbox, err error) {
	if err := sandbox.CheckHosts(spec.Hosts); err != nil {
		return nil, err
	}
	var held []*store.Entry
	defer func() {
		if err != nil {
			release(held)
		}
	}()
	installed := e.backend.store.Open(store.Environments, e.key)
	if installed == nil {
		// It was pruned or damaged since Prepare.
		if installed, err = e.install(ctx, nil); err != nil {
			return nil, err
		}
	}
	held = append(held, installed)
	made, err := readOutcome(installed)
	if err != nil {
		return nil, err
	}
	tools := toolchains{}
	err = e.backend.hold(ctx, tools, slices.Concat(made.Fetched, e.recipe.Servers)...)
	held = slices.AppendSeq(held, maps.Values(tools))
	if err != nil {
		return nil, err
	}
	base, err := e.backend.layOut(ctx, spec.Base)
	if err != nil {
		return nil, err
	}
	held = append(held, base)
	p := plan{
		layers: map[string][]string{
			sandbox.WorkDir: {folder(base.Dir, sandbox.WorkDir), folder(installed.Dir, sandbox.WorkDir)},
			sandbox.DepsDir: {folder(installed.Dir, sandbox.DepsDir)},
		},
		shown:  tools.shown(),
		origin: installed.ID,
		limits: spec.Limits,
		env:    e.backend.variables(e.recipe, made.Fetched, spec.Env),
	}
	dated, err := os.Stat(filepath.Join(base.Dir, dateFile))
	if err != nil {
		return nil, err
	}
	newest := dated.ModTime()
	if len(spec.Warm) > 0 && e.backend.driver.isolates {
		warm, err := e.warm(ctx, p, spec, installed, base)
		if err != nil {
			return nil, err
		}
		held = append(held, warm)
		p.layers[sandbox.CacheDir], newest = []string{folder(warm.Dir, sandbox.CacheDir)}, warm.Made
	}
	if len(spec.Diff.Write) > 0 {
		p.date = laterSecond(newest)
	}
	p.env["PATH"] = conda.Fetched(e.recipe.Servers).After(p.env["PATH"])
	p.diff, p.hosts = spec.Laid(dated.ModTime(), p.date), spec.Hosts
	box, err := e.backend.start(ctx, p)
	if err != nil {
		return nil, err
	}
	box.held = held
	return box.withNetwork(), nil
}

// laterSecond returns the present, once that is in a later second than t:
// Python compares whole seconds, and make objects to dates in the future.
func laterSecond(t time.Time) time.Time {
	next := t.Truncate(time.Second).Add(time.Second)
	wait := time.Until(next)
	if wait > time.Second {
		// The clock was set back.
		return next
	}
	time.Sleep(wait)
	return time.Now()
}

// baseAge is how old a tree's files are when new, so that a diff need not wait to be later.
const baseAge = 3 * time.Second

// dateFile lies beside a cached tree, and has the date of its files.
const dateFile = "date"

// layOut returns the cached files of a snapshot. A nil one is empty.
func (b *Backend) layOut(ctx context.Context, base sandbox.Snapshot) (*store.Entry, error) {
	var id string
	if base != nil {
		id = base.ID()
	}
	return b.store.Get(ctx, store.Trees, key(id), func(dir string) (time.Duration, error) {
		work, date := folder(dir, sandbox.WorkDir), time.Now().Add(-baseAge)
		err := errors.Join(b.mkdir(work), tree.Apply(dir, sandbox.Diff{Write: []sandbox.File{{Path: dateFile, Mode: 0o644}}}, date, nil))
		if err != nil || base == nil {
			return 0, err
		}
		if err := tree.LayOut(ctx, work, base, date, b.driver.owner()); err != nil {
			return 0, fmt.Errorf("laying out the tree: %w", err)
		}
		return 0, nil
	})
}

// folder returns where a cache entry keeps one of the fixed folders.
func folder(entry, fixed string) string { return filepath.Join(entry, folders[fixed]) }

// layoutVersion goes up when cached entries of an older build would not do.
const layoutVersion = "3"

func key(parts ...string) string {
	data, _ := json.Marshal(append(parts, layoutVersion)) // strings always encode
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
