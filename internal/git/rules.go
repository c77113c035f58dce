package git

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// IgnoreFile and AttributesFile are the names of the rule files that a tree can hold.
const (
	IgnoreFile     = ".gitignore"
	AttributesFile = ".gitattributes"
)

// Ignored says which paths the ignore rules of tree and of the operator match.
// A folder's path ends in a slash.
func (s *Store) Ignored(ctx context.Context, tree ID, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	view, err := s.ruleView(tree, IgnoreFile, paths)
	if err != nil {
		return nil, err
	}
	return view.ignored(ctx, paths)
}

// ruleView returns a command whose work tree holds only those of tree's rule
// files that can bear on paths.
func (s *Store) ruleView(tree ID, name string, paths []string) (Command, error) {
	dir, err := os.MkdirTemp(s.dir, "rules-")
	if err != nil {
		return Command{}, err
	}
	seen := map[string]bool{}
	for _, p := range paths {
		for folder := path.Dir(p); !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			if err := s.copyOut(tree, path.Join(folder, name), dir); err != nil {
				return Command{}, err
			}
		}
	}
	return Command{Dir: dir, Config: []string{"core.bare=false"}, Env: []string{
		"GIT_DIR=" + s.repo.GitDir, "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + dir + ".index",
	}}, nil
}

func (s *Store) copyOut(tree ID, file, dir string) error {
	entry, err := s.Lookup(tree, file)
	if err != nil || entry.Mode == 0 || !entry.Mode.FileMode().IsRegular() || !filepath.IsLocal(file) {
		return err
	}
	data, err := s.Blob(entry.ID, maxRead)
	if err != nil {
		return err
	}
	target := filepath.Join(dir, file)
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, data, 0o600))
}

func (c Command) ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	// The prefix keeps a leading colon from being read as pathspec magic.
	relative := make([]string, len(paths))
	for i, p := range paths {
		relative[i] = "./" + p
	}
	out, err := c.Feed(ctx, terminated(relative), "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !Exited(err, 1) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, p := range fields(out) {
		ignored[strings.TrimPrefix(p, "./")] = true
	}
	return ignored, nil
}

// conversions are what attributes do to files on their way into git.
type conversions struct {
	// filters holds the name of each file's filter, and rewritten those whose text another attribute changes.
	filters   map[string]string
	rewritten map[string]bool
}

func (c Command) conversions(ctx context.Context, paths []string) (conversions, error) {
	out, err := c.Feed(ctx, terminated(paths), "check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding")
	found := conversions{map[string]string{}, map[string]bool{}}
	for items := strings.Split(string(out), "\x00"); len(items) >= 3; items = items[3:] {
		switch file, attribute, value := items[0], items[1], items[2]; {
		case value == "unspecified" || value == "unset":
		case attribute == "filter":
			found.filters[file] = value
		default:
			found.rewritten[file] = true
		}
	}
	return found, err
}

// LFSPaths says which paths the attributes of tree send to LFS.
func (s *Store) LFSPaths(ctx context.Context, tree ID, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	view, err := s.ruleView(tree, AttributesFile, paths)
	if err != nil {
		return nil, err
	}
	converted, err := view.conversions(ctx, paths)
	lfs := map[string]bool{}
	for file, filter := range converted.filters {
		lfs[file] = filter == "lfs"
	}
	return lfs, err
}
