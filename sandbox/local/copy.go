package local

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
)

// copyLayers makes dir a real copy of what an overlay of layers would show.
//
// Installers write their own path into scripts and links. Such a path holds the
// id of the cache entry that was being built, so replacing that id, from, with
// the copy's, to, points it at the copy. Both are of one length, as binaries need.
func copyLayers(ctx context.Context, dir string, layers []string, from, to string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, layer := range slices.Backward(layers) {
		if err := copyLayer(ctx, dir, layer, from, to); err != nil {
			return err
		}
	}
	return nil
}

func copyLayer(ctx context.Context, dir, layer, from, to string) error {
	source, err := os.OpenRoot(layer)
	if err != nil {
		return err
	}
	defer source.Close()
	writer, err := tree.NewWriter(dir, nil)
	if err != nil {
		return err
	}
	defer writer.Close()
	return walk(source, ".", func(name string, info fs.FileInfo) (err error) {
		file := sandbox.File{Path: name, Mode: info.Mode()}
		if tree.IsFile(file.Mode) {
			file.Data, err = tree.Content(source, name, info)
			file.Data = bytes.ReplaceAll(file.Data, []byte(from), []byte(to))
		} else if !info.IsDir() {
			return nil
		}
		return errors.Join(err, ctx.Err(), writer.Write(file, info.ModTime()))
	})
}

// A manifest records the regular files and symlinks of a folder.
type manifest map[string]version

type version struct {
	sandbox.Entry
	sum      [sha256.Size]byte
	modified time.Time
}

func survey(ctx context.Context, dir string) (manifest, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files := manifest{}
	return files, walk(root, ".", func(name string, info fs.FileInfo) error {
		if !tree.IsFile(info.Mode()) {
			return ctx.Err()
		}
		data, err := tree.Content(root, name, info)
		files[name] = version{tree.Describe(name, info), sha256.Sum256(data), info.ModTime()}
		return err
	})
}

func (m manifest) since(before manifest) (changes sandbox.Changes) {
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if now := m[name]; now.Entry != before[name].Entry || now.sum != before[name].sum {
			now.Modified = now.modified
			changes.Written = append(changes.Written, now.Entry)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, ok := m[name]; !ok {
			changes.Removed = append(changes.Removed, name)
		}
	}
	return changes
}
