package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Dir is the temporary folder that Close removes.
func (s *Store) Dir() string { return s.dir }

// Share lets the store read what another has made. It has to come before any other use.
func (s *Store) Share(other *Store) error {
	s.shared = append(s.shared, filepath.Join(other.dir, "objects"))
	return s.borrow()
}

// staging is the real repository, with new objects kept in the store.
func (s *Store) staging() *Repo {
	repo := *s.repo
	repo.Command = repo.With(s.objectEnv())
	return &repo
}

// A ConflictError names the paths that a merge could not settle.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string { return "it conflicts in " + strings.Join(e.Paths, ", ") }

// Merge returns a commit that has both ours and theirs, made in the store where
// neither has the other. No attribute, driver, filter or hook has a say in it.
func (s *Store) Merge(ctx context.Context, ours, theirs ID, message string) (ID, error) {
	out, err := s.staging().Output(ctx, "merge-base", "--all", string(ours), string(theirs))
	if Exited(err, 1) {
		return "", errors.New("it shares no history with the branch")
	} else if err != nil {
		return "", err
	}
	bases := strings.Fields(string(out))
	switch {
	case slices.Contains(bases, string(theirs)):
		return ours, nil
	case slices.Contains(bases, string(ours)):
		return theirs, nil
	}
	tree, err := s.mergeTrees(ctx, bases, ours, theirs)
	if err != nil {
		return "", err
	}
	return s.staging().CommitTree(ctx, tree, message, ours, theirs)
}

// Carry lays what turned the tree from into work over the tree onto. With a [ConflictError] it
// also returns a tree, in which the files that could not be settled have conflict markers if they are text.
func (s *Store) Carry(ctx context.Context, from, work, onto ID) (ID, error) {
	if from == onto || work == onto {
		return work, nil
	}
	return s.mergeTrees(ctx, []string{string(from)}, onto, work, "GITHEAD_"+string(onto)+"=new base", "GITHEAD_"+string(work)+"=earlier work")
}

// mergeTrees uses an index and an empty work tree, since merge-tree --write-tree needs git 2.38.
func (s *Store) mergeTrees(ctx context.Context, bases []string, ours, theirs ID, labels ...string) (ID, error) {
	dir, err := os.MkdirTemp(s.dir, "merge-")
	if err != nil {
		return "", err
	}
	// These outrank every .gitattributes, which could else pick a driver that hides a conflict.
	const attributes = "* !merge !filter !text !eol !crlf !ident !working-tree-encoding\n"
	if err := errors.Join(os.MkdirAll(filepath.Join(s.dir, "info"), 0o700),
		os.WriteFile(filepath.Join(s.dir, "info", "attributes"), []byte(attributes), 0o600)); err != nil {
		return "", err
	}
	merging := s.scratch.With("GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+dir+".index", "GIT_SHALLOW_FILE="+filepath.Join(s.repo.CommonDir, "shallow"))
	merging = merging.With(labels...)
	merging.Dir, merging.Config = dir, append(slices.Clone(merging.Config), "core.bare=false")
	if _, err := merging.Output(ctx, "read-tree", string(ours)); err != nil {
		return "", err
	}
	var conflict error
	if _, err := merging.Output(ctx, slices.Concat([]string{"merge-recursive"}, bases, []string{"--", string(ours), string(theirs)})...); err != nil {
		out, _ := merging.Output(ctx, "diff-index", "--cached", "--name-only", "-z", "--diff-filter=U", string(ours))
		if len(fields(out)) == 0 {
			return "", err
		}
		conflict = &ConflictError{fields(out)}
		// Git has left each such file in the work tree, as it would for a person.
		if _, err := merging.Feed(ctx, out, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return "", errors.Join(conflict, err)
		}
	}
	tree, err := merging.Line(ctx, "write-tree")
	return ID(tree), errors.Join(conflict, err)
}

// Trailers lists the last value of a trailer in each commit that head has and base lacks, oldest first.
func (r *Repo) Trailers(ctx context.Context, base, head ID, key string) ([]string, error) {
	// Git's own parser stops at a line of scissors, which any task could hold.
	out, err := r.Output(ctx, "rev-list", "--reverse", "--encoding=UTF-8", "--format=%B%x00", string(head), "^"+string(base), "--")
	var values []string
	for _, message := range fields(out) {
		if at := strings.LastIndex(message, "\n"+key+": "); at >= 0 {
			value, _, _ := strings.Cut(message[at+len(key)+3:], "\n")
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values, err
}
