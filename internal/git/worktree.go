package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A WorkTree is the frozen state of a checkout.
type WorkTree struct {
	// Head is the commit that was checked out.
	Head ID
	// Tree is what git add --all would stage.
	Tree ID
	// Ignored lists what ignore rules left out. A folder's path ends in a slash.
	Ignored []string
	// Staged lists the edits in the index that the working file may no longer have.
	Staged []Delta
	// Sealed lists the touched files that an encrypting filter stores. Tree has them as the index does.
	Sealed []string
	// Submodules lists the paths of the index's submodules.
	Submodules []string
}

// MaxStored is the size of the largest file of a work tree that is copied into
// the store. A larger one is only hashed, and reading it gives [ErrTooLarge].
const MaxStored = 512 << 20

// FreezeWorkTree stores the checkout as a tree, and leaves the repository as it was.
func (s *Store) FreezeWorkTree(ctx context.Context) (work WorkTree, err error) {
	// Git gives up on a file that is replaced or cut short while it reads.
	for range 3 {
		if work, err = s.freezeWorkTree(ctx); !errors.Is(err, errUnhashed) {
			break
		}
	}
	return work, err
}

var errUnhashed = errors.New("cannot freeze the working tree; its files have to be readable and at rest, and TMPDIR needs room for them")

func (s *Store) freezeWorkTree(ctx context.Context) (WorkTree, error) {
	var (
		command   Command
		st        status
		unwatched []string
		work      WorkTree
		group     errgroup.Group
	)
	group.Go(func() (err error) {
		unwatched, work.Submodules, err = s.repo.unwatched(ctx)
		return err
	})
	group.Go(func() (err error) {
		if command, err = s.repo.unfiltered(ctx); err == nil {
			st, err = command.status(ctx)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return WorkTree{}, err
	}
	head, err := s.TreeOf(st.head)
	if err != nil {
		return WorkTree{}, fmt.Errorf("reading HEAD, which needs a first commit: %w", err)
	}
	for _, file := range unwatched {
		entry, err := s.Lookup(head, file)
		if err != nil {
			return WorkTree{}, err
		}
		st.dirty = append(st.dirty, entry)
	}
	newRules := slices.ContainsFunc(slices.Concat(st.settled, st.dirty), func(e Entry) bool { return path.Base(e.Path) == AttributesFile })
	hashed, sealed, err := s.hashFiles(ctx, command, st.dirty, newRules)
	if err != nil {
		return WorkTree{}, fmt.Errorf("%w: %w", errUnhashed, err)
	}
	work.Head, work.Ignored, work.Staged, work.Sealed = st.head, st.ignored, st.staged, sealed
	work.Tree, err = s.Edit(head, append(st.settled, hashed...))
	return work, err
}

// hashFiles stores files as git add would, through an index that holds only them. Under attributes
// that the change itself edits, no text is rewritten. It also names the files that are sealed.
func (s *Store) hashFiles(ctx context.Context, command Command, files []Entry, newRules bool) (edits []Entry, sealed []string, _ error) {
	if len(files) == 0 {
		return nil, nil, nil
	}
	command, converted, err := s.seedIndex(ctx, command, files)
	if err != nil {
		return nil, nil, err
	}
	var paths []string
	for _, file := range files {
		if filter := converted.filters[file.Path]; !newRules && command.defines(filter) && s.sealed(file, filter) {
			sealed = append(sealed, file.Path)
		} else {
			paths = append(paths, file.Path)
		}
		edits = append(edits, Entry{Path: file.Path})
	}
	huge, err := s.stage(ctx, command, paths)
	if err != nil {
		return nil, nil, err
	}
	out, err := command.Output(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, nil, err
	}
	for _, record := range fields(out) {
		meta, file, _ := strings.Cut(record, "\t")
		words := strings.Fields(meta)
		entry, lfs := Entry{file, parseMode(words[0]), ID(words[1])}, converted.filters[file] == "lfs"
		if huge[file] && !lfs {
			s.unstored.Store(entry.ID, true)
		} else if entry.Mode.FileMode().IsRegular() && (lfs || converted.rewritten[file] && newRules) {
			if entry.ID, err = s.hashUnconverted(file, lfs); err != nil {
				return nil, nil, err
			}
		}
		edits = append(edits, entry)
	}
	return edits, sealed, nil
}

// seedIndex returns a command with an index of its own that holds the files' old entries, and their conversions.
func (s *Store) seedIndex(ctx context.Context, command Command, files []Entry) (_ Command, converted conversions, _ error) {
	dir, err := os.MkdirTemp(s.dir, "index-")
	if err != nil {
		return command, converted, err
	}
	command = command.With(s.objectEnv(), "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
	command.Config = slices.Concat(command.Config, []string{
		"core.sparseCheckout=false", "index.sparse=false", "core.ignoreStat=false", "core.compression=0", "core.looseCompression=0", "core.fsync=none",
		"core.bigFileThreshold=32m",
	})
	var paths, seeds []string
	for _, file := range files {
		paths = append(paths, file.Path)
		if file.Mode != 0 {
			// The old entry decides the mode and line endings where the disk cannot.
			seeds = append(seeds, fmt.Sprintf("%o %s\t%s", file.Mode, file.ID, file.Path))
		}
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		converted, err = command.conversions(ctx, paths)
		return err
	})
	group.Go(func() error {
		_, err := command.Feed(ctx, terminated(seeds), "update-index", "-z", "--index-info")
		return err
	})
	err = group.Wait()
	return command, converted, err
}

// stage puts files in the command's index, and says which are past MaxStored.
func (s *Store) stage(ctx context.Context, command Command, paths []string) (huge map[string]bool, err error) {
	huge = map[string]bool{}
	stored := slices.DeleteFunc(slices.Clone(paths), func(file string) bool {
		if info, err := os.Lstat(filepath.Join(s.repo.WorkTree, file)); err == nil && info.Size() > MaxStored {
			huge[file] = true
		}
		return huge[file]
	})
	_, err = command.Feed(ctx, terminated(stored), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err == nil && len(huge) > 0 {
		_, err = command.Feed(ctx, terminated(slices.Collect(maps.Keys(huge))), "update-index",
			"--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
	}
	return huge, err
}

func (s *Store) hashUnconverted(file string, lfs bool) (ID, error) {
	root, err := os.OpenRoot(s.repo.WorkTree)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if !lfs {
		data, err := root.ReadFile(file)
		if err != nil {
			return "", err
		}
		return s.WriteBlob(data)
	}
	content, err := root.Open(file)
	if err != nil {
		return "", err
	}
	defer content.Close()
	return s.WriteLFS(content)
}
