package frozen

import (
	"context"
	"errors"
	"fmt"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

type snapshot struct {
	store *git.Store
	root  git.Entry
	id    string
}

// Snapshot returns a tree of the store for a sandbox to lay out.
func Snapshot(ctx context.Context, store *git.Store, tree git.ID) (sandbox.Snapshot, error) {
	id, err := store.LayoutID(ctx, tree)
	return snapshot{store, git.Entry{Mode: git.ModeTree, ID: tree}, id}, err
}

func (s snapshot) ID() string { return s.id }

func (s snapshot) Walk(ctx context.Context, visit func(sandbox.File) error) error {
	return s.store.Walk(ctx, s.root, func(entry git.Entry, data []byte) error {
		return visit(sandbox.File{Path: entry.Path, Mode: entry.Mode.FileMode(), Data: data})
	})
}

// Layout returns the change's files for the runs.
func (c *Change) Layout(ctx context.Context) (verify.Layout, error) {
	// The change may bring a submodule that the base does not declare.
	if _, err := c.Store.LayoutID(ctx, c.Tree); err != nil {
		return verify.Layout{}, err
	}
	base, err := Snapshot(ctx, c.Store, c.BaseTree)
	if err != nil {
		return verify.Layout{}, err
	}
	layout := verify.Layout{Base: base, Unread: map[*verify.File][]sandbox.File{}}
	room := c.layoutLimit
	for _, file := range c.Files {
		if file.New == nil || file.New.Unread == nil {
			continue
		}
		if layout.Unread[file], err = c.unreadContent(ctx, c.entries[file], room); err != nil {
			return verify.Layout{}, err
		}
		if file.New.Mode.IsRegular() {
			room -= int64(len(layout.Unread[file][0].Data))
		}
	}
	return layout, nil
}

// unreadContent loads a submodule's files, or one file of at most room bytes.
func (c *Change) unreadContent(ctx context.Context, entry git.Entry, room int64) (files []sandbox.File, err error) {
	if entry.Mode == git.ModeSubmodule {
		err = snapshot{store: c.Store, root: entry}.Walk(ctx, func(file sandbox.File) error {
			files = append(files, file)
			return nil
		})
		return files, err
	}
	data, err := c.Store.Content(entry, room)
	switch {
	case errors.Is(err, git.ErrTooLarge):
		return nil, fmt.Errorf("with %s, the change's large files are past the %d MiB that a run takes: ignore the file, or land it on its own",
			entry.Path, git.MaxStored>>20)
	case err != nil && !errors.Is(err, git.ErrLFSAbsent):
		return nil, fmt.Errorf("%s: %w", entry.Path, err)
	}
	return []sandbox.File{{Path: entry.Path, Mode: entry.Mode.FileMode(), Data: data}}, nil
}
