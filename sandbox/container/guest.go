package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

// guestCapabilities let a database's image set its folders up as root and then
// become its own user. None of them can watch or change the shared loopback.
var guestCapabilities = []string{"CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "NET_BIND_SERVICE", "SETGID", "SETPCAP", "SETUID"}

// guests are the containers that share a machine's loopback.
type guests struct {
	mu     sync.Mutex
	closed bool
	// anchor ends with its owner, as every machine does, and takes the guests
	// with it, since they run in its process namespace. In the sandbox's own,
	// they could read its commands' variables.
	anchor *machine
	all    []*guest
}

// A guest is a machine that runs its image's own program.
type guest struct {
	*machine
	ports []int
	done  chan struct{}
}

func (b *box) StartContainer(ctx context.Context, c sandbox.Container) (sandbox.Running, error) {
	image, err := b.machine.backend.findOrPull(ctx, c.Image)
	if err != nil {
		return nil, err
	}
	all := &b.machine.guests
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.closed {
		return nil, errClosed
	}
	if all.anchor == nil {
		if all.anchor, err = b.machine.backend.boot(ctx, layer{ID: b.image}, grant{}, sandbox.Limits{}); err != nil {
			return nil, err
		}
	}
	g := &guest{b.machine.backend.newMachine(b.Limits), exposed(image), make(chan struct{})}
	all.all = append(all.all, g)
	all.anchor.guests.adopt(g)
	host := g.hostConfig(grant{beside: b.machine.name})
	host.PidMode = container.PidMode("container:" + all.anchor.name)
	host.CapAdd, host.Tmpfs = guestCapabilities, nil
	if err := g.start(ctx, g.config(image.ID, c), host, cmp.Or(c.Output, io.Discard)); err != nil {
		return nil, fmt.Errorf("start %s on %s: %w", c.Image, b.machine.backend.name, err)
	}
	return g, nil
}

func exposed(found image.InspectResponse) (ports []int) {
	if found.Config == nil {
		return nil
	}
	for name := range found.Config.ExposedPorts {
		if port, err := strconv.Atoi(strings.TrimSuffix(name, "/tcp")); err == nil {
			ports = append(ports, port)
		}
	}
	return ports
}

// adopt makes sure that g is removed first, whichever machine closes first.
func (all *guests) adopt(g *guest) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.all = append(all.all, g)
}

func (g *guest) config(image string, c sandbox.Container) *container.Config {
	config := g.machine.config(image, grant{})
	config.Entrypoint, config.Cmd, config.User, config.WorkingDir, config.Hostname = c.Entrypoint, c.Command, c.User, c.WorkDir, ""
	config.OpenStdin, config.StdinOnce, config.AttachStdin, config.AttachStderr = false, false, false, true
	for name, value := range c.Env {
		config.Env = append(config.Env, name+"="+value)
	}
	return config
}

func (g *guest) start(ctx context.Context, config *container.Config, host *container.HostConfig, log io.Writer) error {
	if err := g.launch(ctx, config, host); err != nil {
		return err
	}
	go func() {
		defer close(g.done)
		_, _ = stdcopy.StdCopy(log, log, g.lifeline.Reader) // However the stream ends, the container is lost.
	}()
	return ctx.Err()
}

func (g *guest) Ports() []int { return g.ports }

func (g *guest) Done() <-chan struct{} { return g.done }

func (g *guest) Exec(ctx context.Context, argv []string) (sandbox.Result, error) {
	return g.Collect(func(stdout io.Writer) (remote.Exit, error) {
		return g.execute(ctx, container.ExecOptions{Cmd: argv}, nil, stdout)
	})
}

func (all *guests) close() error {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.closed = true
	var errs []error
	for _, g := range all.all {
		errs = append(errs, g.Close())
	}
	if all.anchor != nil {
		errs = append(errs, all.anchor.Close())
	}
	return errors.Join(errs...)
}
