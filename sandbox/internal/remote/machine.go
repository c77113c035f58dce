// Package remote drives a machine that is reached only by starting processes
// in it, as a container or a pod is. Files, commands and connections all travel
// as those processes' input and output.
package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/output"
	"github.com/nomarmy/nomarmy/sandbox/internal/relay"
)

// The users of a machine.
const (
	SandboxID   = "10001"
	SandboxUser = SandboxID + ":" + SandboxID
	// KeeperUser runs the processes that commands must neither signal nor inspect.
	KeeperUser = "65534:65534"
	// RootUser writes the files that commands must not change. A machine without root uses its keeper.
	RootUser = "0:0"
)

// ProxyVariables are unset for every command that does not name them.
const ProxyVariables = "http_proxy https_proxy ftp_proxy no_proxy HTTP_PROXY HTTPS_PROXY FTP_PROXY NO_PROXY"

// A Process is one shell script to start in a machine.
type Process struct {
	Script string
	Args   []string
	// User defaults to the sandbox's.
	User   string
	Env    []string
	Stdin  io.Reader
	Stdout io.Writer
}

// An Exit is how a process ended.
type Exit struct {
	Code   int
	Stderr string
}

// Exec runs a process to its end. It ends the process's input at [LastWord]. The end of ctx leaves the process running.
type Exec func(ctx context.Context, p Process) (Exit, error)

// A Machine is one running container or pod.
type Machine struct {
	Limits sandbox.Limits

	backend  string
	start    Exec
	close    func() error
	relay    func() *relay.Relay
	commands marks
}

// New returns a machine of the named backend. Its Close calls discard once.
func New(backend string, limits sandbox.Limits, exec Exec, discard func() error) *Machine {
	m := &Machine{Limits: limits.WithDefaults(), backend: backend, start: exec, close: sync.OnceValue(discard)}
	m.relay = sync.OnceValue(m.startRelay)
	return m
}

// Close ends every process and discards every write.
func (m *Machine) Close() error { return m.close() }

// LastWord ends the standard error of each of our scripts. An engine that
// lost a process may report status 0 for it, but cannot make up this.
const LastWord = "nomarmy: done\n"

// finish says the last word, at which exec ends the input, and reads the rest
// of that: Podman drops the output of a process that leaves input unread.
const finish = "\nprintf '" + LastWord + "' >&2; cat >/dev/null\n"

// Do runs one of our own scripts, which has to succeed.
func (m *Machine) Do(ctx context.Context, p Process) error {
	p.Script = "set -e\n" + p.Script + finish
	end, err := m.start(ctx, p)
	if err == nil && (end.Code != 0 || !strings.HasSuffix(end.Stderr, LastWord)) {
		err = fmt.Errorf("status %d in the container: %s", end.Code, strings.TrimSpace(end.Stderr))
	}
	return err
}

// Collect gives the result of a program that runs beside the machine.
func (m *Machine) Collect(run func(stdout io.Writer) (Exit, error)) (sandbox.Result, error) {
	began, tail := time.Now(), output.New(m.Limits.OutputBytes, nil)
	end, err := run(tail)
	_, _ = io.WriteString(tail, end.Stderr)
	result := sandbox.Result{ExitCode: end.Code, Duration: time.Since(began)}
	result.Output, result.Truncated = tail.Bytes()
	return result, err
}

// Pipe streams what write produces into read, and returns the error that came first.
func Pipe(write func(io.Writer) error, read func(io.Reader) error) error {
	r, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(w)
		written <- err
		w.CloseWithError(err)
	}()
	err := read(r)
	if err == nil {
		_, err = io.Copy(io.Discard, r)
	}
	r.CloseWithError(err)
	return cmp.Or(<-written, err)
}

// Merge joins sets of variables, the later over the earlier.
func Merge(sets ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}
