package job

import (
	"context"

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
