// Package container runs sandboxes on Docker or Podman.
//
// All that it needs goes through the engine's API, so the engine may be in a
// virtual machine or on another host. A recipe becomes a stack of images, each
// made by running scripts in a container and taking a snapshot. A sandbox is a
// container without network or privileges that ends when its owner does.
package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/docker/docker/client"
	"github.com/gofrs/flock"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

// DefaultImage is Docker's official Debian image with compilers, common
// headers, git and curl.
const DefaultImage = sandbox.DefaultImage

// Options configures a [Backend]. The zero value is ready to use.
type Options struct {
	// Host is the engine's address, such as unix:///var/run/docker.sock.
	// Empty means the engine that the docker or podman command would use.
	Host string
	// BaseImage serves recipes that name no image. Empty means [DefaultImage].
	BaseImage string
	// CacheDir holds the locks and records of cached images. Backends share
	// images if they share it. Empty means a folder in the user's cache.
	CacheDir string
	// CacheBytes is the size past which the least recently used images go. The default is 20 GiB.
	CacheBytes int64
	// Progress, if set, is told of slow work, one line at a time. It may be
	// called from several goroutines.
	Progress func(string)
}

// A Backend is a connection to one engine. It implements [sandbox.Backend].
type Backend struct {
	api     *client.Client
	name    string
	options Options
	// records is the folder for this engine's images, and store is its hash, which labels them.
	records, store string
	// files holds what is kept on the host.
	files *store.Store

	mu       sync.Mutex
	closed   bool
	machines map[*machine]bool
	// held keeps Prune off the images in use, by their keys.
	held map[string]*flock.Flock
}

var _ sandbox.Backend = (*Backend)(nil)

// New connects to an engine. If none is there, or the user may not use it, the
// error wraps [sandbox.ErrUnavailable] and says which it is.
func New(ctx context.Context, options Options) (*Backend, error) {
	endpoints, err := thisMachine().endpoints(options.Host)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", sandbox.ErrUnavailable, err)
	}
	api, name, err := connect(ctx, endpoints)
	if err != nil {
		return nil, err
	}
	options.BaseImage = cmp.Or(options.BaseImage, DefaultImage)
	records, err := recordsDir(options.CacheDir, api.DaemonHost())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cache folder: %w", err), api.Close())
	}
	return &Backend{
		api: api, name: name, options: options, records: records, store: hash(records),
		files:    store.New(filepath.Join(records, "files"), options.CacheBytes),
		machines: map[*machine]bool{}, held: map[string]*flock.Flock{},
	}, nil
}

func recordsDir(cacheDir, host string) (string, error) {
	if cacheDir == "" {
		dir, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		cacheDir = filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), dir), "nomarmy", "container")
	}
	return filepath.Abs(filepath.Join(cacheDir, "engine-"+hash(host)))
}

// Name is "docker" or "podman".
func (b *Backend) Name() string { return b.name }

// Close ends the sandboxes that are still open, and the connection. Cached
// images stay.
func (b *Backend) Close() error {
	b.mu.Lock()
	b.closed = true
	machines, held := slices.Collect(maps.Keys(b.machines)), b.held
	b.held = nil
	b.mu.Unlock()

	var errs []error
	for _, m := range machines {
		errs = append(errs, m.Close())
	}
	for _, lock := range held {
		errs = append(errs, lock.Close())
	}
	return errors.Join(append(errs, b.api.Close())...)
}

var errClosed = errors.New("the sandbox is closed")

// whileOpen changes the backend's state, unless it is closed.
func (b *Backend) whileOpen(change func() error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return errClosed
	}
	return change()
}

func (b *Backend) progress(format string, args ...any) {
	if b.options.Progress != nil {
		b.options.Progress(fmt.Sprintf(format, args...))
	}
}
