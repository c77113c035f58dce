package container

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container/internal/relay"
)

var _ sandbox.Engine = (*box)(nil)

const runRelay = `command -v perl >/dev/null || { echo 'the image has no perl: add it to environment.packages' >&2; exit 1; }
exec perl -e "$1"`

// startRelay runs the relay as a user whom commands can neither signal nor inspect. It ends with the machine.
func (m *machine) startRelay() *relay.Relay {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	go func() {
		end, err := m.exec(context.Background(), process{script: runRelay, args: []string{relay.Script}, user: keeperUser, stdin: stdin, stdout: stdout})
		stdout.CloseWithError(cmp.Or(err, errors.New(cmp.Or(strings.TrimSpace(end.stderr), "the container is gone"))))
		_ = stdin.Close()
	}()
	return relay.New(input, output)
}

// asBox gives a machine's loopback to a gateway.
func (m *machine) asBox() *box { return &box{machine: m, relay: sync.OnceValue(m.startRelay)} }

func (b *box) Listen(ctx context.Context, port int) (net.Listener, error) {
	return b.relay().Listen(ctx, port)
}

func (b *box) Dial(ctx context.Context, port int) (net.Conn, error) { return b.relay().Dial(ctx, port) }
