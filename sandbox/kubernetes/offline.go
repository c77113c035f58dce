package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

// An isolation is what keeps a pod offline.
type isolation string

const (
	byPolicy    isolation = "a NetworkPolicy keeps pods offline"
	byInterface isolation = "an init container takes each pod's interface down"
)

// The witness is a pod of ours that listens, so that a run can be shown not to reach it.
const (
	witnessPort = "7070"
	listen      = `use IO::Socket::INET; my $s = IO::Socket::INET->new(LocalPort => ` + witnessPort + `, Listen => 1024) or die $@; $s->accept while 1`
	// probe prints whether the address $1 answers. It tries $3 times for the answer $2, since a policy or a listener may lag behind its pod.
	probe = `perl -MIO::Socket::IP -e 'my ($address, $wanted, $tries) = @ARGV; my $got;
	for (1 .. $tries) {
		$got = IO::Socket::IP->new(PeerHost => $address, PeerPort => ` + witnessPort + `, Timeout => 2) ? "open" : "closed";
		last if $got eq $wanted;
		select undef, undef, undef, 0.25;
	}
	print $got' "$@"`
	// interfacesUp prints all that are, but the loopback.
	interfacesUp = `for flags in /sys/class/net/*/flags; do
	read -r bits <"$flags"
	[ "$flags" = /sys/class/net/lo/flags ] || [ $((bits & 1)) = 0 ] || echo "$flags"
done`
	// describe prints the processor, whether the image has a WorkDir for us, and its variables.
	describe = `uname -m
if [ -O ` + sandbox.WorkDir + ` ] && [ -z "$(ls -A ` + sandbox.WorkDir + `)" ]; then echo fitted; else echo plain; fi
env`

	denyAll = `{"metadata": {"name": "nomarmy-offline"},
	"spec": {"podSelector": {"matchLabels": {"` + roleLabel + `": "` + runRole + `"}}, "policyTypes": ["Ingress", "Egress"]}}`
)

var errOnline = errors.New("it is not offline")

// A survey is what the cluster and the image turned out to be like.
type survey struct {
	// shape is that of an ordinary run.
	shape
	imageID, arch string
	imageEnv      []string
}

func (b *Backend) survey(ctx context.Context) (survey, error) {
	return b.cluster.update(ctx, func(known survey) (survey, error) {
		if known.isolation != "" {
			return known, nil
		}
		// This is also the first word with the cluster.
		if err := b.deleteAbandoned(ctx); errors.Is(err, sandbox.ErrUnavailable) || ctx.Err() != nil {
			return known, err
		} else if err != nil {
			return known, fmt.Errorf("%w: %w", sandbox.ErrUnavailable, err)
		}
		b.progress("checking that the cluster's pods can be kept offline")
		found, err := onceMore(func() (survey, error) { return b.describeImage(ctx) })
		if err != nil {
			return known, err
		}
		found.isolation, err = b.chooseIsolation(ctx, found.shape)
		return found, err
	})
}

func (b *Backend) describeImage(ctx context.Context) (survey, error) {
	witness, err := b.liveWitness(ctx)
	if err != nil {
		return survey{}, err
	}
	text, err := witness.ask(ctx, describe)
	lines := strings.Split(text, "\n")
	if err != nil || len(lines) < 2 {
		return survey{}, errors.Join(errors.New("the image could not be examined"), err)
	}
	return survey{
		shape: shape{role: runRole, fitted: lines[1] == "fitted"}, imageID: witness.started.Status.ContainerStatuses[0].ImageID,
		arch: strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(lines[0]), imageEnv: lines[2:],
	}, nil
}

// chooseIsolation tries each means on a pod, the one that needs no privilege first.
func (b *Backend) chooseIsolation(ctx context.Context, s shape) (isolation, error) {
	var faults []error
	for _, s.isolation = range []isolation{byPolicy, byInterface} {
		p, err := onceMore(func() (*pod, error) { return b.tryIsolation(ctx, s) })
		if err == nil {
			return s.isolation, b.keepAsSpare(s, p)
		}
		if ctx.Err() != nil || s.isolation == byPolicy && errors.Is(err, sandbox.ErrLost) {
			return "", err
		}
		faults = append(faults, err)
	}
	b.dismissWitness(ctx)
	return "", fmt.Errorf("%w: no pod could be shown to be offline. Use a network plugin that enforces NetworkPolicy, "+
		"or a namespace whose Pod Security level lets an init container have NET_ADMIN.\nWith a policy: %w\nWith an init container: %w",
		sandbox.ErrUnavailable, faults[0], faults[1])
}

func (b *Backend) tryIsolation(ctx context.Context, s shape) (*pod, error) {
	p, err := b.launchOffline(ctx, s, true)
	if err != nil || s.isolation == byPolicy {
		return p, err
	}
	if err := b.cannotReachWitness(ctx, p); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	b.dismissWitness(ctx) // From now on, each pod's own interfaces tell.
	return p, nil
}

// launchOffline starts a pod, and shows that it is offline before anything else runs in it.
func (b *Backend) launchOffline(ctx context.Context, s shape, patient bool) (*pod, error) {
	if s.isolation == byPolicy {
		if err := b.checkPolicies(ctx); err != nil {
			return nil, err
		}
	}
	p, err := b.launch(ctx, s, patient)
	if err != nil {
		return nil, err
	}
	var up string
	if s.isolation == byPolicy {
		err = b.cannotReachWitness(ctx, p)
	} else if up, err = p.ask(ctx, interfacesUp); err == nil && up != "" {
		err = fmt.Errorf("a pod has an interface up, so %w", errOnline)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (b *Backend) cannotReachWitness(ctx context.Context, p *pod) error {
	witness, err := b.liveWitness(ctx)
	if err != nil {
		return err
	}
	answer, err := p.ask(ctx, probe, witness.started.Status.PodIP, "closed", "8")
	if err != nil {
		return err
	}
	if answer != "closed" {
		return fmt.Errorf("a pod reached another of ours, so %w", errOnline)
	}
	return witness.listens(ctx) // Otherwise the silence shows nothing.
}

func (p *pod) listens(ctx context.Context) error {
	answer, err := p.ask(ctx, probe, p.started.Status.PodIP, "open", "40")
	if err == nil && answer != "open" {
		return p.lost("it does not listen")
	}
	return errors.Join(err, p.check(ctx))
}

// liveWitness replaces one that has ended.
func (b *Backend) liveWitness(ctx context.Context) (*pod, error) {
	return b.witness.update(ctx, func(old *pod) (*pod, error) {
		if old != nil {
			if err := old.check(ctx); !errors.Is(err, sandbox.ErrLost) {
				return old, err
			}
			_ = old.Close() // It is gone already, or has ended.
		}
		p, err := b.launch(ctx, shape{role: witnessRole, fitted: true}, true)
		if err != nil {
			return nil, err
		}
		if err := p.listens(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("the image %s needs sh, coreutils, tar and perl: %w", b.options.Settings.Image, err), p.Close())
		}
		return p, nil
	})
}

func (b *Backend) dismissWitness(ctx context.Context) {
	_, _ = b.witness.update(ctx, func(old *pod) (none *pod, _ error) {
		if old != nil {
			_ = old.Close() // A pod that stays ends by itself.
		}
		return none, nil
	})
}

// ask returns what one of our scripts prints.
func (p *pod) ask(ctx context.Context, script string, args ...string) (string, error) {
	var text strings.Builder
	err := p.Do(ctx, remote.Process{Script: script, Args: args, Stdout: &text})
	return strings.TrimSpace(text.String()), err
}

type policy struct {
	Metadata metadata
	Spec     struct {
		PodSelector     metav1.LabelSelector
		PolicyTypes     []string
		Ingress, Egress []json.RawMessage
	}
}

// checkPolicies adds our policy if it is missing. Policies add up, and a probe
// cannot try all that another might allow, so any other rule for our pods is refused.
func (b *Backend) checkPolicies(ctx context.Context) error {
	api, err := b.api()
	if err != nil {
		return err
	}
	var listed struct{ Items []policy }
	if err := api.get(ctx, api.policies, &listed); err != nil {
		return fmt.Errorf("list the network policies: %w", err)
	}
	var denied []string
	for _, p := range listed.Items {
		selector, err := metav1.LabelSelectorAsSelector(&p.Spec.PodSelector)
		if err == nil && !selector.Matches(labels.Set{roleLabel: runRole}) {
			continue
		}
		if err != nil || len(p.Spec.Ingress)+len(p.Spec.Egress) > 0 {
			return fmt.Errorf("the NetworkPolicy %s allows traffic for a pod with the label %s=%s, so %w", p.Metadata.Name, roleLabel, runRole, errOnline)
		}
		denied = append(denied, p.Spec.PolicyTypes...)
	}
	if slices.Contains(denied, "Ingress") && slices.Contains(denied, "Egress") {
		return nil
	}
	// One of that name which did not count above is no policy of ours.
	if slices.ContainsFunc(listed.Items, func(p policy) bool { return p.Metadata.Name == "nomarmy-offline" }) {
		return errors.New("the NetworkPolicy nomarmy-offline has been changed: delete it")
	}
	if err := api.create(ctx, api.policies, json.RawMessage(denyAll)); err != nil {
		return fmt.Errorf("add the NetworkPolicy nomarmy-offline: %w", err)
	}
	return nil
}
