package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// EmptyTree is the tree before a first commit.
func (s *Store) EmptyTree() (ID, error) { return s.write("tree", nil) }

// FreezeIndex stores the tree that git commit would record on top of the tree
// head, and leaves the repository as it was. An empty index means the checkout's own.
func (s *Store) FreezeIndex(ctx context.Context, head ID, index string) (ID, error) {
	if s.repo.WorkTree == "" {
		return "", errors.New("a bare repository has nothing staged")
	}
	command := s.repo.Command
	if index != "" {
		index, err := filepath.Abs(index)
		if err == nil {
			// Git would take a missing file for an empty index.
			_, err = os.Stat(index)
		}
		if err != nil {
			return "", fmt.Errorf("reading the index: %w", err)
		}
		command = command.With("GIT_INDEX_FILE=" + index)
	}
	out, err := command.Output(ctx, "diff-index", "--cached", "--raw", "-z", "--no-renames",
		"--ita-invisible-in-index", "--ignore-submodules=none", string(head), "--")
	if err != nil {
		return "", err
	}
	records := strings.Split(string(out), "\x00")
	for i := 0; i+1 < len(records); i += 2 {
		if strings.HasSuffix(records[i], " U") {
			return "", fmt.Errorf("%q has an unresolved conflict: resolve it and git add it", records[i+1])
		}
	}
	deltas, _ := parseRaw(records)
	edits := make([]Entry, len(deltas))
	for i, delta := range deltas {
		edits[i] = delta.New
	}
	return s.Edit(head, edits)
}

// HooksDir is the folder from which git runs this repository's hooks.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	out, err := r.Output(ctx, "config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(r.CommonDir, "hooks")
	for items := strings.Split(string(out), "\x00"); len(items) > 1; items = items[2:] {
		// The command line's is our own, which switches hooks off.
		if scope, value := items[0], items[1]; scope != "command" {
			if dir = value; !filepath.IsAbs(dir) {
				dir = filepath.Join(r.Dir, dir)
			}
		}
	}
	return dir, nil
}
