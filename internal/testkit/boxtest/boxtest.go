// Package boxtest starts real sandboxes for tests.
package boxtest

import (
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

// Start returns a local sandbox with these files, by path. It lasts as long as the test.
func Start(t testing.TB, files map[string]string) sandbox.Sandbox {
	t.Helper()
	var base sandboxtest.Files
	for path, text := range files {
		base = append(base, sandboxtest.Text(path, text))
	}
	environment, err := local.New(local.Options{CacheDir: t.TempDir()}).Prepare(t.Context(), sandbox.Recipe{})
	if err != nil {
		t.Fatal(err)
	}
	box, err := environment.Start(t.Context(), sandbox.Spec{Base: base})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	return box
}

// Output returns what a script prints in box.
func Output(t testing.TB, box sandbox.Sandbox, script string) string {
	t.Helper()
	result, err := box.Run(t.Context(), sandbox.Command{Script: script})
	if err != nil {
		t.Fatal(err)
	}
	return string(result.Output)
}
