package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Limits on one changed file. Past them the file is reported as unchecked.
const (
	// MaxFileBytes is the size of the largest file that is read.
	MaxFileBytes = 32 << 20
	// MaxSourceBytes is the size of the largest file that is parsed.
	MaxSourceBytes = 4 << 20
)

// ErrNotSource is the error of [Version.Syntax] for a file in no language that we parse.
var ErrNotSource = errors.New("not source code in a language that is parsed")

// A Version is a file on one side of a change.
type Version struct {
	Path string
	// Mode is 0o644, 0o755, [fs.ModeSymlink], or [fs.ModeDir] for a submodule.
	Mode fs.FileMode
	// Data is the file's bytes, or a symlink's target. For a Git LFS pointer
	// it is the content pointed to.
	Data []byte
	// Text is Data as UTF-8, without a byte-order mark. Lines and syntax refer to it.
	Text []byte
	// Unread says why Data is missing, if it is.
	Unread error

	parse    sync.Once
	facts    *syntax.File
	parseErr error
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
	return &Version{Path: path, Mode: mode, Data: data, Text: text, Unread: err}
}

// Binary reports whether the file looks like something other than text. A
// change can make any file look so, which must never excuse it from a check.
func (v *Version) Binary() bool {
	return bytes.IndexByte(v.Text[:min(len(v.Text), 8000)], 0) >= 0
}

// Syntax returns the file's facts. The file is parsed once, for all checks.
// A nil version gives [ErrNotSource].
func (v *Version) Syntax(ctx context.Context) (*syntax.File, error) {
	if v == nil {
		return nil, ErrNotSource
	}
	v.parse.Do(func() {
		switch language := syntax.LanguageOf(v.Path); {
		case language == "" || !v.Mode.IsRegular():
			v.parseErr = ErrNotSource
		case v.Unread != nil:
			v.parseErr = v.Unread
		case len(v.Text) > MaxSourceBytes:
			v.parseErr = fmt.Errorf("it is larger than the %d MiB that are parsed", MaxSourceBytes>>20)
		default:
			v.facts, v.parseErr = syntax.Parse(ctx, language, v.Text)
		}
	})
	return v.facts, v.parseErr
}

// Facts is [Version.Syntax] for checks: it gives nil where there are no facts.
// [Inspect] reports the files that could not be parsed, so a check need not.
func (v *Version) Facts(ctx context.Context) *syntax.File {
	facts, _ := v.Syntax(ctx)
	return facts
}

func (v *Version) text() []byte {
	if v == nil {
		return nil
	}
	return v.Text
}
