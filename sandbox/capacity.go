package sandbox

import "context"

// A Capacity caps the sandboxes that are at work at once, across all the calls that share it. Nil is no cap.
type Capacity struct{ places chan struct{} }

// NewCapacity returns a capacity of n sandboxes, and at least one.
func NewCapacity(n int) *Capacity { return &Capacity{make(chan struct{}, max(n, 1))} }

// Take waits for a place. The only error is the context's.
func (c *Capacity) Take(ctx context.Context) (release func(), err error) {
	if c == nil {
		return func() {}, nil
	}
	select {
	case c.places <- struct{}{}:
		return func() { <-c.places }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
