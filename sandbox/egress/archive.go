package egress

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"slices"
)

// What is unpacked of one file.
const (
	maxUnpackedBytes = 256 << 20
	maxNesting       = 4
)

// Holds reports whether a file holds a credential. It looks into tar, gzip and zip,
// since a browser's trace is a zip of its requests, and into a zip that a page
// embeds. An archive that it cannot read through counts as holding one.
func (r *Redactor) Holds(data []byte) bool {
	if r == nil || r.size == 0 {
		return false
	}
	return (&search{r, maxUnpackedBytes}).file(data, 0)
}

const tarMagicAt = 257

type search struct {
	*Redactor
	budget int64
}

func (s *search) file(data []byte, depth int) bool {
	switch {
	case depth > maxNesting || s.finds(string(data)):
		return true
	case bytes.HasPrefix(data, []byte("\x1f\x8b\x08")):
		unpacked, err := gzip.NewReader(bytes.NewReader(data))
		return err != nil || s.member(unpacked, depth)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		return err != nil || slices.ContainsFunc(archive.File, func(file *zip.File) bool {
			unpacked, err := file.Open()
			return err != nil || s.member(unpacked, depth)
		})
	case bytes.HasPrefix(data[min(len(data), tarMagicAt):], []byte("ustar")):
		return s.tar(tar.NewReader(bytes.NewReader(data)), depth)
	}
	return slices.ContainsFunc(bytes.Split(data, []byte("data:application/zip;base64,"))[1:], func(rest []byte) bool {
		if end := bytes.IndexAny(rest, "\"'`<)"); end >= 0 {
			rest = rest[:end]
		}
		return s.member(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(rest)), depth)
	})
}

func (s *search) tar(archive *tar.Reader, depth int) bool {
	for {
		if _, err := archive.Next(); err != nil {
			return !errors.Is(err, io.EOF)
		}
		if s.member(archive, depth) {
			return true
		}
	}
}

func (s *search) member(from io.Reader, depth int) bool {
	data, err := io.ReadAll(io.LimitReader(from, s.budget+1))
	s.budget -= int64(len(data))
	return err != nil || s.budget < 0 || s.file(data, depth+1)
}
