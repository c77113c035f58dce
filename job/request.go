package job

import (
	"time"

	"github.com/nomarmy/nomarmy/verify"
)

// A Request is a task for a worker.
type Request struct {
	Task string
	// Acceptance lists what has to be true of the result.
	Acceptance []string
	// Mode defaults to [ModeScout] for a review, else the role's, else [ModeImplement].
	Mode Mode

	// Agent names one of the operator's agents, and Role one of the army's
	// roles. Give at most one. The job waits in that agent's queue.
	Agent, Role string
	// Model replaces the role's and the agent's.
	Model string
	// Worker, if set, does the work, in the named agent's place if there is one.
	Worker Worker

	// Base is the commit that the work starts from. The default is HEAD.
	Base   string
	Verify verify.Options
	// Stakes default to normal. A judge that reads the task may raise them.
	Stakes Stakes
	// Timeout limits the worker, over all rounds. The default is 30 minutes.
	Timeout time.Duration

	// ContinueFrom names an ended job. This one starts with its work and its
	// findings, and by default has its task, agent, criteria, profile and stakes.
	// With a Base, the work is carried onto that, and the worker resolves any conflict.
	ContinueFrom string
	// TestsFrom names a job of [ModeTests]. This one starts from its commit, and has to pass its tests without touching them.
	TestsFrom string
	// Freeze holds globs of other tests that have to pass untouched.
	Freeze []string
	// Repair is how often a blocked or untested change goes back to its worker.
	// Nil means once for one of the operator's agents, and never for any other worker.
	Repair *int
	// Reviews names the job whose commit a scout is to review.
	Reviews string
	// RunID names the run whose limits apply.
	RunID string

	// Progress, if set, is told of this job's long steps, beside the repository's own listener. Calls may overlap.
	Progress func(step string)
}
