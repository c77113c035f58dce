// Package job holds what is known of a job: a task that a worker did and nomArmy judged.
//
// A [Record] is all that is kept of one, and a [Summary] the part that lists need.
// Its [Gate] says whether its commit may be integrated. A [RunStatus] is a group
// of jobs under one set of limits.
//
// These are plain values, whose JSON is what the command prints. Package nomarmy
// runs jobs, and reads and writes their records.
package job

// A Mode is the kind of a job.
type Mode string

// The modes. Only ModeImplement and ModeTests commit.
const (
	// ModeImplement has a worker make a change.
	ModeImplement Mode = "implement"
	// ModeTests has a worker write tests that fail, for a later job to meet. Its commit is not integrated alone.
	ModeTests Mode = "tests"
	// ModeScout has a worker answer a question, with citations that are looked up in the base.
	ModeScout Mode = "scout"
	// ModeDecompose is a scout that splits a task into subtasks.
	ModeDecompose Mode = "decompose"
	// ModeVerify has no worker. It verifies what the job's base adds to HEAD, under the checkout's rules.
	ModeVerify Mode = "verify"
)

// ReadOnly reports whether the mode's worker answers in words, and changes nothing.
func (m Mode) ReadOnly() bool { return m == ModeScout || m == ModeDecompose }

// Commits reports whether the mode's worker makes a change.
func (m Mode) Commits() bool { return m == ModeImplement || m == ModeTests }

// Stakes say how much a mistake would cost.
type Stakes string

// The stakes. A job with high stakes needs a profile and the revert check, and
// a review by another vendor's agent before it is integrated.
const (
	StakesNormal Stakes = "normal"
	StakesHigh   Stakes = "high"
)

// A State says how far a job got.
type State string

// The states. Only a finished job has a verdict.
const (
	Queued    State = "queued"
	Running   State = "running"
	Verifying State = "verifying"
	Finished  State = "finished"
	// Failed means that nomArmy itself could not do the job.
	Failed State = "failed"
	// Interrupted means that the job was cancelled, or that its process died.
	Interrupted State = "interrupted"
)

// Active reports whether the job has yet to end.
func (s State) Active() bool { return s == Queued || s == Running || s == Verifying }
