// Package sandbox defines where untrusted code runs.
//
// A [Backend] prepares an [Environment] from a [Recipe], once for each recipe
// key and with the network on. The environment then starts any number of
// disposable, offline [Sandbox] values, each with a private view of a tree.
// Nothing that a sandbox writes outlives it.
package sandbox

import (
	"context"
	"errors"
	"io"
	"time"
)

// DefaultImage serves the backends that need an image, where the operator names none.
const DefaultImage = "docker.io/library/buildpack-deps:bookworm"

// The folders that every backend provides, at the same paths, so that recipes
// and build caches do not depend on the backend.
const (
	// WorkDir holds the tree, over whatever the recipe's steps left there.
	WorkDir = "/workspace"
	// DepsDir holds what the recipe's steps installed outside the tree.
	DepsDir = "/deps"
	// CacheDir holds build caches: empty, or as [Spec.Warm] left them.
	CacheDir = "/cache"
	// ToolsDir holds the packages that were fetched for a recipe's tools.
	ToolsDir = "/opt/nomarmy"
	// HomeDir is $HOME. It starts empty.
	HomeDir = "/home/sandbox"
)

// ErrUnavailable is wrapped by errors that mean that a backend cannot work on
// this machine or for this recipe. Their text gives the remedy.
var ErrUnavailable = errors.New("sandbox unavailable")

// ErrLost is wrapped by errors that mean that a sandbox was taken away or never
// got a machine, through no fault of its commands. A new one may well work.
var ErrLost = errors.New("sandbox lost")

// A Backend is one way to isolate commands. It is safe for concurrent use.
type Backend interface {
	// Name identifies the backend in reports.
	Name() string
	// Prepare builds the recipe, or finds it built. Concurrent calls for one
	// key, from any process, build it once.
	Prepare(ctx context.Context, recipe Recipe) (Environment, error)
}

// An Environment is a built recipe. It is safe for concurrent use.
type Environment interface {
	Build() Build
	Start(ctx context.Context, spec Spec) (Sandbox, error)
}

// Build says how an environment came to be.
type Build struct {
	// Key identifies the environment's content.
	Key string
	// Cached is true when nothing had to be installed.
	Cached bool
	// Failures lists the steps that failed. The other steps still ran.
	Failures []StepFailure
	// Tools names the tools that came from conda-forge.
	Tools []string
	// Parallel is how many sandboxes one verification should run at once. Zero leaves that to this machine's size.
	Parallel int
}

// A StepFailure is a recipe step that exited with an error.
type StepFailure struct {
	Step string
	// Output is the end of what the step printed.
	Output string
}

// Spec describes one sandbox.
type Spec struct {
	// Base is the trusted tree. Backends cache it by its ID.
	Base Snapshot
	// Diff is laid over Base. Its files are dated later than anything in
	// Base or CacheDir, so that no build tool takes them for unchanged.
	Diff Diff
	// Dated, if set, gives the Diff to lay instead, once the backend knows the
	// dates of Base's files and of the Diff's. A git index has to hold them.
	Dated func(base, diff time.Time) Diff
	// Env is added to the recipe's variables. The host's are never passed.
	Env    map[string]string
	Limits Limits
	// Warm lists commands that run once, in a sandbox of Base alone, whatever
	// their exit status. What they leave in CacheDir is remembered by
	// environment, Base and scripts, and each sandbox gets a private view of it.
	Warm []Command
	// Carry names folders of CacheDir that Warm starts with, as an earlier
	// warm-up left them: one of this environment, or else of a trusted one of
	// the same [Recipe.Repository]. Their files are dated before all sources, so
	// name only caches that go by content, or that rebuild for a newer source.
	Carry []string
	// UntrustedWarm says that the change had a part in the Warm commands. They
	// start from earlier warm-ups, but no other starts from what they leave.
	UntrustedWarm bool
	// Hosts are names for the private loopback, in a sandbox that is a [Network].
	Hosts []string
}

// Laid returns the diff that a backend lays, given the dates that it gives the files.
func (s Spec) Laid(base, diff time.Time) Diff {
	if s.Dated == nil {
		return s.Diff
	}
	return s.Dated(base, diff)
}

// A Sandbox is a running, disposable machine. Its commands share files and a
// private loopback, and may run at the same time.
type Sandbox interface {
	// Run runs one command to its end, then ends all that it left running.
	// A nonzero exit or a timeout is a Result; an error is a fault of the
	// sandbox or the end of ctx.
	Run(ctx context.Context, command Command) (Result, error)
	// Changes lists how WorkDir differs from its state at the start.
	Changes(ctx context.Context) (Changes, error)
	// Read calls visit with each named regular file or symlink of WorkDir.
	// It never follows a symlink, in any part of a path, and passes over
	// paths that do not exist.
	Read(ctx context.Context, paths []string, visit func(File) error) error
	// Close ends every process and discards every write.
	Close() error
}

// A Command is a shell script, run by sh -c in WorkDir.
type Command struct {
	Script string
	// Env is added to the sandbox's variables.
	Env   map[string]string
	Stdin io.Reader
	// Output, if set, receives standard output and standard error as they
	// come, uncut.
	Output io.Writer
	// Timeout of zero leaves only the context's deadline.
	Timeout time.Duration
}

// Result is how a command ended.
type Result struct {
	// ExitCode is 128 plus the signal's number for a killed command.
	ExitCode int
	TimedOut bool
	// Output is standard output and standard error, interleaved. Past
	// [Limits.OutputBytes] only the end is kept, and Truncated is set.
	Output    []byte
	Truncated bool
	Duration  time.Duration
}

// Passed reports whether the command ended in time with status 0.
func (r Result) Passed() bool { return r.ExitCode == 0 && !r.TimedOut }
