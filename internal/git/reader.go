package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The reasons why an object's content is not returned.
var (
	ErrAbsent   = errors.New("its content is not in this clone")
	ErrTooLarge = errors.New("it is too large")
)

// NoLimit reads an object of any size.
const NoLimit = math.MaxInt64

// A batch is a running git cat-file.
type batch struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	// lent is what borrow last returned.
	lent []byte
}

func startBatch(ctx context.Context, c Command, flags ...string) (*batch, error) {
	cmd := c.build(ctx, append([]string{"cat-file", "--batch"}, flags...)...)
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &batch{cmd: cmd, in: in, out: bufio.NewReaderSize(out, 64<<10)}, cmd.Start()
}

// header reads the start of one answer.
func (b *batch) header() (ID, int64, error) {
	line, err := b.out.ReadString('\n')
	if err != nil {
		return "", 0, fmt.Errorf("git cat-file stopped, so the repository may be corrupt: %w", err)
	}
	words := strings.Fields(line)
	if len(words) != 3 {
		return "", 0, ErrAbsent
	}
	size, err := strconv.ParseInt(words[2], 10, 64)
	return ID(words[0]), size, err
}

// body reads the rest of an answer into data, which has room for its last newline.
func (b *batch) body(id ID, data []byte) ([]byte, error) {
	if _, err := io.ReadFull(b.out, data); err != nil {
		return nil, fmt.Errorf("reading object %s: %w", id, err)
	}
	return slices.Clip(data[:len(data)-1]), nil
}

// next reads one answer. After any error but ErrAbsent the batch is useless.
func (b *batch) next(limit int64) (ID, []byte, error) {
	id, size, err := b.header()
	if err != nil {
		return "", nil, err
	}
	if size > limit {
		return "", nil, ErrTooLarge
	}
	data, err := b.body(id, make([]byte, size+1))
	return id, data, err
}

// borrow reads one answer into memory that the next call reuses. It skips one that is too large.
func (b *batch) borrow(limit int64) ([]byte, error) {
	id, size, err := b.header()
	if err != nil {
		return nil, err
	}
	if size > limit {
		_, err := io.CopyN(io.Discard, b.out, size+1)
		return nil, cmp.Or(err, ErrTooLarge)
	}
	b.lent = slices.Grow(b.lent[:0], int(size+1))
	return b.body(id, b.lent[:size+1])
}

func (b *batch) stop() {
	// It only reads, so there is nothing to finish and no status worth knowing.
	_ = b.cmd.Process.Kill()
	_ = b.cmd.Wait()
}

// A reader shares one batch, and starts another when it breaks.
type reader struct {
	start func() (*batch, error)

	mu     sync.Mutex
	batch  *batch
	closed bool
}

func (r *reader) read(name string, limit int64) (id ID, data []byte, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return "", nil, fs.ErrClosed
	}
	if r.batch == nil {
		started, err := r.start()
		if err != nil {
			return "", nil, err
		}
		r.batch = started
	}
	if _, err = io.WriteString(r.batch.in, name+"\n"); err == nil {
		id, data, err = r.batch.next(limit)
	}
	if err != nil && !errors.Is(err, ErrAbsent) {
		r.batch.stop()
		r.batch = nil
	}
	return id, data, err
}

// close stops for good, so that a check that ran out of time starts no other process.
func (r *reader) close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.stop()
}

func (r *reader) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.batch != nil {
		r.batch.stop()
		r.batch = nil
	}
}

// Blob returns a blob of at most limit bytes.
func (s *Store) Blob(id ID, limit int64) ([]byte, error) {
	if _, ok := s.unstored.Load(id); ok {
		return nil, ErrTooLarge
	}
	_, data, err := s.reader.read(string(id), limit)
	return data, err
}

// TreeOf returns the tree of a commit.
func (s *Store) TreeOf(commit ID) (ID, error) {
	if known, ok := s.roots.Load(commit); ok {
		return known.(ID), nil
	}
	id, data, err := s.reader.read(string(commit)+"^{tree}", NoLimit)
	if err == nil {
		s.roots.Store(commit, id)
		// Its entries are wanted next. A malformed tree is reported then.
		if entries, err := parseTree(data, len(id)/2); err == nil {
			s.trees.Store(id, entries)
		}
	}
	return id, err
}

func (s *Store) eachBlob(ctx context.Context, entries []Entry, visit func(Entry, []byte) error) error {
	return s.stream(ctx, entries, func(entry Entry, b *batch) error {
		_, data, err := b.next(NoLimit)
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Path, err)
		}
		return visit(entry, data)
	})
}

// stream asks for many blobs without waiting for git between them. Each call of take reads one answer.
func (s *Store) stream(ctx context.Context, entries []Entry, take func(Entry, *batch) error) error {
	b, err := startBatch(ctx, s.scratch, "--buffer")
	if err != nil {
		return err
	}
	defer b.stop()
	go func() {
		// A failed write shows below, as a missing answer.
		requests := bufio.NewWriter(b.in)
		for _, entry := range entries {
			fmt.Fprintln(requests, entry.ID)
		}
		_ = requests.Flush()
		_ = b.in.Close()
	}()
	for _, entry := range entries {
		if err := take(entry, b); err != nil {
			return err
		}
	}
	return nil
}

// Commits resolves revisions to commits. One that names none gives "".
func (s *Store) Commits(ctx context.Context, revisions ...string) ([]ID, error) {
	peeled := make([]string, len(revisions))
	for i, revision := range revisions {
		peeled[i] = revision + "^{commit}"
	}
	// Only the real repository knows the names. Full IDs, as bots pass them, need no further process.
	if slices.ContainsFunc(revisions, func(revision string) bool {
		return len(revision) != 2*s.newHash().Size() || strings.Trim(revision, "0123456789abcdef") != ""
	}) {
		return s.repo.Resolve(ctx, peeled...)
	}
	ids := make([]ID, len(revisions))
	for i, name := range peeled {
		var err error
		if ids[i], _, err = s.reader.read(name, NoLimit); err != nil && !errors.Is(err, ErrAbsent) {
			return nil, err
		}
	}
	return ids, nil
}
