// Package canary searches streams and folders of any size for known
// credentials. It says whether one is there, and never where or which.
package canary

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrFound is the result of a search that met a credential.
var ErrFound = errors.New("a credential was found")

// MinLength is the length below which a value turns up by chance, and is not searched for.
const MinLength = 12

// A Finder knows credentials as they are, in base64 at any alignment, in hex,
// percent-encoded and as JSON strings. It is safe for concurrent use.
type Finder struct {
	needles
}

// New returns a Finder for those of the values that are long enough.
func New(values ...string) *Finder {
	var forms []string
	for _, value := range values {
		if len(value) >= MinLength {
			forms = append(forms, spellings(value)...)
		}
	}
	slices.Sort(forms)
	f := &Finder{}
	for _, form := range slices.Compact(forms) {
		f.add([]byte(form))
	}
	return f
}

func spellings(value string) []string {
	quoted, _ := json.Marshal(value) // A string always encodes.
	forms := []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value), hex.EncodeToString([]byte(value))}
	for shift := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			// The characters at either end also depend on the value's neighbours.
			text := encoding.EncodeToString([]byte(strings.Repeat(" ", shift) + value))
			forms = append(forms, text[(shift*4+2)/3:(shift+len(value))*4/3])
		}
	}
	return forms
}

// Empty reports whether there is nothing to search for.
func (f *Finder) Empty() bool { return f.longest == 0 }

// Stream reads r to its end, with the tar, gzip and zip archives inside it.
// The error is [ErrFound], or says why r could not be searched.
func (f *Finder) Stream(r io.Reader) error { return f.newSearch().stream(r, 0) }

// Folder searches the files, names and symlinks below dir, and follows no
// symlink but dir itself. What does not exist holds nothing.
func (f *Finder) Folder(ctx context.Context, dir string) error {
	s := f.newSearch()
	return filepath.WalkDir(dir+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = s.entry(name, entry)
		}
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return ctx.Err()
		}
		return err
	})
}

func (s *search) entry(name string, entry fs.DirEntry) error {
	switch {
	case s.holds([]byte(entry.Name())):
		return ErrFound
	case entry.Type()&fs.ModeSymlink != 0:
		target, err := os.Readlink(name)
		if s.holds([]byte(target)) {
			return ErrFound
		}
		return err
	case !entry.Type().IsRegular():
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.stream(file, 0)
}
