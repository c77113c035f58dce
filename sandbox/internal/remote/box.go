package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/relay"
)

// A Box is a machine that holds a tree. It implements [sandbox.Network].
type Box struct {
	*Machine
	env     map[string]string
	atStart listing
}

// Open runs the script first in WorkDir, lays a diff over what is then there, and notes the state for Changes.
func (m *Machine) Open(ctx context.Context, first string, diff sandbox.Diff, date time.Time, env map[string]string) (*Box, error) {
	atStart, err := list(func(stdout io.Writer) error {
		return m.lay(ctx, diff, date, Process{Script: first + "\n" + applyDiff + listFiles, Stdout: stdout})
	})
	if err != nil {
		return nil, fmt.Errorf("lay out the tree: %w", err)
	}
	return &Box{Machine: m, env: env, atStart: atStart}, nil
}

// Loopback gives a machine without a tree to a gateway.
func (m *Machine) Loopback() sandbox.Network { return &Box{Machine: m} }

// Run implements [sandbox.Sandbox].
func (b *Box) Run(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	command.Env = Merge(b.env, command.Env)
	return b.run(ctx, SandboxUser, command)
}

// Listen implements [sandbox.Network].
func (b *Box) Listen(ctx context.Context, port int) (net.Listener, error) {
	return b.relay().Listen(ctx, port)
}

// Dial implements [sandbox.Network].
func (b *Box) Dial(ctx context.Context, port int) (net.Conn, error) { return b.relay().Dial(ctx, port) }

const runRelay = `command -v perl >/dev/null || { echo 'the image has no perl: add it to environment.packages' >&2; exit 1; }
exec perl -e "$1"`

// startRelay runs the relay as a user whom commands can neither signal nor inspect. It ends with the machine.
func (m *Machine) startRelay() *relay.Relay {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	go func() {
		end, err := m.start(context.Background(), Process{Script: runRelay, Args: []string{relay.Script}, User: KeeperUser, Stdin: stdin, Stdout: stdout})
		stdout.CloseWithError(cmp.Or(err, errors.New(cmp.Or(strings.TrimSpace(end.Stderr), "the container is gone"))))
		_ = stdin.Close()
	}()
	return relay.New(input, output)
}
