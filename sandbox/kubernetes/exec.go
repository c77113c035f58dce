package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/output"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

// In this protocol, which Kubernetes has spoken since 1.30, a message's first byte is its channel.
const (
	execProtocol = "v5.channel.k8s.io"

	stdinChannel, stdoutChannel, stderrChannel, statusChannel, closeChannel = 0, 1, 2, 3, 255

	stderrBytes = 2000
	// pingEvery keeps load balancers from cutting off a quiet command.
	pingEvery = 20 * time.Second
)

// launcher takes its command from its input, since an exec's arguments go into the cluster's audit log.
// The API server reports status 0 for a process whose node it lost. So the launcher prints
// the true status, and ends with one of its own, which arrives only after all the output.
const (
	launcherStatus = 86
	statusPrefix   = "nomarmy: status "
	launcher       = `nl='
'
unset ` + serviceVariables + `
IFS= read -r line && (eval "$line")
printf '` + statusPrefix + `%d' $? >&2
exit 86`
	// signalled is the status past which a process was killed.
	signalled = 128
)

// exec implements [remote.Exec]. A container has one user, so the others' processes run in the keeper's.
func (p *pod) exec(ctx context.Context, process remote.Process) (remote.Exit, error) {
	container := keeperContainer
	if cmp.Or(process.User, remote.SandboxUser) == remote.SandboxUser {
		container = runContainer
	}
	words := slices.Concat([]string{"exec", "env", "--"}, process.Env, []string{"/bin/sh", "-c", process.Script, "sh"}, process.Args)
	var stdin io.Reader = strings.NewReader(strings.ReplaceAll(shell.Quote(words...), "\n", `'"$nl"'`) + "\n")
	if process.Stdin != nil {
		stdin = io.MultiReader(stdin, process.Stdin)
	}
	end, err := p.execute(ctx, container, []string{"/bin/sh", "-c", launcher}, stdin, process.Stdout)
	if err != nil {
		return end, err
	}
	if end.Code > signalled {
		return end, p.check(ctx) // Either a command killed the launcher, or the pod is ending.
	}
	if at := strings.LastIndex(end.Stderr, statusPrefix); at >= 0 && end.Code == launcherStatus {
		code, err := strconv.Atoi(end.Stderr[at+len(statusPrefix):])
		if err == nil && code > signalled {
			err = p.check(ctx)
		}
		return remote.Exit{Code: code, Stderr: end.Stderr[:at]}, err
	}
	return end, p.lost("a process in it was cut off: " + end.Stderr)
}

// execute runs a program in one of the pod's containers.
func (p *pod) execute(ctx context.Context, container string, argv []string, stdin io.Reader, stdout io.Writer) (remote.Exit, error) {
	ctx, cancel := both(ctx, p.alive)
	defer cancel()
	query := url.Values{"container": {container}, "command": argv, "stdin": {strconv.FormatBool(stdin != nil)}, "stdout": {"true"}, "stderr": {"true"}}
	conn, err := p.dial(ctx, p.address+"/exec?"+query.Encode())
	if err != nil {
		return remote.Exit{}, cmp.Or(context.Cause(ctx), err)
	}
	defer conn.CloseNow() //nolint:errcheck // The process's end is what counts.
	conn.SetReadLimit(-1)
	go every(ctx, pingEvery, func() { _ = conn.Ping(ctx) })
	endInput := sync.OnceFunc(func() { _ = conn.Write(ctx, websocket.MessageBinary, []byte{closeChannel, stdinChannel}) })
	if stdin != nil {
		go func() {
			// A process may leave its input unread. Our own scripts fail on one that is cut short.
			_, _ = io.Copy(inputWriter{ctx, conn}, stdin)
			endInput()
		}()
	}
	end, err := p.receive(ctx, conn, cmp.Or(stdout, io.Discard), endInput)
	if err != nil {
		return end, cmp.Or(context.Cause(ctx), err)
	}
	return end, nil
}

func (p *pod) dial(ctx context.Context, address string) (conn *websocket.Conn, err error) {
	err = persist(ctx, busyPatience, p.api.passing, func() error {
		var response *http.Response
		//nolint:bodyclose // Dial has closed it.
		conn, response, err = websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: p.api.streams, Subprotocols: []string{execProtocol}})
		if err == nil {
			return nil
		}
		if response != nil && response.Body != nil {
			err = refusal(response)
		}
		return cmp.Or(p.check(ctx), fmt.Errorf("start a process in a pod, on Kubernetes 1.30 or later: %w", err))
	})
	return conn, err
}

func (p *pod) receive(ctx context.Context, conn *websocket.Conn, stdout io.Writer, endInput func()) (remote.Exit, error) {
	stderr := output.New(stderrBytes, nil)
	for {
		_, message, err := conn.Read(ctx)
		if err != nil {
			return remote.Exit{}, p.lost("the connection to it broke: " + err.Error())
		}
		if len(message) < 2 {
			continue
		}
		switch data := message[1:]; message[0] {
		case stdoutChannel:
			if _, err := stdout.Write(data); err != nil {
				return remote.Exit{}, err
			}
		case stderrChannel:
			_, _ = stderr.Write(data)
			if bytes.Contains(data, []byte(remote.LastWord)) {
				go endInput()
			}
		case statusChannel:
			code, err := exitCode(data)
			if err != nil {
				return remote.Exit{}, p.lost(err.Error())
			}
			text, _ := stderr.Bytes()
			return remote.Exit{Code: code, Stderr: string(text)}, nil
		}
	}
}

func exitCode(data []byte) (int, error) {
	var end status
	if err := json.Unmarshal(data, &end); err != nil {
		return 0, err
	}
	for _, cause := range end.Details.Causes {
		if cause.Reason == "ExitCode" {
			return strconv.Atoi(cause.Message)
		}
	}
	if end.Message != "" {
		return 0, errors.New(end.Message)
	}
	return 0, nil
}

func (p *pod) lost(how string) error {
	return fmt.Errorf("%w: the pod %s: %s", sandbox.ErrLost, p.name, strings.TrimSpace(how))
}

type inputWriter struct {
	ctx  context.Context
	conn *websocket.Conn
}

func (w inputWriter) Write(data []byte) (int, error) {
	const chunkBytes = 64 << 10
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err := w.conn.Write(w.ctx, websocket.MessageBinary, append([]byte{stdinChannel}, chunk...)); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// every calls work after each pause, until ctx ends.
func every(ctx context.Context, pause time.Duration, work func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			work()
		}
	}
}
