package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Walk calls visit with each file at or below root, as a checkout would hold
// it, straight from the blobs. A submodule that is not in the clone comes as
// one entry without data, and LFS content that is not as its pointer.
func (s *Store) Walk(ctx context.Context, root Entry, visit func(Entry, []byte) error) error {
	var blobs []Entry
	var descend func(Entry) error
	descend = func(entry Entry) error {
		if entry.Mode == ModeSubmodule {
			tree, err := s.TreeOf(entry.ID)
			if errors.Is(err, ErrAbsent) {
				return visit(entry, nil)
			} else if err != nil {
				return err
			}
			entry.Mode, entry.ID = ModeTree, tree
		}
		if entry.Mode != ModeTree {
			blobs = append(blobs, entry)
			return nil
		}
		children, err := s.list(entry.ID)
		for _, child := range children {
			if child.Path = path.Join(entry.Path, child.Path); err == nil {
				err = descend(child)
			}
		}
		return err
	}
	if err := descend(root); err != nil {
		return err
	}
	smudged := func(entry Entry, data []byte) error {
		data, err := s.smudge(entry, data, NoLimit)
		if err != nil && !errors.Is(err, ErrLFSAbsent) {
			return err
		}
		return visit(entry, data)
	}
	if len(blobs) != 1 {
		return s.eachBlob(ctx, blobs, smudged)
	}
	data, err := s.Blob(blobs[0].ID, NoLimit)
	if err != nil {
		return fmt.Errorf("%s: %w", blobs[0].Path, err)
	}
	return smudged(blobs[0], data)
}

// LayoutID lets [Store.Walk] see into the clone's submodules, and names what
// it will give for tree. The name changes when missing content is fetched.
func (s *Store) LayoutID(ctx context.Context, tree ID) (string, error) {
	submodules, err := s.submodules(ctx, tree)
	if err != nil {
		return "", err
	}
	objectDirs := append(moduleObjects(s.repo.GitDir), moduleObjects(s.repo.CommonDir)...)
	for _, submodule := range submodules {
		if dir := filepath.Join(s.repo.WorkTree, submodule.Path, ".git", "objects"); s.repo.WorkTree != "" && isDir(dir) {
			objectDirs = append(objectDirs, dir)
		}
	}
	present := lfsObjects(s.repo.CommonDir)
	if len(objectDirs) > 0 {
		if err := s.borrow(objectDirs...); err != nil {
			return "", err
		}
		present = append(present, objectDirs...)
	}
	for _, submodule := range submodules {
		if _, err := s.TreeOf(submodule.ID); err == nil {
			present = append(present, submodule.Path)
		}
	}
	if len(present) == 0 {
		return string(tree), nil
	}
	return fmt.Sprintf("%s-%.8x", tree, sha256.Sum256(terminated(present))), nil
}

func (s *Store) submodules(ctx context.Context, tree ID) ([]Entry, error) {
	declared, err := s.Lookup(tree, modulesFile)
	if err != nil || declared.Mode != ModeFile {
		return nil, err
	}
	out, err := s.scratch.Output(ctx, "config", "-z", "--no-includes", "--blob", string(declared.ID), "--get-regexp", `^submodule\..*\.path$`)
	if err != nil && !Exited(err, 1) {
		return nil, err
	}
	var submodules []Entry
	for _, setting := range fields(out) {
		_, dir, _ := strings.Cut(setting, "\n")
		entry, err := s.Lookup(tree, dir)
		if err != nil {
			return nil, err
		}
		if entry.Mode == ModeSubmodule {
			submodules = append(submodules, entry)
		}
	}
	return submodules, nil
}

// moduleObjects lists the object folders of the submodules below a git folder, nested ones too.
func moduleObjects(gitDir string) []string {
	var found []string
	// Most repositories have no such folder, and one that cannot be read holds nothing for us.
	_ = filepath.WalkDir(filepath.Join(gitDir, "modules"), func(dir string, entry fs.DirEntry, err error) error {
		if objects := filepath.Join(dir, "objects"); err == nil && entry.IsDir() && isDir(objects) {
			found = append(append(found, objects), moduleObjects(dir)...)
			return fs.SkipDir
		}
		return err
	})
	return found
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
