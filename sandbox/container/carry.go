package container

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

// packCarried prints an archive of those of the named folders that exist.
const packCarried = `cd ` + sandbox.CacheDir + `
for name; do shift; if [ -d "./$name" ]; then set -- "$@" "./$name"; fi; done
if [ $# -gt 0 ]; then tar -cf - "$@"; else tar -cf - -T /dev/null; fi`

// inherit copies the named folders of CacheDir from the best earlier warm-up that is left.
func (e *environment) inherit(ctx context.Context, into *machine, lineage carry.Lineage, folders []string) error {
	if len(folders) == 0 {
		return nil
	}
	for _, key := range lineage.Seeds() {
		earlier, found := e.backend.find(ctx, key)
		if !found || earlier.Bytes > carry.MaxBytes {
			continue
		}
		earlier.Mounts = nil
		source, err := e.backend.boot(ctx, earlier, grant{}, sandbox.Limits{})
		if err != nil {
			return err
		}
		err = into.fillCache(ctx, source, remote.Process{Script: packCarried, Args: folders})
		if err = errors.Join(err, source.Close()); err != nil {
			return fmt.Errorf("carry the build caches: %w", err)
		}
		return into.Backdate(ctx, e.image.Created)
	}
	return nil
}

// fillCache unpacks into CacheDir the archive that another machine's process prints.
func (m *machine) fillCache(ctx context.Context, source *machine, pack remote.Process) error {
	return remote.Pipe(func(w io.Writer) error {
		pack.Stdout = w
		return source.Do(ctx, pack)
	}, func(r io.Reader) error { return m.Unpack(ctx, sandbox.CacheDir, r) })
}
