package services

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/output"
	"github.com/nomarmy/nomarmy/sandbox/internal/serve"
)

// logBytes is how much of the end of a service's output is kept.
const logBytes = 1 << 20

// A Group is the services of one sandbox. It is for one goroutine.
type Group struct {
	box     sandbox.Network
	members []*member
	alive   context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

type member struct {
	Service
	log       *output.Tail
	container sandbox.Running
	healthy   chan struct{}
	// alive's cause says how the service ended.
	alive context.Context
	end   context.CancelCauseFunc
}

// A Fault is a service that did not become healthy, or that ended.
type Fault struct {
	Service string
	Err     error
}

// Error names the service and what went wrong.
func (f *Fault) Error() string { return "the service " + f.Service + " " + f.Err.Error() }

// Unwrap returns Err.
func (f *Fault) Unwrap() error { return f.Err }

// NewGroup returns an empty group, which lasts until Close or the end of ctx.
// The sandbox needs the services' [Hosts].
func NewGroup(ctx context.Context, box sandbox.Network) *Group {
	g := &Group{box: box}
	g.alive, g.stop = context.WithCancel(ctx)
	return g
}

// Start starts more services side by side, and gives each patience to become
// healthy. The error for one that does not is a [*Fault].
func (g *Group) Start(patience time.Duration, all ...Service) error {
	var whole []Service
	for _, m := range g.members {
		whole = append(whole, m.Service)
	}
	if err := Check(append(whole, all...)); err != nil {
		return err
	}
	starting, ctx := errgroup.WithContext(g.alive)
	for _, service := range all {
		m := &member{Service: service, log: output.New(logBytes, nil), healthy: make(chan struct{})}
		m.alive, m.end = context.WithCancelCause(g.alive)
		earlier := g.members
		g.members = append(g.members, m)
		starting.Go(func() error {
			if err := m.awaitTurn(ctx, earlier); err != nil {
				return err
			}
			if err := g.launch(ctx, m); err != nil {
				return &Fault{m.Name, fmt.Errorf("did not start: %w", err)}
			}
			if err := g.awaitHealth(ctx, m, patience); err != nil {
				return &Fault{m.Name, err}
			}
			close(m.healthy)
			return nil
		})
	}
	return starting.Wait()
}

func (g *Group) launch(ctx context.Context, m *member) error {
	for from, to := range m.Forward {
		dial := func(ctx context.Context) (net.Conn, error) { return g.box.Dial(ctx, to) }
		if err := g.listen(ctx, m, from, func(l net.Listener) error { return serve.Forward(m.alive, l, dial) }); err != nil {
			return err
		}
	}
	switch {
	case m.Container != nil:
		return g.launchContainer(ctx, m)
	case m.Handler != nil:
		return g.listen(ctx, m, m.Port, func(l net.Listener) error { return serve.HTTP(m.alive, l, m.Handler()) })
	}
	// A command's daemons end with it, so the command stays.
	command := sandbox.Command{Script: "(\n" + m.Script + "\n) && exec sleep 2147483647", Env: m.Env, Output: m.log}
	g.keep(m, func() error {
		result, err := g.box.Run(m.alive, command)
		if err == nil {
			err = fmt.Errorf("status %d", result.ExitCode)
		}
		return err
	})
	return nil
}

func (g *Group) launchContainer(ctx context.Context, m *member) (err error) {
	engine, ok := g.box.(sandbox.Engine)
	if !ok {
		return errors.New("an image needs Docker or Podman (--sandbox container)")
	}
	container := *m.Container
	container.Output = m.log
	if m.container, err = engine.StartContainer(ctx, container); err != nil {
		return err
	}
	g.keep(m, func() error {
		select {
		case <-m.container.Done():
		case <-m.alive.Done():
		}
		return errors.New("its container stopped")
	})
	return nil
}

func (g *Group) listen(ctx context.Context, m *member, port int, serve func(net.Listener) error) error {
	listener, err := g.box.Listen(ctx, port)
	if err == nil {
		g.keep(m, func() error { return serve(listener) })
	}
	return err
}

// keep runs a part of a service, whose end is the service's end.
func (g *Group) keep(m *member, part func() error) {
	g.running.Go(func() { m.end(fmt.Errorf("ended: %w", part())) })
}

// Lost lists the services that have ended or closed their port. Call it before Close.
func (g *Group) Lost() (faults []*Fault) {
	ctx, cancel := context.WithTimeout(g.alive, probeTimeout)
	defer cancel()
	for _, m := range g.members {
		if m.alive.Err() != nil {
			faults = append(faults, &Fault{m.Name, context.Cause(m.alive)})
		} else if err := g.probePorts(ctx, m.ports()); err != nil {
			faults = append(faults, &Fault{m.Name, fmt.Errorf("no longer answers: %w", err)})
		}
	}
	return faults
}

// A Log is the end of what a service printed.
type Log struct {
	Service   string
	Text      string
	Truncated bool
}

// Logs returns those that are not empty.
func (g *Group) Logs() (logs []Log) {
	for _, m := range g.members {
		if text, truncated := m.log.Bytes(); len(text) > 0 {
			logs = append(logs, Log{m.Name, string(text), truncated})
		}
	}
	return logs
}

// Close ends the scripts and handlers. Containers end with the sandbox.
func (g *Group) Close() {
	g.stop()
	g.running.Wait()
}
