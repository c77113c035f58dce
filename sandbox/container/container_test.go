package container_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func connect(t testing.TB, options container.Options) *container.Backend {
	t.Helper()
	backend, err := container.New(context.WithoutCancel(t.Context()), options)
	if err != nil {
		t.Fatal(err)
	}
	return backend
}

// open returns a backend with a cache of its own, whose images go with the test.
func open(t testing.TB, engine enginetest.Engine) (*container.Backend, container.Options) {
	t.Helper()
	options := container.Options{Host: engine.Host, BaseImage: engine.Image, CacheDir: t.TempDir()}
	backend, cleaner := connect(t, options), connect(t, options)
	t.Cleanup(func() {
		defer cleaner.Close()
		if err := backend.Close(); err != nil {
			t.Error(err)
		}
		if _, err := cleaner.Prune(context.WithoutCancel(t.Context()), 0); err != nil {
			t.Error(err)
		}
	})
	return backend, options
}

// self returns a command that runs this test alone, in a new process.
func self(t *testing.T, role string) *exec.Cmd {
	pattern := "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", pattern)
	child.Env = append(os.Environ(), roleVariable+"="+role)
	return child
}

const roleVariable = "CONTAINER_TEST_ROLE"

// The suite sets variables, so the engines can run side by side only in processes of their own.
func TestConformance(t *testing.T) {
	if os.Getenv(roleVariable) == "" {
		t.Parallel()
	}
	enginetest.Each(t, func(t *testing.T, engine enginetest.Engine) {
		if os.Getenv(roleVariable) == "" {
			t.Parallel()
			if out, err := self(t, "suite").CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
			return
		}
		backend, _ := open(t, engine)
		if want, _, _ := strings.Cut(engine.Name, "-"); backend.Name() != want {
			t.Errorf("the name is %s, want %s", backend.Name(), want)
		}
		sandboxtest.Run(t, backend)
	})
}
