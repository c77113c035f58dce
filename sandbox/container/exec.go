package container

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/nomarmy/nomarmy/sandbox/internal/output"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

// exec runs p to its end. The end of ctx leaves it running.
func (m *machine) exec(ctx context.Context, p remote.Process) (remote.Exit, error) {
	argv := append([]string{"/bin/sh", "-c", p.Script, "sh"}, p.Args...)
	return m.execute(ctx, container.ExecOptions{Cmd: argv, User: cmp.Or(p.User, remote.SandboxUser), Env: p.Env}, p.Stdin, p.Stdout)
}

func (m *machine) execute(ctx context.Context, options container.ExecOptions, stdin io.Reader, stdout io.Writer) (remote.Exit, error) {
	api := m.backend.api
	options.AttachStdin, options.AttachStdout, options.AttachStderr = stdin != nil, true, true
	created, err := api.ContainerExecCreate(ctx, m.name, options)
	if err != nil {
		return remote.Exit{}, err
	}
	stream, err := api.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{})
	if err != nil {
		return remote.Exit{}, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	if stdin != nil {
		go func() {
			// A process may leave its input unread. Our own scripts fail on one that is cut short.
			_, _ = io.Copy(stream.Conn, stdin)
			_ = stream.CloseWrite()
		}()
	}
	stderr := output.New(2000, nil)
	watch := writerFunc(func(text []byte) {
		if stdin != nil && bytes.Contains(text, []byte(remote.LastWord)) {
			go stream.CloseWrite() //nolint:errcheck // The process's end is what counts.
		}
	})
	if _, err := stdcopy.StdCopy(cmp.Or(stdout, io.Discard), io.MultiWriter(stderr, watch), stream.Reader); err != nil {
		return remote.Exit{}, cmp.Or(ctx.Err(), err)
	}
	code, err := m.exitCode(ctx, created.ID)
	text, _ := stderr.Bytes()
	return remote.Exit{Code: code, Stderr: string(text)}, err
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// exitCode waits for the engine to note the end of a process whose output has ended.
func (m *machine) exitCode(ctx context.Context, id string) (int, error) {
	for delay := 2 * time.Millisecond; delay < 10*time.Second; delay *= 2 {
		state, err := m.backend.api.ContainerExecInspect(ctx, id)
		if err != nil || !state.Running {
			return state.ExitCode, err
		}
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(delay):
		}
	}
	return 0, errors.New("the engine cut off the output of a running command")
}
