package git

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Store reads a repository's objects and keeps new ones aside, in a scratch
// repository that borrows the real one's objects. That repository has none of
// the real one's settings, attributes or remotes, so they cannot alter what is
// read, and an absent blob is never fetched. It is safe for concurrent use.
type Store struct {
	repo     *Repo
	dir      string
	folder   *Scratch
	scratch  Command
	reader   reader
	shared   []string
	trees    sync.Map // ID to []Entry
	listings sync.Map // ID to the function that gives its regular files
	// unstored holds the IDs of the work tree's files that are past MaxStored.
	unstored sync.Map

	writing    sync.Mutex
	compressor *zlib.Writer
	written    []string
}

// NewStore returns a store that works until ctx ends or it is closed.
func (r *Repo) NewStore(ctx context.Context) (*Store, error) {
	folder, err := NewScratch()
	if err != nil {
		return nil, err
	}
	dir := folder.Dir
	s := &Store{repo: r, dir: dir, folder: folder}
	s.scratch = Command{Dir: dir, Config: []string{"core.attributesFile=" + os.DevNull}, Env: []string{
		"GIT_DIR=" + dir, s.objectEnv(), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
	}}
	s.reader.start = func() (*batch, error) { return startBatch(ctx, s.scratch) }
	settings := "[core]\nbare = true\nrepositoryformatversion = 1\n[extensions]\nobjectformat = " + r.objectFormat + "\n"
	err = errors.Join(
		os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700),
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(settings), 0o600),
		s.borrow(),
	)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	// The reader starts up while the caller resolves its names. The first read reports a failure.
	if started, err := s.reader.start(); err == nil {
		s.reader.batch = started
	}
	return s, nil
}

// Close discards the objects that were not published.
func (s *Store) Close() error {
	var stopping sync.WaitGroup
	defer stopping.Wait()
	stopping.Go(s.reader.close)
	return s.folder.Remove()
}

func (s *Store) objectEnv() string { return "GIT_OBJECT_DIRECTORY=" + filepath.Join(s.dir, "objects") }

// borrow makes the repository's objects readable, and those of more folders.
func (s *Store) borrow(objectDirs ...string) error {
	s.reader.stop()
	list := strings.Join(slices.Concat(objectDirs, s.shared, []string{s.repo.objectDir}), "\n") + "\n"
	return os.WriteFile(filepath.Join(s.dir, "objects", "info", "alternates"), []byte(list), 0o600)
}

func (s *Store) newHash() hash.Hash {
	if s.repo.objectFormat == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

// WriteBlob stores data as it is.
func (s *Store) WriteBlob(data []byte) (ID, error) { return s.write("blob", data) }

func (s *Store) write(kind string, data []byte) (ID, error) {
	header := fmt.Appendf(nil, "%s %d\x00", kind, len(data))
	sum := s.newHash()
	sum.Write(header)
	sum.Write(data)
	id := hex.EncodeToString(sum.Sum(nil))

	s.writing.Lock()
	defer s.writing.Unlock()
	path := filepath.Join(s.dir, "objects", id[:2], id[2:])
	if _, err := os.Stat(path); err == nil {
		return ID(id), nil
	}
	if s.compressor == nil {
		s.compressor, _ = zlib.NewWriterLevel(nil, zlib.NoCompression) // the level is valid
	}
	var loose bytes.Buffer
	s.compressor.Reset(&loose)
	_, headerErr := s.compressor.Write(header)
	_, dataErr := s.compressor.Write(data)
	s.written = append(s.written, id)
	return ID(id), errors.Join(headerErr, dataErr, s.compressor.Close(),
		os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, loose.Bytes(), 0o400))
}

// Publish commits a tree that was made in this store, on a new branch of the real repository.
func (s *Store) Publish(ctx context.Context, branch string, tree, parent ID, message string) (ID, error) {
	if err := s.publishLFS(); err != nil {
		return "", err
	}
	if len(s.written) > 0 {
		pack, err := s.scratch.Feed(ctx, []byte(strings.Join(s.written, "\n")+"\n"), "pack-objects", "--stdout", "--quiet", "--window=0")
		if err != nil {
			return "", err
		}
		if _, err := s.repo.Feed(ctx, pack, "unpack-objects", "-q"); err != nil {
			return "", err
		}
	}
	commit, err := s.repo.CommitTree(ctx, tree, message, parent)
	if err != nil {
		return "", err
	}
	// The empty old value refuses a branch that exists.
	_, err = s.repo.Output(ctx, "update-ref", "refs/heads/"+branch, string(commit), "")
	return commit, err
}

// CommitTree makes a commit as the operator, or as nomArmy where git knows no identity.
func (r *Repo) CommitTree(ctx context.Context, tree ID, message string, parents ...ID) (ID, error) {
	args := []string{"commit-tree", string(tree)}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	out, err := r.Feed(ctx, []byte(message), args...)
	if err != nil {
		out, err = r.With("GIT_AUTHOR_NAME=nomArmy", "GIT_AUTHOR_EMAIL=nomarmy@localhost",
			"GIT_COMMITTER_NAME=nomArmy", "GIT_COMMITTER_EMAIL=nomarmy@localhost").Feed(ctx, []byte(message), args...)
	}
	return ID(bytes.TrimSpace(out)), err
}
