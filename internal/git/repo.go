package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nomarmy/nomarmy/internal/text/sentinel"
)

// An ID is an object's name in hexadecimal.
type ID string

// A Repo is an opened repository. It is safe for concurrent use.
type Repo struct {
	Command
	// WorkTree is empty for a bare repository.
	WorkTree string
	// GitDir differs from CommonDir in a linked worktree.
	GitDir, CommonDir string

	objectDir, objectFormat string
}

// ErrNoRepository means that no repository holds a folder.
var ErrNoRepository = errors.New("it is not in a git repository")

// The errors of a revision that cannot be used.
var (
	ErrNoCommit    = errors.New("no such commit")
	ErrNoMergeBase = errors.New("no merge base")
)

var errTooOld = errors.New("this git is too old: install git 2.31 or later")

// Version gives what git says of itself, and an error if it is too old.
func Version(ctx context.Context) (string, error) {
	version, err := Command{}.Line(ctx, "version")
	if err != nil {
		return "", err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err == nil && (major < 2 || major == 2 && minor < 31) {
		return version, errTooOld
	}
	return version, nil
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	out, err := Command{Dir: dir}.Output(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir",
		"--git-path", "objects", "--show-object-format", "--is-inside-work-tree", "--show-cdup")
	if exit, ok := errors.AsType[*ExitError](err); ok && strings.HasPrefix(exit.Stderr, "not a git repository (or any") {
		err = ErrNoRepository
	}
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", dir, err)
	}
	lines := strings.Split(string(out), "\n")
	if len(lines) < 6 || !filepath.IsAbs(lines[0]) {
		return nil, errTooOld
	}
	repo := &Repo{GitDir: lines[0], CommonDir: lines[1], objectDir: lines[2], objectFormat: lines[3]}
	repo.Dir = dir
	if lines[4] == "true" {
		repo.WorkTree = filepath.Join(dir, lines[5])
		repo.Dir = repo.WorkTree
	}
	return repo, nil
}

// Resolve looks up revisions with one process. One that names nothing gives "".
func (r *Repo) Resolve(ctx context.Context, revisions ...string) ([]ID, error) {
	for _, revision := range revisions {
		if strings.ContainsAny(revision, "\r\n") {
			return nil, fmt.Errorf("%q is not a revision", revision)
		}
	}
	out, err := r.Feed(ctx, []byte(strings.Join(revisions, "\n")+"\n"), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	ids := make([]ID, 0, len(revisions))
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, " ") {
			line = ""
		}
		ids = append(ids, ID(strings.TrimSpace(line)))
	}
	if len(ids) != len(revisions) {
		return nil, fmt.Errorf("git resolved %d of %d revisions", len(ids), len(revisions))
	}
	return ids, nil
}

// Commit resolves a revision that has to name a commit.
func (r *Repo) Commit(ctx context.Context, revision string) (ID, error) {
	ids, err := r.Resolve(ctx, revision+"^{commit}")
	if err != nil {
		return "", err
	}
	if ids[0] == "" {
		return "", NoCommit(revision)
	}
	return ids[0], nil
}

// NoCommit is the error for a revision that names no commit.
func NoCommit(revision string) error {
	return sentinel.Errorf(ErrNoCommit, "there is no commit named %q here: check the spelling, or git fetch it", revision)
}

const actionsAdvice = "(with actions/checkout, set fetch-depth: 0)"

// NoBase is the error for a base that names no commit.
func (r *Repo) NoBase(baseRef string) error {
	if !r.Shallow() {
		return NoCommit(baseRef)
	}
	const fetch = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
	return sentinel.Errorf(ErrNoCommit, "this shallow clone has no commit named %q: run `%s` %s", baseRef, fetch, actionsAdvice)
}

// MergeBase finds where head left the base, which the user calls baseRef.
func (r *Repo) MergeBase(ctx context.Context, baseRef string, base, head ID) (ID, error) {
	if base == head {
		return base, nil
	}
	id, err := r.Line(ctx, "merge-base", string(base), string(head))
	if !Exited(err, 1) {
		return ID(id), err
	}
	if r.Shallow() {
		const lacks = "this shallow clone lacks the commit where the change left %s: run `git fetch --unshallow` %s"
		return "", sentinel.Errorf(ErrNoMergeBase, lacks, baseRef, actionsAdvice)
	}
	return "", sentinel.Errorf(ErrNoMergeBase, "the change shares no history with %s: name another base", baseRef)
}

// Shallow reports whether the repository's history is cut off.
func (r *Repo) Shallow() bool {
	_, err := os.Stat(filepath.Join(r.CommonDir, "shallow"))
	return err == nil
}

// Private reports whether a file of the work tree is untracked and ignored.
func (r *Repo) Private(ctx context.Context, path string) (bool, error) {
	// Without --no-index, a tracked file never counts as ignored.
	_, err := r.Output(ctx, "check-ignore", "--quiet", "--", "./"+path)
	if Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Carrier finds a commit, on any branch or checkout, that has or had a file of
// the work tree with the bytes that it has now. It gives "" if there is none.
func (r *Repo) Carrier(ctx context.Context, path string) (ID, error) {
	blob, err := r.Line(ctx, "hash-object", "--no-filters", "--", path)
	if err != nil {
		return "", err
	}
	// Bytes that were never stored need no walk through the history.
	if stored, err := r.Resolve(ctx, blob+"^{blob}"); err != nil || stored[0] == "" {
		return "", err
	}
	commits, err := r.Output(ctx, "rev-list", "--all", "--full-history", "--", ":(literal)"+path)
	if err != nil {
		return "", err
	}
	for commit := range strings.FieldsSeq(string(commits)) {
		if held, err := r.Resolve(ctx, commit+":"+path); err != nil || held[0] == ID(blob) {
			return ID(commit), err
		}
	}
	return "", nil
}
