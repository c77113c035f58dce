package local_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
)

func installing() sandbox.Recipe {
	// The folder is read-only, as those of Go's module cache are.
	return sandbox.Recipe{Steps: []sandbox.Step{{Name: "install", Offline: true, Script: "mkdir /deps/a; printf dep >/deps/a/file; chmod 555 /deps/a"}}}
}

// cachedBackend returns a backend and its cache folder.
func cachedBackend(t *testing.T) (*local.Backend, string) {
	// The name has the characters that mount options split at.
	cache := t.TempDir() + "/a, b:c"
	backend := local.New(local.Options{CacheDir: cache, CacheBytes: 100 << 20})
	t.Cleanup(func() { must(t, backend.Prune(context.WithoutCancel(t.Context()), 0)) })
	return backend, cache
}

func TestCorruptCacheIsRebuilt(t *testing.T) {
	backend, cache := cachedBackend(t)
	env, spec := prepare(t, backend, installing()), sandbox.Spec{Base: files("a", "tree ")}
	expect(t, env, spec, "cat a /deps/a/file", "tree dep")
	spoil := func(name string) error {
		return errors.Join(os.RemoveAll(name), os.WriteFile(name, []byte("junk "), 0o644))
	}
	for _, pattern := range []string{"trees/*/work/workspace/a", "trees/*/seal.json", "trees/*/work", "trees/*", "trees",
		"environments/*/outcome.json", "environments/*/work"} {
		must(t, spoil(glob(t, cache+"/local/"+pattern)[0]))
		expect(t, env, spec, "cat a /deps/a/file", "tree dep")
	}
	must(t, os.Truncate(glob(t, cache+"/local/environments/*/deps/a/file")[0], 0))
	expect(t, env, spec, "cat a /deps/a/file", "tree dep")
}

func TestUnwritableCacheIsNamed(t *testing.T) {
	cache := t.TempDir()
	must(t, os.Chmod(cache, 0o500))
	if os.Geteuid() == 0 {
		// Modes do not stop root.
		write(t, cache, "file", "")
		cache += "/file"
	}
	if err := backendIn(cache).Probe(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot write to the cache in "+cache) {
		t.Errorf("got %v", err)
	}
}

func TestPruneSparesWhatIsRecentOrInUse(t *testing.T) {
	backend, cache := cachedBackend(t)
	env := prepare(t, backend, installing())
	box, err := env.Start(t.Context(), sandbox.Spec{Base: files("a", "kept ")})
	must(t, err)
	defer box.Close()
	count := func() int { return len(glob(t, cache+"/local/trees/*")) }
	for i := range 16 {
		expect(t, env, sandbox.Spec{Base: files("a", fmt.Sprint(i))}, "cat a", fmt.Sprint(i))
	}
	must(t, backend.Prune(t.Context(), time.Hour))
	if count() != 12 {
		t.Errorf("%d trees are cached, want the 11 that fit beside the environment, and the one in use", count())
	}
	expect(t, env, sandbox.Spec{Base: files("large", strings.Repeat("a", 70<<20))}, "", "")
	if count() != 4 {
		t.Errorf("%d trees are cached, want the large one, the 2 that fit beside it, and the one in use", count())
	}
	must(t, backend.Prune(t.Context(), 0))
	if count() != 1 {
		t.Errorf("%d trees are cached, want the one in use", count())
	}
	if got, err := box.Run(t.Context(), sandbox.Command{Script: "cat a /deps/a/file"}); err != nil || string(got.Output) != "kept dep" {
		t.Errorf("got %q, %v", got.Output, err)
	}
	must(t, errors.Join(box.Close(), backend.Prune(t.Context(), 0)))
	expect(t, env, sandbox.Spec{}, "cat /deps/a/file", "dep")
}

func TestFailedStepIsRetriedLater(t *testing.T) {
	backend, cache := cachedBackend(t)
	recipe := sandbox.Recipe{Steps: []sandbox.Step{{Name: "install", Script: "false", Offline: true}}}
	first := prepare(t, backend, recipe).Build()
	if soon := prepare(t, backend, recipe).Build(); !soon.Cached || soon.Key != first.Key {
		t.Errorf("at once: %+v", soon)
	}
	// Turn the entry's dates back to the last century.
	seal := glob(t, cache+"/local/environments/*/seal.json")[0]
	data, err := os.ReadFile(seal)
	must(t, errors.Join(err, os.WriteFile(seal, []byte(strings.ReplaceAll(string(data), `"Expires":"20`, `"Expires":"19`)), 0o600)))
	if later := prepare(t, backend, recipe).Build(); later.Cached || later.Key == first.Key {
		t.Errorf("later: %+v", later)
	}
}

func TestRefusedRecipes(t *testing.T) {
	backend := newBackend(t)
	must(t, backend.Probe(t.Context()))
	prepare(t, backend, sandbox.Recipe{Tools: []sandbox.Tool{{Name: "sandboxed", Check: `test "$PWD" = /workspace`}}})
	for want, recipe := range map[string]sandbox.Recipe{
		"debian":    {Image: "debian"},
		"libpq":     {Packages: []string{"libpq"}},
		"as root":   {Steps: []sandbox.Step{{Root: true}}},
		"node >=99": {Tools: []sandbox.Tool{{Name: "node >=99", Check: "false"}}},
	} {
		if _, err := backend.Prepare(t.Context(), recipe); !errors.Is(err, sandbox.ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrUnavailable with %q", err, want)
		}
	}
}

func TestOptionalStepIsRetriedTheNextDay(t *testing.T) {
	backend, cache := cachedBackend(t)
	prepare(t, backend, sandbox.Recipe{Steps: []sandbox.Step{{Name: "browser", Script: "false", Offline: true, Optional: true}}})
	var seal struct{ Made, Expires time.Time }
	data, err := os.ReadFile(glob(t, cache+"/local/environments/*/seal.json")[0])
	must(t, errors.Join(err, json.Unmarshal(data, &seal)))
	if life := seal.Expires.Sub(seal.Made); life != 24*time.Hour {
		t.Errorf("it serves for %s", life)
	}
}
