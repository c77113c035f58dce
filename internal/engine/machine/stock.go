package machine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
)

// Prune removes what crashed runs left, and the caches and images that were not used for olderThan.
func (m *Machine) Prune(ctx context.Context, olderThan time.Duration) error {
	faults := []error{m.local.Prune(ctx, olderThan)}
	if engine, err := m.Engine(ctx); err == nil {
		_, err = engine.Prune(ctx, olderThan)
		faults = append(faults, err, engine.Close())
	} else if m.options.Choice == Container || !errors.Is(err, sandbox.ErrUnavailable) {
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

// Export has read see all that an engine keeps for nomArmy, and of the further images.
func (m *Machine) Export(ctx context.Context, images []string, read func(io.Reader) error) error {
	required := len(images) > 0 || m.options.Choice == Container
	if !required && (m.options.Backend != nil || m.options.Choice == Local) {
		return nil
	}
	engine, err := m.Engine(ctx)
	if errors.Is(err, sandbox.ErrUnavailable) && !required {
		// An engine that is down may still hold images. Their records lie in the cache.
		if records, _ := fs.Glob(os.DirFS(m.options.CacheDir), "engine-*/*.json"); len(records) == 0 {
			return nil
		}
	}
	if err != nil {
		return err
	}
	defer engine.Close()
	m.options.Progress("searching the images")
	return engine.Export(ctx, images, read)
}
