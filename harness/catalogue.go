package harness

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/harness/internal/dotnet"
	"github.com/nomarmy/nomarmy/harness/internal/golang"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/java"
	"github.com/nomarmy/nomarmy/harness/internal/node"
	"github.com/nomarmy/nomarmy/harness/internal/php"
	"github.com/nomarmy/nomarmy/harness/internal/python"
	"github.com/nomarmy/nomarmy/harness/internal/ruby"
	"github.com/nomarmy/nomarmy/harness/internal/rust"
	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// ecosystems holds the installers that image.builtin can name.
var ecosystems = sync.OnceValue(func() map[string]install.Ecosystem {
	return map[string]install.Ecosystem{
		"go": golang.Ecosystem(), "node": node.Ecosystem(), "python": python.Ecosystem(), "rust": rust.Ecosystem(),
		"java": java.Maven(), "gradle": java.Gradle(), "ruby": ruby.Ecosystem(), "php": php.Ecosystem(), "dotnet": dotnet.Ecosystem(),
		"browser-playwright": node.Playwright(),
	}
})

//go:embed builtin/*.yml
var builtinFiles embed.FS

var builtins = sync.OnceValue(func() map[string]Harness {
	all := map[string]Harness{}
	names, _ := fs.Glob(builtinFiles, "builtin/*.yml")
	for _, name := range names {
		data, _ := builtinFiles.ReadFile(name)
		h, err := strictyaml.Decode(name, data, (*Harness).check)
		if err != nil {
			panic(err) // The files are part of the program, and every test loads them.
		}
		all[h.Name] = *h
	}
	return all
})

// A Catalogue is a set of harnesses. Apart from Add, its methods are safe for concurrent use.
type Catalogue struct {
	harnesses map[string]Harness
}

// Builtin returns a catalogue of the built-in harnesses.
func Builtin() *Catalogue { return &Catalogue{harnesses: maps.Clone(builtins())} }

// Load returns the built-in harnesses and the operator's, which are harnesses/NAME/harness.yml
// in configDir. The folder need not exist.
func Load(configDir string) (*Catalogue, error) {
	c := Builtin()
	if configDir == "" {
		return c, nil
	}
	dir := filepath.Join(configDir, "harnesses")
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	errs := []error{err}
	for _, entry := range entries {
		if entry.Type().IsRegular() && !strings.HasSuffix(entry.Name(), ".yml") || entry.Name()[0] == '.' {
			continue
		}
		errs = append(errs, c.load(dir, entry))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Catalogue) load(dir string, entry fs.DirEntry) error {
	if entry.Type().IsRegular() {
		return fmt.Errorf("%s: a harness belongs in %s", filepath.Join(dir, entry.Name()), filepath.Join(dir, "NAME", "harness.yml"))
	}
	h, err := strictyaml.Load(filepath.Join(dir, entry.Name(), "harness.yml"), func(h *Harness, at strictyaml.At) {
		h.check(at)
		if h.Name != entry.Name() {
			at.Key("name").Errorf("must be the name of its folder")
		}
	})
	if err == nil {
		c.harnesses[h.Name] = *h
	}
	return err
}

// Add checks h as if it were a file, and adds a copy. It replaces a harness of the same name.
func (c *Catalogue) Add(h Harness) error {
	data, err := yaml.Marshal(h)
	if err != nil {
		return err
	}
	checked, err := strictyaml.Decode("harness "+strictyaml.Name(h.Name), data, (*Harness).check)
	if err == nil {
		c.harnesses[h.Name] = *checked
	}
	return err
}

// All returns the harnesses by name. The caller must not change their lists and maps.
func (c *Catalogue) All() []Harness {
	return slices.SortedFunc(maps.Values(c.harnesses), func(a, b Harness) int { return strings.Compare(a.Name, b.Name) })
}

func list[T any](all map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(all)), ", ")
}
