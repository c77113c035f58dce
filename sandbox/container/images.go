package container

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/gofrs/flock"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
)

const (
	// repository holds the cached images. Its host keeps an engine from asking a public registry for one.
	repository = "localhost/nomarmy-cache"
	// layoutVersion changes with what the images hold, so that no older one is used.
	layoutVersion = "3"
	lockPoll      = 50 * time.Millisecond
)

// A layer is a cached image, as its record on the host describes it.
type layer struct {
	ID string
	// Volume is true where ID names a volume, and no image.
	Volume bool
	// Bytes is the room that it takes without its parent, and Total with it.
	Bytes, Total int64
	// Mounts are the volumes that its machines see, and Fetched the recipe's tools in them.
	Mounts  []string
	Fetched conda.Fetched
	// Created is by the engine's clock, which also dates the files in containers.
	Created  time.Time
	Failures []sandbox.StepFailure
	// Retry is when to try Failures again, and Network hashes the settings under which they failed.
	Retry   time.Time
	Network string

	cached bool
}

// hash identifies a list of strings.
func hash(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q", layoutVersion, parts))
	return hex.EncodeToString(sum[:16])
}

// after returns the first whole second after the layer was made.
func (l layer) after() time.Time { return l.Created.Truncate(time.Second).Add(time.Second) }

// obtain returns the image for key, and calls build if no process has yet.
// Prune leaves the image alone until the backend is closed.
func (b *Backend) obtain(ctx context.Context, key, network string, build func() (layer, error)) (layer, error) {
	if err := b.hold(ctx, key); err != nil {
		return layer{}, err
	}
	record := filepath.Join(b.records, key+".json")
	lock := flock.New(filepath.Join(b.records, key+".build"))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return layer{}, err
	}
	defer lock.Close()

	if l, current := b.recorded(key, network); current {
		if err := b.inspect(ctx, l); !errdefs.IsNotFound(err) {
			l.cached = true
			return l, errors.Join(err, os.Chtimes(record, time.Now(), time.Now()))
		}
	}
	l, err := build()
	if err != nil {
		return layer{}, err
	}
	l.Network = network
	data, err := json.Marshal(l)
	if err != nil {
		return layer{}, err
	}
	if err := os.WriteFile(record, data, 0o600); err != nil {
		return layer{}, err
	}
	b.evict(ctx)
	return l, nil
}

// recorded reads a key's record, and reports whether it still serves.
func (b *Backend) recorded(key, network string) (l layer, current bool) {
	if readJSON(filepath.Join(b.records, key+".json"), &l) != nil || l.ID == "" {
		return l, false
	}
	return l, len(l.Failures) == 0 || l.Network == network && time.Now().Before(l.Retry)
}

func (b *Backend) inspect(ctx context.Context, l layer) (err error) {
	if l.Volume {
		_, err = b.api.VolumeInspect(ctx, l.ID)
	} else {
		_, err = b.api.ImageInspect(ctx, l.ID)
	}
	return err
}

// find is obtain for an image that is not worth building.
func (b *Backend) find(ctx context.Context, key string) (layer, bool) {
	l, err := b.obtain(ctx, key, "", func() (layer, error) { return layer{}, errdefs.ErrNotFound })
	return l, err == nil
}

func (b *Backend) useLock(key string) *flock.Flock {
	return flock.New(filepath.Join(b.records, key+".use"))
}

func (b *Backend) hold(ctx context.Context, key string) error {
	if err := os.MkdirAll(b.records, 0o700); err != nil {
		return err
	}
	var lock *flock.Flock
	err := b.whileOpen(func() error {
		if b.held[key] == nil {
			b.held[key] = b.useLock(key)
		}
		lock = b.held[key]
		return nil
	})
	if err == nil {
		_, err = lock.TryRLockContext(ctx, lockPoll)
	}
	return err
}

// derive boots a machine from parent, lets work change it, and takes a snapshot.
func (b *Backend) derive(ctx context.Context, key string, parent layer, g grant, work func(*machine) error) (layer, error) {
	m, err := b.boot(ctx, parent, g, sandbox.Limits{})
	if err != nil {
		return layer{}, err
	}
	return m.snapshot(ctx, key, parent, work)
}

// snapshot lets work change the machine, makes an image of it, and closes it.
func (m *machine) snapshot(ctx context.Context, key string, parent layer, work func(*machine) error) (_ layer, err error) {
	defer func() { err = errors.Join(err, m.Close()) }()
	b := m.backend
	if err := work(m); err != nil {
		return layer{}, err
	}
	// The tag tells Prune the key. Its random part keeps a rebuild from taking the tag of an image in use.
	tag := repository + ":" + key + "-" + strings.ToLower(rand.Text()[:8])
	if _, err := b.api.ContainerCommit(ctx, m.name, container.CommitOptions{Reference: tag, Config: &container.Config{}}); err != nil {
		return layer{}, fmt.Errorf("take a snapshot on %s: %w", b.name, err)
	}
	made, err := b.api.ImageInspect(ctx, tag)
	if err != nil {
		return layer{}, err
	}
	created, err := time.Parse(time.RFC3339Nano, made.Created)
	return layer{ID: made.ID, Created: created, Bytes: max(0, made.Size-parent.Total), Total: made.Size, Mounts: parent.Mounts}, err
}

// findOrPull inspects an image, and pulls it first if the engine lacks it.
func (b *Backend) findOrPull(ctx context.Context, name string) (image.InspectResponse, error) {
	found, err := b.api.ImageInspect(ctx, name)
	if !errdefs.IsNotFound(err) {
		return found, err
	}
	b.progress("pulling %s", name)
	if err := b.pull(ctx, name); err != nil {
		if ctx.Err() != nil {
			return found, ctx.Err()
		}
		return found, fmt.Errorf("%w: cannot pull the image %s (if it needs a login, run `%s pull %[2]s` first): %[4]w",
			sandbox.ErrUnavailable, name, b.name, err)
	}
	return b.api.ImageInspect(ctx, name)
}

func (b *Backend) pull(ctx context.Context, name string) error {
	stream, err := b.api.ImagePull(ctx, name, image.PullOptions{})
	if err != nil {
		return err
	}
	defer stream.Close()
	for messages := json.NewDecoder(stream); ; {
		var message struct{ Error string }
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != "":
			return errors.New(message.Error)
		}
	}
}
