// Package local is the built-in sandbox: Linux namespaces around the host's own
// toolchains, with no daemon and no image.
//
// To start a sandbox it re-executes the running binary, and takes that child
// over while packages initialise. A program that imports it needs no call in
// main, and its own process is never restricted.
package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
	"github.com/nomarmy/nomarmy/sandbox/local/internal/host"
)

// Options configures a backend. The zero value works.
type Options struct {
	// CacheDir holds the backend's own folder. The default is nomarmy in the
	// user's cache folder.
	CacheDir string
	// CacheBytes is the size past which the least recently used caches go. The default is 20 GiB.
	CacheBytes int64
	// Hide lists paths that no sandbox sees, even if PATH points into them:
	// the operator's checkout, git folder and state folder.
	Hide []string
	// Progress, if set, is told of slow steps as they begin.
	Progress func(string)
}

// Backend is the local [sandbox.Backend].
type Backend struct {
	driver   driver
	dir      string
	maxBytes int64
	store    *store.Store
	view     func() *host.View
	progress func(string)
	// err is why no cache folder could be named.
	err error
}

// New returns the backend. It reads PATH when it is first used.
func New(options Options) *Backend { return newBackend(options, confined) }

// Unconfined returns a backend named "none" that isolates nothing, for a caller
// that is already inside a disposable machine. Commands run on the host, with
// its network, in private copies of the tree and the environment. The fixed
// folders lie elsewhere, so their paths are replaced in variables and on PATH;
// scripts have to use [sandbox.WorkDirVar] and its like. [sandbox.Spec.Warm] is
// passed over, and of the limits only that on output holds.
func Unconfined(options Options) sandbox.Backend { return newBackend(options, unconfined) }

func newBackend(options Options, driver driver) *Backend {
	dir, err := cacheDir(options)
	b := &Backend{driver: driver, dir: dir, maxBytes: options.CacheBytes, progress: options.Progress, err: err}
	b.store = store.New(filepath.Join(dir, driver.name), b.maxBytes)
	hide := append([]string{filepath.Join(dir, driver.name)}, options.Hide...)
	b.view = sync.OnceValue(func() *host.View { return host.Survey(hide) })
	if b.progress == nil {
		b.progress = func(string) {}
	}
	return b
}

func cacheDir(options Options) (string, error) {
	if options.CacheDir != "" {
		return filepath.Abs(options.CacheDir)
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "nomarmy"), err
}

// Name returns "local".
func (b *Backend) Name() string { return b.driver.name }

// Probe runs one whole command in a sandbox. If the kernel does not allow that,
// the error wraps [sandbox.ErrUnavailable] and gives the remedy.
func (b *Backend) Probe(ctx context.Context) error {
	env, err := b.Prepare(ctx, sandbox.Recipe{})
	if err != nil {
		return err
	}
	box, err := env.Start(ctx, sandbox.Spec{})
	if err != nil {
		return err
	}
	defer box.Close()
	result, err := box.Run(ctx, sandbox.Command{Script: ": >probe", Timeout: time.Minute})
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err == nil && !result.Passed() {
		err = fmt.Errorf("status %d: %s", result.ExitCode, result.Output)
	}
	if err != nil {
		return fmt.Errorf("%w: a trial command failed (%w); %s", sandbox.ErrUnavailable, err, useContainer)
	}
	return nil
}

const useContainer = "use Docker or Podman (--sandbox container)"

// Prune removes what has not been used for olderThan, and all that crashed
// processes left, here and for [Unconfined]. What is in use stays.
func (b *Backend) Prune(ctx context.Context, olderThan time.Duration) error {
	if b.err != nil {
		return b.err
	}
	for _, name := range []string{confined.name, unconfined.name} {
		if err := store.New(filepath.Join(b.dir, name), b.maxBytes).Prune(ctx, time.Now().Add(-olderThan)); err != nil {
			return err
		}
	}
	return nil
}
