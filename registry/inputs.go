package registry

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/nomarmy/nomarmy/internal/secrets/canary"
)

// Inputs holds the unedited bytes of every file that decides an install, by path.
type Inputs map[string][]byte

// Changed lists the paths that were added, removed or edited, in order.
func Changed(trusted, candidate Inputs) (paths []string) {
	for path, data := range candidate {
		if known, found := trusted[path]; !found || !bytes.Equal(known, data) {
			paths = append(paths, path)
		}
	}
	for path := range trusted {
		if _, found := candidate[path]; !found {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// CheckApart refuses a credential that sandboxes would get with the repository:
// a file of tree, or one that an input links to, copies or quotes.
func (c *Credentials) CheckApart(tree fs.FS, inputs Inputs) error {
	for _, kind := range slices.Sorted(maps.Keys(c.files)) {
		f := c.files[kind]
		for _, name := range c.wayTo(f.path) {
			if _, err := fs.Lstat(tree, name); err == nil {
				return refuse(name, "it is a declared credential, or a link on the way to one: keep those outside the repository")
			}
		}
		finder := canary.New(f.secret.Values...)
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			info, err := os.Stat(filepath.Join(c.root, name))
			data := inputs[name]
			if err == nil && os.SameFile(info, f.info) || f.secret.Values != nil && sha256.Sum256(data) == f.digest ||
				errors.Is(finder.Stream(bytes.NewReader(data)), canary.ErrFound) {
				return refuse(name, "it is a dependency input, and is or holds a declared credential")
			}
		}
	}
	return nil
}

// wayTo names what the checkout has of a host's file and of the symlinks in its
// path. With such a link, a change would choose the file.
func (c *Credentials) wayTo(path string) (names []string) {
	if name := c.inCheckout(path); name != "" {
		names = append(names, name)
	}
	for step := path; step != filepath.Dir(step); step = filepath.Dir(step) {
		if _, err := os.Readlink(step); err != nil {
			continue
		}
		if dir := c.inCheckout(filepath.Dir(step)); dir != "" {
			names = append(names, filepath.ToSlash(filepath.Join(dir, filepath.Base(step))))
		}
	}
	return names
}

// inCheckout returns the real place of a host's file below the root, or "".
func (c *Credentials) inCheckout(path string) string {
	root, _ := filepath.EvalSymlinks(c.root)
	path, _ = filepath.EvalSymlinks(path)
	if relative, _ := filepath.Rel(root, path); filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return ""
}
