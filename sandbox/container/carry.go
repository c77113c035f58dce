package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

const (
	// packCache prints an archive of CacheDir, with times to the nanosecond where tar can.
	packCache   = `cd ` + sandbox.CacheDir + `; chmod -R u+rX .; TAR_OPTIONS=--format=posix tar -cf - .`
	unpackCache = "tar -xof - -C " + sandbox.CacheDir
	// downloadsFile holds a build's downloads on the host, which never unpacks it.
	downloadsFile = "cache.tar"

	// packCarried prints an archive of those of the named folders that exist.
	packCarried = `cd ` + sandbox.CacheDir + `
for name; do shift; if [ -d "./$name" ]; then set -- "$@" "./$name"; fi; done
if [ $# -gt 0 ]; then tar -cf - "$@"; else tar -cf - -T /dev/null; fi`
	backdate = "\nfind " + sandbox.CacheDir + ` -exec touch -h -d "@$1" {} +`

	// settleCache tells Go to take no test result from before a far date, and drops the carried entries that it did not use.
	settleCache = `for readme in $(find ` + sandbox.CacheDir + ` -maxdepth 3 -type f -name README); do
	grep -q 'Go build system' "$readme" || continue
	find "${readme%/*}" -mindepth 2 -type f -mtime +1 -exec rm -f {} +
	rm -rf "${readme%/*}/testexpire.txt"
	echo 4102444800000000000 >"${readme%/*}/testexpire.txt"
done
`
)

func (m *machine) loadDownloads(ctx context.Context, seed *store.Entry) error {
	archive, err := os.Open(filepath.Join(seed.Dir, downloadsFile))
	if err != nil {
		return err
	}
	defer archive.Close()
	return m.do(ctx, process{script: unpackCache, stdin: archive})
}

func (m *machine) keepDownloads(ctx context.Context, downloads carry.Downloads, key string) error {
	if !downloads.Carried() {
		return nil
	}
	end, err := m.exec(ctx, process{script: `test -n "$(ls -A ` + sandbox.CacheDir + `)"`})
	if err != nil || end.code != 0 {
		return err
	}
	return downloads.Keep(ctx, key, func(dir string) error {
		archive, err := os.Create(filepath.Join(dir, downloadsFile))
		if err != nil {
			return err
		}
		return errors.Join(m.do(ctx, process{script: packCache, stdout: archive}), archive.Close())
	})
}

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
		date := strconv.FormatInt(carry.Date(e.image.Created.Add(-time.Hour)).Unix(), 10)
		err = copyOut(ctx, source, process{script: packCarried, args: folders}, into, process{script: unpackCache + backdate, args: []string{date}})
		if err = errors.Join(err, source.Close()); err != nil {
			return fmt.Errorf("carry the build caches: %w", err)
		}
		return nil
	}
	return nil
}

// copyOut gives one machine's process the output of another's.
func copyOut(ctx context.Context, source *machine, pack process, target *machine, unpack process) error {
	return pipe(func(w io.Writer) error {
		pack.stdout = w
		return source.do(ctx, pack)
	}, func(r io.Reader) error {
		unpack.stdin = r
		return target.do(ctx, unpack)
	})
}
