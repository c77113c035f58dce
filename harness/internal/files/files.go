// Package files lists a tree once, so that detection reads no blob that it does not need.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/nomarmy/nomarmy/internal/project"
)

// maxSize is the size of the largest file that is read. Real lockfiles reach a tenth of it.
const maxSize = 64 << 20

// An Index holds the names of a tree's files. It is not safe for concurrent use.
type Index struct {
	tree   fs.FS
	paths  []string // sorted
	links  map[string]bool
	byName map[string][]string
	read   map[string][]byte
	errs   []error
}

// List indexes tree.
func List(tree fs.FS) (*Index, error) {
	x := &Index{tree: tree, links: map[string]bool{}, byName: map[string][]string{}, read: map[string][]byte{}}
	if err := x.walk("."); err != nil {
		return nil, fmt.Errorf("listing the repository's files: %w", err)
	}
	slices.Sort(x.paths)
	return x, nil
}

func (x *Index) walk(dir string) error {
	entries, err := fs.ReadDir(x.tree, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, kind := entry.Name(), entry.Type()
		file := path.Join(dir, name)
		switch {
		case !fs.ValidPath(file): // Not UTF-8, so no manifest can name it.
		case kind.IsDir() && !project.IsToolOutput(name):
			if err := x.walk(file); err != nil {
				return err
			}
		case kind.IsRegular() || kind&fs.ModeSymlink != 0:
			x.paths = append(x.paths, file)
			x.byName[name] = append(x.byName[name], file)
			if !kind.IsRegular() {
				x.links[file] = true
			}
		}
	}
	return nil
}

// Tree returns the tree that was indexed.
func (x *Index) Tree() fs.FS { return x.tree }

// Has reports whether the tree has the file.
func (x *Index) Has(file string) bool {
	_, found := slices.BinarySearch(x.paths, file)
	return found
}

// First returns the path of the first name that dir has, or "".
func (x *Index) First(dir string, names ...string) string {
	for _, name := range names {
		if file := path.Join(dir, name); x.Has(file) {
			return file
		}
	}
	return ""
}

// Nearest is First in dir, then in each folder above it.
func (x *Index) Nearest(dir string, names ...string) string {
	if file := x.First(dir, names...); file != "" || dir == "." {
		return file
	}
	return x.Nearest(path.Dir(dir), names...)
}

// Below lists the files under dir, in order. The caller must not change the list.
func (x *Index) Below(dir string) []string {
	if dir == "." {
		return x.paths
	}
	from, _ := slices.BinarySearch(x.paths, dir+"/")
	to, _ := slices.BinarySearch(x.paths, dir+"0") // '0' follows '/'.
	return x.paths[from:to:to]
}

// Find lists the files that match any pattern, the shallowest first. A pattern without a slash
// matches a file's name in any folder; one with a slash matches from the root.
func (x *Index) Find(patterns ...string) []string {
	var found []string
	for _, pattern := range patterns {
		switch {
		case strings.Contains(pattern, "/"):
			found = append(found, x.Glob(".", strings.TrimPrefix(pattern, "/"))...)
		case !strings.ContainsAny(pattern, "*?[{"):
			found = append(found, x.byName[pattern]...)
		default:
			matches := matcher(pattern)
			for name, paths := range x.byName {
				if matches(name) {
					found = append(found, paths...)
				}
			}
		}
	}
	return Shallowest(found)
}

// Manifests lists an ecosystem's manifests, the shallowest first.
func (x *Index) Manifests(ecosystem project.Ecosystem) (found []string) {
	for name, paths := range x.byName {
		if format, _ := project.FormatOf(name); format.Ecosystem == ecosystem && !format.Lock {
			found = append(found, paths...)
		}
	}
	return Shallowest(found)
}

// Glob lists the files whose path from dir matches pattern.
func (x *Index) Glob(dir, pattern string) (found []string) {
	fixed, pattern := doublestar.SplitPattern(pattern)
	dir = path.Join(dir, fixed)
	matches := matcher(pattern)
	for _, file := range x.Below(dir) {
		if matches(Rel(dir, file)) {
			found = append(found, file)
		}
	}
	return found
}

// matcher rejects most names by the pattern's literal ends, which is far quicker than matching.
func matcher(pattern string) func(string) bool {
	const special = `*?[]{}\/`
	prefix, suffix := pattern[:strings.IndexAny(pattern+"*", special)], pattern[strings.LastIndexAny(pattern, special)+1:]
	return func(name string) bool {
		return strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) && doublestar.MatchUnvalidated(pattern, name)
	}
}

// Read returns a file's content, or nil if the tree lacks it. A symlink is followed only to
// another file of the tree. Faults are kept for [Index.Err].
func (x *Index) Read(file string) []byte {
	file = x.resolve(file)
	if !x.Has(file) {
		return nil
	}
	data, known := x.read[file]
	if !known {
		var err error
		if data, err = x.load(file); err != nil {
			x.errs = append(x.errs, fmt.Errorf("reading %q: %w", file, err))
		}
		x.read[file] = data
	}
	return data
}

// Text is Read for parsers: it has no byte-order mark and no carriage return.
func (x *Index) Text(file string) string {
	return project.Text(x.Read(file))
}

// Err reports the files that could not be read.
func (x *Index) Err() error { return errors.Join(x.errs...) }

func (x *Index) resolve(file string) string {
	for hops := 0; x.links[file]; hops++ {
		target, err := fs.ReadLink(x.tree, file)
		if err != nil || path.IsAbs(target) || hops == 8 {
			return ""
		}
		file = path.Join(path.Dir(file), target)
	}
	return file
}

func (x *Index) load(name string) ([]byte, error) {
	file, err := x.tree.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	}
	return data, err
}
