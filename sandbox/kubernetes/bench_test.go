package kubernetes_test

import (
	"context"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
)

// BenchmarkStart times a sandbox from its start, through one command, to its end.
func BenchmarkStart(b *testing.B) {
	onCluster := func(ready int, rest time.Duration) func(*testing.B) {
		return func(b *testing.B) {
			n := newNamespace(b)
			n.options.Settings.Ready = &ready
			timeStarts(b, n.backend(), rest)
		}
	}
	b.Run("new-pod", onCluster(0, 0))
	b.Run("ready-pod", onCluster(2, 4*time.Second))
	b.Run("docker", func(b *testing.B) {
		engine := enginetest.Docker(b)
		options := container.Options{Host: engine.Host, BaseImage: engine.Image, CacheDir: b.TempDir()}
		backend, err := container.New(b.Context(), options)
		must(b, err)
		timeStarts(b, backend, 0)
		must(b, backend.Close())
		cleaner, err := container.New(context.WithoutCancel(b.Context()), options)
		must(b, err)
		defer cleaner.Close()
		_, err = cleaner.Prune(b.Context(), 0)
		must(b, err)
	})
}

// timeStarts rests between starts, off the clock, so that spare pods can be replaced.
func timeStarts(b *testing.B, backend sandbox.Backend, rest time.Duration) {
	env := prepare(b, backend)
	must(b, start(b, env).Close())
	for b.Loop() {
		b.StopTimer()
		time.Sleep(rest)
		b.StartTimer()
		box := start(b, env)
		expect(b, box, "true", "")
		must(b, box.Close())
	}
}
