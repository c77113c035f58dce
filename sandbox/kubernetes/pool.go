package kubernetes

import (
	"context"
	"slices"
	"time"
)

// spareLife is how long a started pod waits for a run.
const spareLife = 5 * time.Minute

// A spare is a pod that was started ahead of need.
type spare struct {
	shape shape
	// offer gives the pod to one taker. It is closed if there is none to give.
	offer chan *pod
	drop  context.CancelFunc
}

// take returns a fresh pod that is known to be offline.
func (b *Backend) take(ctx context.Context, s shape) (*pod, error) {
	if next := b.nextSpare(s); next != nil {
		defer next.drop()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case p, ok := <-next.offer:
			if ok && p.check(ctx) == nil {
				return p, nil
			} else if ok {
				_ = p.Close() // It is gone already, or ends by itself.
			}
		}
	}
	return b.launchOffline(ctx, s, true)
}

// nextSpare claims the oldest spare of a shape, if there is one, and starts others for the runs to come.
func (b *Backend) nextSpare(s shape) (next *spare) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.fetching {
		return nil
	}
	if i := slices.IndexFunc(b.spares, func(other *spare) bool { return other.shape == s }); i >= 0 {
		next = b.spares[i]
		b.spares = slices.Delete(b.spares, i, i+1)
	} else if len(b.spares) > 0 {
		b.spares[0].drop()
		b.spares = b.spares[1:]
	}
	for len(b.spares) < *b.options.Settings.Ready && b.waiting == 0 && b.alive.Err() == nil {
		b.addSpare(s, func(ctx context.Context) (*pod, error) { return b.launchOffline(ctx, s, false) })
	}
	return next
}

// addSpare needs b.mu.
func (b *Backend) addSpare(s shape, start func(context.Context) (*pod, error)) {
	ctx, drop := context.WithCancel(b.alive)
	added := &spare{shape: s, offer: make(chan *pod), drop: drop}
	b.spares = append(b.spares, added)
	b.work.Go(func() {
		defer drop()
		defer close(added.offer)
		defer b.forget(added)
		p, err := start(ctx)
		if err != nil {
			return // The run that would have taken it meets the same fault, and reports it.
		}
		select {
		case added.offer <- p:
			return
		case <-ctx.Done():
		case <-time.After(spareLife):
		}
		_ = p.Close() // A pod that stays ends by itself.
	})
}

// keepAsSpare saves an unused pod for the first run.
func (b *Backend) keepAsSpare(s shape, p *pod) error {
	b.mu.Lock()
	wanted := len(b.spares) < *b.options.Settings.Ready && b.alive.Err() == nil
	if wanted {
		b.addSpare(s, func(context.Context) (*pod, error) { return p, nil })
	}
	b.mu.Unlock()
	if wanted {
		return nil
	}
	return p.Close()
}

func (b *Backend) forget(gone *spare) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spares = slices.DeleteFunc(b.spares, func(other *spare) bool { return other == gone })
}

// makeRoom gives up the spares, and starts no more while a run waits for the quota.
func (b *Backend) makeRoom() (done func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, unclaimed := range b.spares {
		unclaimed.drop()
	}
	b.spares = nil
	b.waiting++
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiting--
	}
}
