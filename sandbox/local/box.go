package local

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/output"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

// A box is a machine as a [sandbox.Sandbox].
type box struct {
	machine
	env         map[string]string
	outputBytes int
	// held are the cache entries that the machine reads.
	held  []*store.Entry
	close sync.Once
}

func (b *box) Close() (err error) {
	b.close.Do(func() {
		err = b.machine.Close()
		release(b.held)
	})
	return err
}

func release(entries []*store.Entry) {
	for _, entry := range entries {
		entry.Release()
	}
}

func (b *box) Run(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	if err := ctx.Err(); err != nil {
		return sandbox.Result{}, err
	}
	stdin, err := feed(command.Stdin)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer stdin.Close()
	tail := output.New(b.outputBytes, command.Output)
	out, drain, err := collect(tail)
	if err != nil {
		return sandbox.Result{}, err
	}
	limited := ctx
	if command.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, command.Timeout)
		defer cancel()
	}
	began := time.Now()
	status, err := b.Exec(limited, command.Script, environ(merge(b.env, command.Env)), stdin, out)
	result := sandbox.Result{ExitCode: status, TimedOut: limited.Err() != nil && ctx.Err() == nil, Duration: time.Since(began)}
	if result.TimedOut && errors.Is(err, context.DeadlineExceeded) {
		result.ExitCode, err = killed, nil
	}
	drain()
	result.Output, result.Truncated = tail.Bytes()
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, err
}

// killed is the status of a command that SIGKILL ended.
const killed = 128 + 9

func environ(env map[string]string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// feed returns a pipe that gives what input does. A command never gets one of
// the host's own files, such as its terminal.
func feed(input io.Reader) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		if input != nil {
			_, _ = io.Copy(w, input) // a command need not read it all
		}
		_ = w.Close()
	}()
	return r, nil
}

// A process that outlives its command may keep the pipe open. So after the
// command, reading stops at a silence, or past what a pipe can hold.
const (
	silence  = time.Second
	pipeSize = 1 << 20
)

// collect returns a pipe to sink, and a function that closes it and waits for what it still holds.
func collect(sink io.Writer) (pipe *os.File, drain func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	done := make(chan struct{})
	go func() {
		_, _ = io.Copy(sink, r)
		close(done)
	}()
	return w, func() {
		defer r.Close()
		_ = w.Close()
		_ = r.SetReadDeadline(time.Now())
		<-done
		_ = r.SetReadDeadline(time.Now().Add(silence))
		// Reading first keeps a slow sink from using up the time.
		rest, _ := io.ReadAll(io.LimitReader(r, pipeSize))
		if len(rest) > 0 {
			_, _ = sink.Write(rest)
		}
	}, nil
}
