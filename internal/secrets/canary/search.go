package canary

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
)

const (
	// maxDepth reaches a package's own archives, within a layer, within a saved image.
	maxDepth = 7
	// maxZip is the size of the largest zip file, which has to be held in memory.
	maxZip = 2 << 30
	chunk  = 64 << 10
)

var errHugeZip = errors.New("a zip file is larger than 2 GiB, which is too large to search")

// A search reuses one set of buffers for each depth.
type search struct {
	*Finder
	levels [maxDepth + 1]struct {
		window        []byte
		plain, member *bufio.Reader
	}
}

func (f *Finder) newSearch() *search { return &search{Finder: f} }

// A watcher searches what is read through it. Its first error stays.
type watcher struct {
	*Finder
	from   io.Reader
	window []byte
	err    error
}

func (w *watcher) Read(p []byte) (n int, err error) {
	if w.err != nil {
		return 0, w.err
	}
	n, w.err = w.from.Read(p)
	kept := w.window[max(0, len(w.window)-w.longest):]
	if w.window = append(append(w.window[:0], kept...), p[:n]...); n > 0 && w.holds(w.window) {
		w.err = ErrFound
	}
	return n, w.err
}

func buffer(slot **bufio.Reader, r io.Reader) *bufio.Reader {
	if *slot == nil {
		*slot = bufio.NewReaderSize(nil, chunk)
	}
	(*slot).Reset(r)
	return *slot
}

func (s *search) stream(r io.Reader, depth int) error {
	level := &s.levels[depth]
	w := &watcher{Finder: s.Finder, from: r, window: level.window[:0]}
	buffered := buffer(&level.plain, w)
	if err := s.unpack(buffered, depth); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, buffered) // The watcher has the error.
	if level.window = w.window; errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}

// unpack searches inside r, whose own bytes the caller searches. Packages ship
// damaged archives as test data, so one is read only as far as it goes.
func (s *search) unpack(r *bufio.Reader, depth int) (err error) {
	switch head, _ := r.Peek(262); {
	case depth == maxDepth:
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		var inner io.Reader
		if inner, err = gzip.NewReader(r); err == nil {
			err = s.stream(inner, depth+1)
		}
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		err = s.zip(r, depth+1)
	case len(head) == 262 && bytes.HasSuffix(head, []byte("ustar")):
		for archive := tar.NewReader(r); err == nil; {
			if _, err = archive.Next(); err == nil {
				err = s.unpack(buffer(&s.levels[depth+1].member, archive), depth+1)
			}
		}
	}
	return decisive(err)
}

func decisive(err error) error {
	if errors.Is(err, ErrFound) || errors.Is(err, errHugeZip) {
		return err
	}
	return nil
}

func (s *search) zip(r io.Reader, depth int) error {
	data, err := io.ReadAll(io.LimitReader(r, maxZip))
	if err != nil {
		return err
	}
	if int64(len(data)) == maxZip {
		return errHugeZip
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		member, err := file.Open()
		if err == nil {
			err = errors.Join(s.stream(member, depth), member.Close())
		}
		if decisive(err) != nil {
			return err
		}
	}
	return nil
}
