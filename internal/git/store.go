package git

import (
	"bytes"
	"cmp"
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
	roots    sync.Map // a commit's ID to its tree's
	listings sync.Map // ID to the function that gives its regular files
	// unstored holds the IDs of the work tree's files that are past MaxStored.
	unstored sync.Map

	writing    sync.Mutex
	compressor *zlib.Writer
}

// NewStore returns a store that works until ctx ends or it is closed.
func (r *Repo) NewStore(ctx context.Context) (*Store, error) {
	return r.NewStoreIn(ctx, os.TempDir())
}

// NewStoreIn is NewStore with its scratch folder in parent.
func (r *Repo) NewStoreIn(ctx context.Context, parent string) (*Store, error) {
	folder, err := newScratchIn(parent)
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
	err = cmp.Or(
		os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700),
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(settings), 0o600),
		s.borrow(),
	)
	if err != nil {
		return nil, errors.Join(unwritable(err), s.Close())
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
	if err := errors.Join(headerErr, dataErr, s.compressor.Close(),
		os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, loose.Bytes(), 0o400)); err != nil {
		_ = os.Remove(path) // half an object would pass for a whole one
		return "", unwritable(err)
	}
	return ID(id), nil
}
