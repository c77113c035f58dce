package remote

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

const (
	// PackFolder prints an archive of what the folder $1 holds, with times to the nanosecond
	// where tar can. It leaves out the folder itself, which may be another user's.
	PackFolder = `cd "$1"; set --
for name in ./* ./.[!.]* ./..?*; do
	if [ -L "$name" ] || { [ -e "$name" ] && chmod -R u+rX "$name"; }; then set -- "$@" "$name"; fi
done
if [ $# -gt 0 ]; then TAR_OPTIONS='--format=posix --no-unquote' tar -cf - "$@"; else tar -cf - -T /dev/null; fi`

	// SettleCache tells Go to take no test result from before a far date, and drops the carried entries that it did not use.
	SettleCache = `for readme in $(find ` + sandbox.CacheDir + ` -maxdepth 3 -type f -name README); do
	grep -q 'Go build system' "$readme" || continue
	find "${readme%/*}" -mindepth 2 -type f -mtime +1 -exec rm -f {} +
	rm -rf "${readme%/*}/testexpire.txt"
	echo 4102444800000000000 >"${readme%/*}/testexpire.txt"
done
`
)

// Unpack adds an archive's files to a folder.
func (m *Machine) Unpack(ctx context.Context, folder string, archive io.Reader) error {
	return m.Do(ctx, Process{Script: `tar -xof - -C "$1"`, Args: []string{folder}, Stdin: archive})
}

// Archive names the file in the host's dir that holds a machine's folder. The host never unpacks it.
func Archive(dir, folder string) string { return filepath.Join(dir, path.Base(folder)+".tar") }

// Save keeps what a folder holds in the host's dir, and nothing for an empty one.
func (m *Machine) Save(ctx context.Context, folder, dir string) error {
	file, err := os.Create(Archive(dir, folder))
	if err != nil {
		return err
	}
	err = m.Do(ctx, Process{Script: PackFolder, Args: []string{folder}, Stdout: file})
	const firstHeaders = 1 << 20
	_, first := tar.NewReader(io.NewSectionReader(file, 0, firstHeaders)).Next()
	err = errors.Join(err, file.Close())
	if errors.Is(first, io.EOF) {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return err
}

// Load adds to a folder what Save kept of it.
func (m *Machine) Load(ctx context.Context, folder, dir string) error {
	file, err := os.Open(Archive(dir, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	return m.Unpack(ctx, folder, file)
}

// LoadDownloads fills CacheDir from an earlier build.
func (m *Machine) LoadDownloads(ctx context.Context, seed *store.Entry) error {
	return m.Load(ctx, sandbox.CacheDir, seed.Dir)
}

// KeepDownloads saves CacheDir for later builds, unless it is empty.
func (m *Machine) KeepDownloads(ctx context.Context, downloads carry.Downloads, key string) error {
	if !downloads.Carried() {
		return nil
	}
	end, err := m.start(ctx, Process{Script: `test -n "$(ls -A ` + sandbox.CacheDir + `)"`})
	if err != nil || end.Code != 0 {
		return err
	}
	return downloads.Keep(ctx, key, func(dir string) error { return m.Save(ctx, sandbox.CacheDir, dir) })
}

// Backdate dates the carried files in CacheDir before all that an environment holds.
func (m *Machine) Backdate(ctx context.Context, built time.Time) error {
	date := strconv.FormatInt(carry.Date(built.Add(-time.Hour)).Unix(), 10)
	return m.Do(ctx, Process{Script: "find " + sandbox.CacheDir + ` -mindepth 1 -exec touch -h -d "@$1" {} +`, Args: []string{date}})
}
