package verify

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one changed file. Past them the file is reported as unchecked.
const (
	// MaxFileBytes is the size of the largest file that is read.
	MaxFileBytes = 32 << 20
	// MaxSourceBytes is the size of the largest file that is parsed.
	MaxSourceBytes = 4 << 20
)

// A Version is a file on one side of a change.
type Version struct {
	Path string
	// Mode is 0o644, 0o755, [fs.ModeSymlink], or [fs.ModeDir] for a submodule.
	Mode fs.FileMode
	// Data is the file's bytes, or a symlink's target. For a Git LFS pointer
	// it is the content pointed to.
	Data []byte
	// Text is Data as all checks read it: UTF-8 without a byte-order mark, and with a line feed
	// at the end of each line. Lines and syntax refer to it.
	Text []byte
	// Unread says why Data is missing, if it is.
	Unread error

	parse atomic.Pointer[parse]
}

// NewVersion returns a version with this content.
func NewVersion(path string, mode fs.FileMode, data []byte) *Version {
	if len(data) > MaxFileBytes {
		return &Version{Path: path, Mode: mode, Unread: fmt.Errorf("it is larger than %d MiB", MaxFileBytes>>20)}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if bytes.Equal(text, data) {
		text = data
	}
	return &Version{Path: path, Mode: mode, Data: data, Text: withLineFeeds(narrowed(text)), Unread: err}
}

// narrowed reads the UTF-16 that has no byte-order mark, such as what Windows PowerShell
// appends to a UTF-8 file. Its ASCII lies between zero bytes. Any other control character makes a file binary.
func narrowed(text []byte) []byte {
	if bytes.IndexByte(text, 0) < 0 || bytes.Contains(text, []byte{0, 0, 0}) {
		return text
	}
	isControl := func(c byte) bool { return c != 0 && c < '\t' }
	if slices.ContainsFunc(text, isControl) || bytes.Count(text, []byte{0}) < 4 {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte{0}, nil), []byte("\xff\xfe"), nil)
}

// withLineFeeds reads a file whose lines mostly end in a lone carriage return, as compilers and editors do.
func withLineFeeds(text []byte) []byte {
	lone := bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
	if lone == 0 || lone < bytes.Count(text, []byte("\n")) || bytes.IndexByte(text, 0) >= 0 {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// Binary reports whether the file looks like something other than text. A
// change can make any file look so, which must never excuse it from a check.
func (v *Version) Binary() bool {
	return bytes.IndexByte(v.Text[:min(len(v.Text), 8000)], 0) >= 0
}

func (v *Version) text() []byte {
	if v == nil {
		return nil
	}
	return v.Text
}
