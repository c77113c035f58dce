package job

import (
	"context"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
)

// A Worker makes a change. What it says of its work is only a claim: the files
// that it leaves in the sandbox are frozen and judged, even if it fails.
type Worker interface {
	Work(ctx context.Context, assignment Assignment) (WorkResult, error)
}

// An Assignment is what a worker is given.
type Assignment struct {
	// Brief is the task, with how it will be judged and how to report on it.
	Brief string
	// Sandbox is offline, and holds a private view of the base with its dependencies.
	Sandbox sandbox.Sandbox
	// ReadOnly says that the worker is to look and report, and change nothing.
	ReadOnly bool
	// MaxUSD, if above zero, is the most that the worker may spend.
	MaxUSD float64
	// Observe takes what the worker does, for the job's transcript and its status.
	Observe Observer
	// Mask, if set, takes the repository's credentials out of a command's output, by value. Use it before a model reads that.
	Mask func(output string) string
}

// An Observer is told of events. Calls may overlap.
type Observer func(Event)

// Tell passes an event on. A nil Observer drops it.
func (o Observer) Tell(event Event) {
	if o != nil {
		o(event)
	}
}

// An EventKind says who acted.
type EventKind string

// The kinds. A worker tells of the first three.
const (
	EventSaid   EventKind = "said"
	EventCall   EventKind = "call"
	EventResult EventKind = "result"
	EventBrief  EventKind = "brief"
	EventStep   EventKind = "step"
)

// An Event is one entry of a job's transcript.
type Event struct {
	// Time is filled in by the job.
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	Tool string    `json:"tool,omitempty"`
	Text string    `json:"text"`
	// Usage, if set, is all that the worker has spent on this assignment.
	Usage Usage `json:"usage,omitzero"`
}

// A WorkResult is a worker's own account.
type WorkResult struct {
	// Report is the worker's last words.
	Report string
	// Usage is filled in even when the worker fails.
	Usage Usage
	// HostTools is true if the worker had tools that run outside the sandbox.
	HostTools bool
}
