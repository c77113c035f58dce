package kubernetes

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

const (
	// quotaPatience is how long a run waits for room in the namespace.
	quotaPatience = 30 * time.Minute
	// cleanupTimeout bounds work that has to go on after its caller's context has ended.
	cleanupTimeout = time.Minute
	// beatsPerLease lets a few beats go missing.
	beatsPerLease = 4
)

// A pod is one that we started. It is used once.
type pod struct {
	*remote.Machine
	api           *client
	name, address string
	// started is its state once it ran.
	started podState
	// alive's cause says how the pod ended.
	alive context.Context
	end   context.CancelCauseFunc
	// adding lets one service start at a time.
	adding sync.Mutex
}

type podState struct {
	Metadata metadata
	Status   struct {
		Phase, Reason, Message, PodIP string
		Conditions                    []struct{ Type, Status, Reason, Message string }
		InitContainerStatuses         []containerState
		ContainerStatuses             []containerState
		EphemeralContainerStatuses    []containerState
	}
}

type containerState struct {
	Name, ImageID string
	State         struct {
		Running             *struct{}
		Waiting, Terminated *struct {
			Reason, Message string
			ExitCode        int
		}
	}
}

// unstartable says why waiting for the container is of no use, or is nil.
func (c containerState) unstartable() error {
	hopeless := []string{"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}
	if waiting := c.State.Waiting; waiting != nil && slices.Contains(hopeless, waiting.Reason) {
		return fmt.Errorf("%w: a container cannot start: %s: %s", sandbox.ErrUnavailable, waiting.Reason, waiting.Message)
	}
	return nil
}

// ending says how the pod is ending, or is "".
func (s podState) ending() string {
	for _, condition := range s.Status.Conditions {
		if condition.Type == "DisruptionTarget" && condition.Status == "True" {
			return "it was evicted: " + cmp.Or(condition.Message, condition.Reason)
		}
	}
	if s.Metadata.DeletionTimestamp != "" {
		return "it was deleted"
	}
	if s.Status.Reason != "" {
		return s.Status.Reason + ": " + s.Status.Message
	}
	failed := slices.DeleteFunc(slices.Clone(s.Status.InitContainerStatuses), func(c containerState) bool {
		return c.State.Terminated == nil || c.State.Terminated.ExitCode == 0
	})
	for _, c := range append(failed, s.Status.ContainerStatuses...) {
		if end := c.State.Terminated; end != nil {
			return fmt.Sprintf("its container %s ended with status %d (%s) %s", c.Name, end.ExitCode, end.Reason, end.Message)
		}
	}
	if s.ended() {
		return "it has ended"
	}
	return ""
}

func (s podState) ended() bool { return s.Status.Phase == "Succeeded" || s.Status.Phase == "Failed" }

// abandoned is true for a pod that nobody can still be using or waiting for.
func (s podState) abandoned() bool {
	startBy, err := time.Parse(time.RFC3339, s.Metadata.Annotations[startByAnnotation])
	return s.ended() || s.Status.Phase == "Pending" && err == nil && time.Now().After(startBy)
}

// running is true once all of the pod's containers are.
func (s podState) running() (bool, error) {
	for _, c := range slices.Concat(s.Status.InitContainerStatuses, s.Status.ContainerStatuses) {
		if err := c.unstartable(); err != nil {
			return false, err
		}
	}
	waits := slices.ContainsFunc(s.Status.ContainerStatuses, func(c containerState) bool { return c.State.Running == nil })
	return s.Status.Phase == "Running" && s.Status.PodIP != "" && !waits, nil
}

func (s podState) delay() string {
	for _, condition := range s.Status.Conditions {
		if condition.Type == "PodScheduled" && condition.Status == "False" {
			return "no node can take it: " + condition.Message
		}
	}
	return "it did not start within start_seconds"
}

func (b *Backend) startTimeout() time.Duration {
	return time.Duration(b.options.Settings.StartSeconds) * time.Second
}

// launch starts a pod, which outlives ctx. Only a patient launch waits for room in a quota.
func (b *Backend) launch(ctx context.Context, s shape, patient bool) (*pod, error) {
	api, err := b.api()
	if err != nil {
		return nil, err
	}
	ctx, done, err := b.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	p := &pod{api: api, name: "nomarmy-" + strings.ToLower(rand.Text())}
	p.address = api.pods + "/" + p.name
	p.alive, p.end = context.WithCancelCause(context.Background())
	p.Machine = remote.New(name, sandbox.Limits{}, p.exec, func() error { return b.discard(p) })
	b.mu.Lock()
	b.pods[p] = true
	b.mu.Unlock()
	if err = b.create(ctx, p, s, patient); err == nil {
		p.started, err = p.await(ctx, b.startTimeout(), podState.running)
	}
	if err != nil {
		_ = p.Close() // The first fault says more, and a pod that stays ends by itself.
		return nil, err
	}
	go p.keepAlive(b.options.Lease / beatsPerLease)
	return p, nil
}

func (b *Backend) create(ctx context.Context, p *pod, s shape, patient bool) error {
	try := func() error { return p.api.create(ctx, p.api.pods, b.manifest(p.name, s)) }
	err := try()
	if patient && overQuota(err) {
		b.progress("waiting for room in the quota of %s", p.api.namespace)
		defer b.makeRoom()()
		err = persist(ctx, quotaPatience, overQuota, try)
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: create a pod in the namespace %s: %w", sandbox.ErrUnavailable, p.api.namespace, err)
	}
	return ctx.Err()
}

func (b *Backend) discard(p *pod) error {
	p.end(errClosed)
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	err := p.api.deletePod(ctx, p.name)
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.pods, p)
	return err
}

// keepAlive renews the lease, and ends the calls that would hang on a pod that is gone.
func (p *pod) keepAlive(pause time.Duration) {
	renew := func() {
		ctx, cancel := context.WithTimeout(p.alive, callTimeout)
		defer cancel()
		if p.Do(ctx, remote.Process{Script: beat, User: remote.KeeperUser}) == nil {
			return
		}
		if err := p.check(p.alive); errors.Is(err, sandbox.ErrLost) {
			p.end(err)
		}
	}
	every(p.alive, pause, renew)
}

// state fails for a pod that is gone or ending.
func (p *pod) state(ctx context.Context) (state podState, err error) {
	err = p.api.get(ctx, p.address, &state)
	if hasCode(err, http.StatusNotFound) {
		return state, p.lost("it was deleted")
	}
	if how := state.ending(); err == nil && how != "" {
		return state, p.lost(how)
	}
	return state, err
}

func (p *pod) check(ctx context.Context) error {
	_, err := p.state(ctx)
	return err
}

// await returns the first state of the pod that is ready.
func (p *pod) await(ctx context.Context, patience time.Duration, ready func(podState) (bool, error)) (podState, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		state, err := p.state(ctx)
		if err != nil {
			return state, err
		}
		if done, err := ready(state); done || err != nil {
			return state, err
		}
		if limited.Err() != nil {
			return state, cmp.Or(ctx.Err(), p.lost(state.delay()))
		}
		p.watch(limited, state.Metadata.ResourceVersion, ready)
	}
}

// watch returns when the pod's state is worth another look.
func (p *pod) watch(ctx context.Context, since string, ready func(podState) (bool, error)) {
	query := url.Values{"watch": {"true"}, "fieldSelector": {"metadata.name=" + p.name}, "resourceVersion": {since}, "timeoutSeconds": {"20"}}
	if body, err := p.api.send(ctx, http.MethodGet, p.api.pods+"?"+query.Encode(), nil); err == nil {
		defer body.Close()
		for events := json.NewDecoder(body); ; {
			var event struct {
				Type   string
				Object podState
			}
			if events.Decode(&event) != nil || event.Type == "ERROR" {
				break
			}
			if done, err := ready(event.Object); done || err != nil || event.Type == "DELETED" || event.Object.ending() != "" {
				return
			}
		}
	}
	select { // A watch that broke must not turn into a busy loop.
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
}
