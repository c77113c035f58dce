package kubernetes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

const (
	// serviceUID is the user of the official images of PostgreSQL, MySQL, MariaDB, MongoDB and Redis.
	serviceUID = 999
	// portPatience is how long a service may take to open a port, before it is taken to have none.
	portPatience = time.Minute
	// listening prints, in hexadecimal, the TCP ports on which the user $1 listens.
	listening = `cat /proc/net/tcp* | while read -r _ address _ state _ _ _ user _; do
	if [ "$state $user" = "0A $1" ]; then echo "${address##*:}"; fi
done`
)

// A service is a container that was added to a running pod.
type service struct {
	pod   *pod
	name  string
	ports []int
	done  chan struct{}
}

// StartContainer adds an ephemeral container, since that is the only kind that a started pod can gain.
func (b *box) StartContainer(ctx context.Context, c sandbox.Container) (sandbox.Running, error) {
	uid, gid, err := serviceUser(c)
	if err != nil {
		return nil, err
	}
	p := b.pod
	// The API does not tell an image's ports. They are those that appear once it has started.
	p.adding.Lock()
	defer p.adding.Unlock()
	before, err := p.ports(ctx, uid)
	if err != nil {
		return nil, err
	}
	s := &service{pod: p, name: "service-" + strings.ToLower(rand.Text()), done: make(chan struct{})}
	var patch struct {
		Spec struct {
			Added []container `json:"ephemeralContainers"`
		} `json:"spec"`
	}
	patch.Spec.Added = []container{s.manifest(c, uid, gid)}
	if err := p.api.call(ctx, http.MethodPatch, p.address+"/ephemeralcontainers", patch, nil); err != nil {
		return nil, fmt.Errorf("add %s to the pod: %w", c.Image, cmp.Or(p.check(ctx), err))
	}
	if _, err := p.await(ctx, b.backend.startTimeout(), s.started); err != nil {
		return nil, fmt.Errorf("start %s: %w", c.Image, err)
	}
	go s.follow(cmp.Or(c.Output, io.Discard))
	return s, s.awaitPorts(ctx, uid, before)
}

func serviceUser(c sandbox.Container) (uid, gid int, err error) {
	if c.User == "" {
		return serviceUID, serviceUID, nil
	}
	user, group, _ := strings.Cut(c.User, ":")
	uid, userErr := strconv.Atoi(user)
	gid, groupErr := strconv.Atoi(cmp.Or(group, user))
	if userErr != nil || groupErr != nil || uid == 0 {
		return 0, 0, fmt.Errorf("%w: %s cannot run as %q in a pod: give its user as a number other than 0", sandbox.ErrUnavailable, c.Image, c.User)
	}
	return uid, gid, nil
}

func (s *service) manifest(c sandbox.Container, uid, gid int) container {
	// Kubernetes would expand $(NAME), and halve $$.
	literal := func(text string) string { return strings.ReplaceAll(text, "$", "$$") }
	added := container{
		Name: s.name, Image: c.Image, WorkingDir: c.WorkDir, Env: blankServiceVariables(), Security: restricted(uid, gid),
	}
	for _, word := range c.Entrypoint {
		added.Command = append(added.Command, literal(word))
	}
	for _, word := range c.Command {
		added.Args = append(added.Args, literal(word))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		added.Env = append(added.Env, variable{name, literal(c.Env[name])})
	}
	return added
}

func (s *service) in(state podState) (found containerState) {
	for _, c := range state.Status.EphemeralContainerStatuses {
		if c.Name == s.name {
			found = c
		}
	}
	return found
}

func (s *service) started(state podState) (bool, error) {
	c := s.in(state)
	return c.State.Running != nil || c.State.Terminated != nil, c.unstartable()
}

// follow copies the container's output, and waits for its end.
func (s *service) follow(log io.Writer) {
	defer close(s.done)
	p := s.pod
	if body, err := p.api.send(p.alive, http.MethodGet, p.address+"/log?follow=true&container="+s.name, nil); err == nil {
		_, _ = io.Copy(log, body) // A log can break off while its container goes on.
		_ = body.Close()
	}
	const forever = 1000 * time.Hour
	_, _ = p.await(p.alive, forever, func(state podState) (bool, error) { return s.in(state).State.Terminated != nil, nil })
}

func (s *service) awaitPorts(ctx context.Context, uid int, before []int) error {
	errNone := errors.New("no port is open")
	err := persist(ctx, portPatience, func(err error) bool { return errors.Is(err, errNone) }, func() error {
		select {
		case <-s.done:
			return nil
		default:
		}
		now, err := s.pod.ports(ctx, uid)
		s.ports = slices.DeleteFunc(now, func(port int) bool { return slices.Contains(before, port) })
		if err == nil && len(s.ports) == 0 {
			return errNone
		}
		return err
	})
	if errors.Is(err, errNone) {
		return nil
	}
	return err
}

func (p *pod) ports(ctx context.Context, uid int) (ports []int, err error) {
	text, err := p.ask(ctx, listening, strconv.Itoa(uid))
	for digits := range strings.FieldsSeq(text) {
		if port, err := strconv.ParseUint(digits, 16, 16); err == nil {
			ports = append(ports, int(port))
		}
	}
	return ports, err
}

func (s *service) Ports() []int { return s.ports }

func (s *service) Done() <-chan struct{} { return s.done }

func (s *service) Exec(ctx context.Context, argv []string) (sandbox.Result, error) {
	return s.pod.Collect(func(stdout io.Writer) (remote.Exit, error) { return s.pod.execute(ctx, s.name, argv, nil, stdout) })
}
