// Package progress carries a call's own listener in its context.
package progress

import "context"

// An Event is one step of a call. It has the fields of verify.Progress.
type Event struct {
	Stage, Step string
	Tests       int
}

type key struct{}

// With adds a listener to those that ctx has.
func With(ctx context.Context, listen func(Event)) context.Context {
	return context.WithValue(ctx, key{}, func(event Event) {
		listen(event)
		Tell(ctx, event)
	})
}

// Heard reports whether ctx has a listener.
func Heard(ctx context.Context) bool { return ctx.Value(key{}) != nil }

// Tell passes an event to the listeners of ctx.
func Tell(ctx context.Context, event Event) {
	if listen, ok := ctx.Value(key{}).(func(Event)); ok {
		listen(event)
	}
}

// Teller returns a function that tells both ctx and also, if that is not nil, of each step of a stage.
func Teller(ctx context.Context, stage string, also func(step string)) func(step string) {
	return func(step string) {
		if also != nil {
			also(step)
		}
		Tell(ctx, Event{Stage: stage, Step: step})
	}
}
