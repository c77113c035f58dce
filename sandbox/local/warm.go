package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

// warm returns the CacheDir that spec.Warm leaves in a machine of p, whose layers
// are those of the environment and the base that are named.
func (e *environment) warm(ctx context.Context, p plan, spec sandbox.Spec, installed, base *store.Entry) (*store.Entry, error) {
	b, parts := e.backend, []string{installed.ID, base.ID}
	for _, command := range spec.Warm {
		parts = append(parts, command.Script)
	}
	lineage := carry.Lineage{Store: b.store, Recipe: e.recipe, Environment: installed.ID}
	entry, err := b.store.Get(ctx, store.Warm, key(parts...), func(dir string) (time.Duration, error) {
		b.progress("warming the build caches")
		cache := folder(dir, sandbox.CacheDir)
		if err := b.mkdir(cache); err != nil {
			return 0, err
		}
		if err := b.inherit(ctx, cache, lineage, spec.Carry, carry.Date(installed.Made.Add(-time.Hour), base.Made.Add(-time.Hour))); err != nil {
			return 0, err
		}
		p.sources = map[string]string{sandbox.CacheDir: cache}
		if err := b.runAll(ctx, p, spec.Warm); err != nil {
			return 0, err
		}
		return 0, settleCache(cache)
	})
	if err == nil {
		lineage.Share(key(parts...), spec)
	}
	return entry, err
}

func (b *Backend) runAll(ctx context.Context, p plan, commands []sandbox.Command) error {
	box, err := b.start(ctx, p)
	if err != nil {
		return err
	}
	defer box.Close()
	for _, command := range commands {
		if _, err := box.Run(ctx, command); err != nil {
			return err
		}
	}
	return nil
}

// walk visits all below dir, each folder before its content. Unlike
// [fs.WalkDir], it takes names that are not UTF-8.
func walk(root *os.Root, dir string, visit func(name string, info fs.FileInfo) error) error {
	f, err := root.Open(dir)
	if err != nil {
		return err
	}
	infos, err := f.Readdir(-1)
	_ = f.Close()
	for i := 0; err == nil && i < len(infos); i++ {
		name := path.Join(dir, infos[i].Name())
		if err = visit(name, infos[i]); err == nil && infos[i].IsDir() {
			if err = walk(root, name, visit); errors.Is(err, fs.ErrPermission) {
				// What a command locked away is of no use to the next.
				err = nil
			}
		}
	}
	return err
}
