package remote

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
)

// listFiles prints a record for each file below the current folder, opening up
// the folders that a command locked. No path holds the "//" that ends a record.
// No command can set a change time, so an edit cannot hide.
const listFiles = `TZ=UTC0 LC_ALL=C find . -type d ! -perm -500 -exec chmod u+rx {} \; -o \
	\( -type f -o -type l \) -exec stat -c '%f %s %i,%Y,%z %n//' {} +
`

// maxListed bounds the memory that a sandbox can make its owner spend.
const maxListed = 512 << 20

// A listing maps each path to its mode, size, inode and times.
type listing map[string]string

// list collects what listFiles prints when run writes it.
func list(run func(stdout io.Writer) error) (listing, error) {
	files := listing{}
	return files, Pipe(run, files.read)
}

func (l listing) read(r io.Reader) error {
	records := bufio.NewScanner(r)
	records.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if record, _, ok := bytes.Cut(data, []byte("//\n")); ok {
			return len(record) + 3, record, nil
		}
		if atEOF && len(data) > 0 {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return 0, nil, nil
	})
	for size := 0; records.Scan(); {
		size += len(records.Bytes())
		if size > maxListed {
			return fmt.Errorf("%s holds too many files to list: over %d", sandbox.WorkDir, len(l))
		}
		state, name, _ := strings.Cut(records.Text(), " ./")
		if err := checkPath(name); err != nil {
			return err
		}
		l[name] = state
	}
	return records.Err()
}

func (l listing) entry(name string) (sandbox.Entry, error) {
	const typeBits, symlink = 0o170000, 0o120000
	var mode int64
	entry := sandbox.Entry{Path: name}
	if _, err := fmt.Sscanf(l[name], "%x %d", &mode, &entry.Size); err != nil {
		return entry, fmt.Errorf("the state of %s: %w", strconv.Quote(name), err)
	}
	entry.Mode = fileMode(mode&typeBits == symlink, mode)
	changed := l[name][strings.LastIndex(l[name], ",")+1:]
	entry.Modified, _ = time.Parse("2006-01-02 15:04:05 -0700", changed) // zero stands for unknown
	return entry, nil
}

// fileMode keeps what git would.
func fileMode(symlink bool, permissions int64) fs.FileMode {
	switch {
	case symlink:
		return fs.ModeSymlink
	case permissions&0o100 != 0:
		return 0o755
	default:
		return 0o644
	}
}

// Changes implements [sandbox.Sandbox].
func (b *Box) Changes(ctx context.Context) (changes sandbox.Changes, err error) {
	now, err := list(func(stdout io.Writer) error {
		return b.Do(ctx, Process{Script: "cd " + sandbox.WorkDir + "\n" + listFiles, Stdout: stdout})
	})
	if err != nil {
		return changes, fmt.Errorf("list the sandbox's files: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if now[name] == b.atStart[name] {
			continue
		}
		entry, err := now.entry(name)
		if err != nil {
			return sandbox.Changes{}, err
		}
		changes.Written = append(changes.Written, entry)
	}
	for name := range b.atStart {
		if _, kept := now[name]; !kept {
			changes.Removed = append(changes.Removed, name)
		}
	}
	slices.Sort(changes.Removed)
	return changes, nil
}
