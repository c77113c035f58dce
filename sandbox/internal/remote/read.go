package remote

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/sandbox"
)

// packFiles prints an archive of the planned paths that are files or symlinks
// and have no symlink above them.
const packFiles = planPrelude + `
wanted() {
	above=${1%/*}
	while [ "$above" != . ]; do
		if [ -L "$above" ]; then return 1; fi
		above=${above%/*}
	done
	[ -L "$1" ] || { [ -f "$1" ] && { [ -r "$1" ] || chmod u+r "$1"; }; }
}
eval "$plan"
for name; do
	shift
	if wanted "$name"; then set -- "$@" "$name"; fi
done
# GNU tar takes a backslash in a name for an escape.
if [ $# -gt 0 ]; then TAR_OPTIONS=--no-unquote tar -cf - "$@"; fi`

// maxFileSize bounds one file, which Read has to hold in memory.
const maxFileSize = 1 << 30

// Read implements [sandbox.Sandbox].
func (b *Box) Read(ctx context.Context, paths []string, visit func(sandbox.File) error) error {
	for _, name := range paths {
		if err := checkPath(name); err != nil {
			return err
		}
	}
	const batchSize = 400
	for queue := slices.Compact(slices.Sorted(slices.Values(paths))); len(queue) > 0; {
		batch := queue[:min(batchSize, len(queue))]
		var names plan
		names.call("set --", batch...)
		var again []string
		err := Pipe(func(w io.Writer) error {
			return b.Do(ctx, Process{Script: packFiles, Stdin: names.line(), Stdout: w})
		}, func(r io.Reader) (err error) {
			again, err = unpack(r, batch, visit)
			return err
		})
		if err != nil {
			return err
		}
		if len(again) == len(batch) {
			return errors.New("the sandbox sent links to no file")
		}
		queue = append(queue[len(batch):], again...)
	}
	return nil
}

// unpack visits an archive's files. It returns the hard links, which have to
// be asked for again: tar sends their content under the first name alone.
func unpack(r io.Reader, asked []string, visit func(sandbox.File) error) (links []string, err error) {
	for files := tar.NewReader(r); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return links, nil
		} else if err != nil {
			return nil, err
		}
		name := strings.TrimPrefix(header.Name, "./")
		file := sandbox.File{Path: name, Mode: fileMode(header.Typeflag == tar.TypeSymlink, header.Mode)}
		switch {
		case !slices.Contains(asked, name):
			return nil, fmt.Errorf("the sandbox sent %q unasked", name)
		case header.Size > maxFileSize:
			return nil, fmt.Errorf("%q is too large to read: over %d MB", name, maxFileSize>>20)
		case header.Typeflag == tar.TypeLink:
			links = append(links, name)
			continue
		case header.Typeflag == tar.TypeSymlink:
			file.Data = []byte(header.Linkname)
		default:
			file.Data = make([]byte, header.Size)
			if _, err := io.ReadFull(files, file.Data); err != nil {
				return nil, err
			}
		}
		if err := visit(file); err != nil {
			return nil, err
		}
	}
}
