package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
)

// A dating chooses the files of a cache to copy, and their dates.
type dating func(source *os.Root, name string, info fs.FileInfo) (date time.Time, wanted bool)

func keepDates(_ *os.Root, _ string, info fs.FileInfo) (time.Time, bool) { return info.ModTime(), true }

// copyCache copies from an entry's CacheDir. Links would let a step write into the entry.
func (b *Backend) copyCache(ctx context.Context, dir string, earlier *store.Entry, choose dating) error {
	source, err := os.OpenRoot(folder(earlier.Dir, sandbox.CacheDir))
	if err != nil {
		return err
	}
	defer source.Close()
	writer, err := tree.NewWriter(dir, b.driver.owner())
	if err != nil {
		return err
	}
	defer writer.Close()
	return walk(source, ".", func(name string, info fs.FileInfo) (err error) {
		date, wanted := choose(source, name, info)
		file := sandbox.File{Path: name, Mode: info.Mode()}
		if !wanted || !info.IsDir() && !tree.IsFile(file.Mode) {
			return nil
		}
		if !info.IsDir() {
			file.Data, err = tree.Content(source, name, info)
		}
		if err == nil { // A cache does without a file that is locked away, or too large.
			return cmp.Or(ctx.Err(), writer.Write(file, date))
		}
		return ctx.Err()
	})
}

// inherit starts a warm-up from the named folders of an earlier one, and from
// any cache of Go's, which goes by content and so cannot be stale.
func (b *Backend) inherit(ctx context.Context, dir string, lineage carry.Lineage, folders []string, date time.Time) error {
	folders = slices.Clone(folders)
	choose := func(source *os.Root, name string, info fs.FileInfo) (time.Time, bool) {
		carried := slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", path.Clean(folder)+"/") })
		if !carried && info.IsDir() && isGoCache(source, name) {
			folders, carried = append(folders, name), true
		}
		return date, carried
	}
	for _, key := range lineage.Seeds() {
		earlier := b.store.Open(store.Warm, key)
		if earlier == nil {
			continue
		}
		defer earlier.Release()
		if earlier.Bytes <= carry.MaxBytes {
			return b.copyCache(ctx, dir, earlier, choose)
		}
	}
	return nil
}

// settleCache makes a warmed cache safe to build a change on.
func settleCache(dir string) error {
	now := time.Now()
	far := now.AddDate(10, 0, 0)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	goCaches := map[string]bool{}
	return walk(root, ".", func(name string, info fs.FileInfo) error {
		switch {
		case info.IsDir() && isGoCache(root, name):
			// Go takes no test result from before this time. It would pass a
			// test that runs a script that has changed since.
			goCaches[name] = true
			expiry := path.Join(name, "testexpire.txt")
			return errors.Join(root.RemoveAll(expiry), root.WriteFile(expiry, []byte(strconv.FormatInt(far.UnixNano(), 10)+"\n"), 0o644))
		case !info.Mode().IsRegular():
		case goCaches[path.Dir(path.Dir(name))] && now.Sub(info.ModTime()) >= carry.UnusedAge:
			return root.Remove(name)
		case goCaches[path.Dir(path.Dir(name))]:
			// Go goes by content, but touches old entries, and overlayfs would copy each.
			return root.Chtimes(name, far, far)
		case info.ModTime().After(now):
			return root.Chtimes(name, now, now)
		}
		return nil
	})
}

func isGoCache(root *os.Root, dir string) bool {
	name := path.Join(dir, "README")
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return false
	}
	text, _ := root.ReadFile(name)
	return strings.Contains(string(text), "Go build system")
}
