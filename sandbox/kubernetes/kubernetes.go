// Package kubernetes runs each sandbox as a pod, and leaves the scheduling to the cluster.
//
// All that it needs goes through the API server. An environment is built once,
// kept as archives in this machine's cache, and streamed into each pod, so no
// image is ever pushed. A pod is used only once it has been shown to be offline.
package kubernetes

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
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

const (
	name = "kubernetes"

	defaultParallel        = 8
	defaultReady           = 2
	defaultStartSeconds    = 300
	defaultDeadlineMinutes = 240
	defaultLease           = 2 * time.Minute
)

// Options configures a [Backend]. The zero value is ready to use.
type Options struct {
	// Settings are the operator's, as [config.LoadKubernetes] gives them.
	Settings config.Kubernetes
	// Kubeconfig is a file to use in place of $KUBECONFIG, ~/.kube/config and the in-cluster account.
	Kubeconfig string
	// CacheDir holds the environments. Empty means a folder in the user's cache.
	CacheDir string
	// CacheBytes is the size past which the least recently used go. The default is 20 GiB.
	CacheBytes int64
	// Lease is how long a pod goes on without word from this process. The default is two minutes.
	Lease time.Duration
	// Progress, if set, is told of slow work, one line at a time. It may be called from several goroutines.
	Progress func(string)
}

// A Backend runs pods in one namespace. It implements [sandbox.Backend].
type Backend struct {
	options Options
	api     func() (*client, error)
	files   *store.Store
	// alive ends at Close, which waits for the work under way.
	alive context.Context
	stop  context.CancelFunc
	work  sync.WaitGroup

	cluster latest[survey]
	witness latest[*pod]

	mu     sync.Mutex
	pods   map[*pod]bool
	spares []*spare
	// waiting counts the runs that a quota holds up.
	waiting int
	// held keeps the environments in use from being pruned, by their IDs.
	held map[string]*store.Entry
}

var _ sandbox.Backend = (*Backend)(nil)

// New returns a backend, which first reaches for the cluster when it is used. Close it to end its pods.
func New(options Options) *Backend {
	s := &options.Settings
	s.Image = cmp.Or(s.Image, sandbox.DefaultImage)
	s.Parallel, s.Ready = cmp.Or(s.Parallel, defaultParallel), cmp.Or(s.Ready, new(defaultReady))
	s.StartSeconds, s.DeadlineMinutes = cmp.Or(s.StartSeconds, defaultStartSeconds), cmp.Or(s.DeadlineMinutes, defaultDeadlineMinutes)
	options.Lease = cmp.Or(options.Lease, defaultLease)
	if options.CacheDir == "" {
		dir, _ := os.UserCacheDir() // Without one, the store says how to name a folder.
		options.CacheDir = filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), dir, string(filepath.Separator)), "nomarmy")
	}
	b := &Backend{
		options: options, files: store.New(filepath.Join(options.CacheDir, name), options.CacheBytes),
		api:     sync.OnceValues(func() (*client, error) { return connect(options) }),
		cluster: newLatest[survey](), witness: newLatest[*pod](),
		pods: map[*pod]bool{}, held: map[string]*store.Entry{},
	}
	b.alive, b.stop = context.WithCancel(context.Background())
	return b
}

// Name is "kubernetes".
func (b *Backend) Name() string { return name }

// Probe starts a pod, shows that it is offline, and says by what means.
// Where no pod can be, the error wraps [sandbox.ErrUnavailable].
func (b *Backend) Probe(ctx context.Context) (string, error) {
	found, err := b.survey(ctx)
	return string(found.isolation), err
}

// Close deletes the backend's pods, those that wait for a run too. Cached environments stay.
func (b *Backend) Close() error {
	b.mu.Lock()
	b.stop()
	b.mu.Unlock()
	b.work.Wait()

	b.mu.Lock()
	pods := slices.Collect(maps.Keys(b.pods))
	for _, entry := range b.held {
		entry.Release()
	}
	clear(b.held)
	b.mu.Unlock()
	errs := make([]error, len(pods))
	var deleting sync.WaitGroup
	for i, p := range pods {
		deleting.Go(func() { errs[i] = p.Close() })
	}
	deleting.Wait()
	return errors.Join(errs...)
}

// Prune deletes the pods that dead processes left, and the environments that were not used for olderThan.
func (b *Backend) Prune(ctx context.Context, olderThan time.Duration) error {
	return errors.Join(b.files.Prune(ctx, time.Now().Add(-olderThan)), b.deleteAbandoned(ctx))
}

// deleteAbandoned leaves running pods alone: one without an owner ends by itself.
func (b *Backend) deleteAbandoned(ctx context.Context) error {
	api, err := b.api()
	if err != nil {
		return err
	}
	var listed struct{ Items []podState }
	if err := api.get(ctx, api.pods+"?labelSelector="+roleLabel, &listed); err != nil {
		return fmt.Errorf("list the pods: %w", err)
	}
	for _, state := range listed.Items {
		if state.abandoned() {
			err = errors.Join(err, api.deletePod(ctx, state.Metadata.Name))
		}
	}
	return err
}

var errClosed = errors.New("the sandbox is closed")

// begin counts work that Close has to wait for, and returns a context that Close ends.
func (b *Backend) begin(ctx context.Context) (_ context.Context, end func(), err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.alive.Err() != nil {
		return nil, nil, errClosed
	}
	b.work.Add(1)
	ctx, cancel := both(ctx, b.alive)
	return ctx, func() { cancel(); b.work.Done() }, nil
}

// both returns a context that also ends with another, for that one's cause.
func both(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	forget := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() { forget(); cancel(nil) }
}

func (b *Backend) progress(format string, args ...any) {
	if b.options.Progress != nil {
		b.options.Progress(fmt.Sprintf(format, args...))
	}
}

// A latest holds a value that one caller at a time may make or replace.
type latest[T any] chan T

func newLatest[T any]() latest[T] {
	l := make(latest[T], 1)
	l <- *new(T)
	return l
}

// update keeps the old value if renew fails.
func (l latest[T]) update(ctx context.Context, renew func(old T) (T, error)) (T, error) {
	select {
	case <-ctx.Done():
		return *new(T), ctx.Err()
	case value := <-l:
		next, err := renew(value)
		if err == nil {
			value = next
		}
		l <- value
		return next, err
	}
}

// onceMore repeats work whose pod was lost.
func onceMore[T any](work func() (T, error)) (T, error) {
	value, err := work()
	if errors.Is(err, sandbox.ErrLost) {
		return work()
	}
	return value, err
}
