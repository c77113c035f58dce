package canary_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/nomarmy/nomarmy/internal/secrets/canary"
)

type archiver interface {
	AddFS(files fs.FS) error
	Close() error
}

func packed(text string, open func(io.Writer) archiver) string {
	var out bytes.Buffer
	w := open(&out)
	_ = w.AddFS(fstest.MapFS{"damaged": {Data: []byte("\x1f\x8b\x08 not gzip")}, "file": {Data: []byte(text)}})
	_ = w.Close()
	return out.String()
}

func tarred(text string) string {
	return packed(text, func(w io.Writer) archiver { return tar.NewWriter(w) })
}

func zipped(text string) string {
	return packed(strings.Repeat(text, 9), func(w io.Writer) archiver { return zip.NewWriter(w) })
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, strings.Repeat(text, 9))
	_ = w.Close()
	return out.String()
}

func TestStream(t *testing.T) {
	value := rand.Text() + `/+"`
	basic := func(user string) func(string) string {
		return func(text string) string { return base64.StdEncoding.EncodeToString([]byte(user + ":" + text + "\n")) }
	}
	for name, hide := range map[string]func(string) string{
		"plain":    func(text string) string { return strings.Repeat("x", 64<<10-5) + text },
		"base64 0": basic("me"), "base64 1": basic("you"), "base64 2": basic("them"),
		"hex":     func(text string) string { return hex.EncodeToString([]byte(text)) },
		"percent": url.QueryEscape,
		"gzip":    gzipped, "zip": zipped,
		"image": func(text string) string { return tarred(gzipped(tarred(zipped(text)))) },
	} {
		t.Run(name, func(t *testing.T) {
			if err := canary.New(value).Stream(strings.NewReader(hide(value))); !errors.Is(err, canary.ErrFound) {
				t.Errorf("with the value: %v", err)
			}
			if err := canary.New(value).Stream(strings.NewReader(hide(rand.Text()))); err != nil {
				t.Errorf("without it: %v", err)
			}
		})
	}
}

func TestTheShortestValueIsFoundAtEveryPlace(t *testing.T) {
	value := rand.Text()[:canary.MinLength]
	for before := range 20 {
		for after := range 10 {
			text := strings.Repeat(".", before) + value + strings.Repeat(".", after)
			if err := canary.New(value).Stream(strings.NewReader(text)); !errors.Is(err, canary.ErrFound) {
				t.Errorf("%s: got %v", text, err)
			}
		}
	}
}

func BenchmarkStream(b *testing.B) {
	var values []string
	for range 16 {
		values = append(values, rand.Text())
	}
	finder, data := canary.New(values...), make([]byte, 16<<20)
	_, _ = rand.Read(data)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if err := finder.Stream(bytes.NewReader(data)); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAStreamThatBreaksIsNoPass(t *testing.T) {
	broken := io.MultiReader(strings.NewReader(tarred("text")[:700]), iotest.ErrReader(io.ErrClosedPipe))
	if err := canary.New(rand.Text()).Stream(broken); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestFolder(t *testing.T) {
	value := rand.Text()
	for name, plant := range map[string]func(dir string) error{
		"content": func(dir string) error { return os.WriteFile(filepath.Join(dir, "log"), []byte(value), 0o600) },
		"name":    func(dir string) error { return os.Mkdir(filepath.Join(dir, value), 0o700) },
		"symlink": func(dir string) error { return os.Symlink(value, filepath.Join(dir, "link")) },
	} {
		dir := t.TempDir()
		if err := errors.Join(canary.New(value).Folder(t.Context(), dir), plant(dir)); err != nil {
			t.Fatal(err)
		}
		if err := canary.New(value).Folder(t.Context(), dir); !errors.Is(err, canary.ErrFound) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzStream(f *testing.F) {
	value := rand.Text()
	f.Add(tarred(zipped("text")))
	f.Add(gzipped("text"))
	f.Fuzz(func(t *testing.T, before string) {
		if err := canary.New(value).Stream(strings.NewReader(before + value)); !errors.Is(err, canary.ErrFound) {
			t.Errorf("got %v", err)
		}
	})
}
