package remote

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/output"
)

//go:embed sweep.sh
var sweepFunction string

// supervisor runs a command in a session of its own, then ends what it left.
// Its arguments are a mark, the marks to spare, the largest file in blocks,
// the variables to unset, PATH and the script.
const supervisor = `setsid=$(command -v setsid)
(
	cd ` + sandbox.WorkDir + ` && ulimit -m "$1" && ulimit -f "$3" && ulimit -c 0 || exit
	unset OLDPWD $4
	export PATH="$5"
	echo started >&2
	exec $setsid /bin/sh -c "$6" 2>&1
)
status=$?
sweep "$1" "$2"` + finish + `exit $status`

const (
	killedStatus = 128 + 9
	// killTimeout is how long a command may take to die before its machine goes with it.
	killTimeout = 15 * time.Second
)

// marks numbers a machine's commands, as sweep.sh explains.
type marks struct {
	mu      sync.Mutex
	count   int64
	running []string
}

// take returns a new mark, and those of the commands that are running.
func (m *marks) take() (mark, others string) {
	const petabyte = 1 << 40 // in kilobytes, so that no program takes it for a real limit
	m.mu.Lock()
	defer m.mu.Unlock()
	m.count++
	mark, others = strconv.FormatInt(petabyte+m.count, 10), strings.Join(m.running, " ")
	m.running = append(m.running, mark)
	return mark, others
}

func (m *marks) release(mark string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running = slices.DeleteFunc(m.running, func(other string) bool { return other == mark })
}

// run runs a command, whose Env has to be whole, and ends all that it started.
func (m *Machine) run(ctx context.Context, user string, command sandbox.Command) (sandbox.Result, error) {
	if err := ctx.Err(); err != nil {
		return sandbox.Result{}, err
	}
	mark, others := m.commands.take()
	defer m.commands.release(mark)
	tail := output.New(m.Limits.OutputBytes, command.Output)
	p := m.supervised(command, mark, others)
	p.User, p.Stdout = user, tail
	sweep := Process{Script: sweepFunction + `sweep "$@"`, Args: []string{mark, others}, User: user}

	limited, cancel := context.WithCancel(ctx)
	if command.Timeout > 0 {
		defer time.AfterFunc(command.Timeout, cancel).Stop()
	}
	defer cancel()
	began := time.Now()
	end, interrupted, err := m.await(limited, p, sweep)
	result := sandbox.Result{ExitCode: end.Code, TimedOut: interrupted, Duration: time.Since(began)}
	result.Output, result.Truncated = tail.Bytes()
	if err != nil || ctx.Err() != nil {
		return sandbox.Result{}, cmp.Or(ctx.Err(), fmt.Errorf("run a command on %s: %w", m.backend, err))
	}
	return result, nil
}

func (m *Machine) supervised(command sandbox.Command, mark, others string) Process {
	unset := slices.DeleteFunc(strings.Fields(ProxyVariables), func(name string) bool { return command.Env[name] != "" })
	blocks := strconv.FormatInt(int64(m.Limits.ScratchMB)*2048, 10)
	p := Process{
		Script: sweepFunction + supervisor, Stdin: command.Stdin,
		Args: []string{mark, others, blocks, strings.Join(unset, " "), command.Env["PATH"], command.Script},
	}
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		// The supervisor keeps the image's PATH, on which commands cannot put programs.
		if name != "PATH" {
			p.Env = append(p.Env, name+"="+command.Env[name])
		}
	}
	return p
}

// await runs p, and kills it at the end of ctx.
func (m *Machine) await(ctx context.Context, p, sweep Process) (end Exit, interrupted bool, err error) {
	attached, detach := context.WithCancel(context.WithoutCancel(ctx))
	defer detach()
	done := make(chan struct{})
	go func() {
		defer close(done)
		if end, err = m.start(attached, p); err == nil {
			err = m.confirm(attached, end, sweep)
		}
	}()
	select {
	case <-done:
		return end, false, err
	case <-ctx.Done():
	}
	if m.kill(attached, sweep, done) {
		return end, true, err
	}
	detach()
	<-done
	return Exit{Code: killedStatus}, true, m.Close()
}

// confirm tells a command's own end from the end of its container.
func (m *Machine) confirm(ctx context.Context, end Exit, sweep Process) error {
	started := strings.Contains(end.Stderr, "started\n")
	switch {
	case started && strings.HasSuffix(end.Stderr, LastWord):
		return nil
	case started && end.Code > 128:
		// The command may have killed its supervisor. Then the container still works.
		if err := m.Do(ctx, sweep); err != nil {
			return fmt.Errorf("the container ended under the command: %w", err)
		}
		return nil
	default:
		return errors.New("the command did not start, or the engine lost it: " + strings.TrimSpace(end.Stderr))
	}
}

// kill sweeps until done. One sweep may come before the command has its mark.
func (m *Machine) kill(ctx context.Context, sweep Process, done <-chan struct{}) bool {
	ctx, cancel := context.WithTimeout(ctx, killTimeout)
	defer cancel()
	for {
		_ = m.Do(ctx, sweep) // Only done tells whether it worked.
		select {
		case <-done:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(250 * time.Millisecond):
		}
	}
}
