package container

import (
	"context"
	"errors"
	"fmt"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

// relayImage has perl, for the relay of an install whose own image has none.
const relayImage = "docker.io/library/debian:bookworm-slim"

// bootStep starts a machine for steps. If they have the network, its only way out is the gateway.
func (r builder) bootStep(ctx context.Context, image layer, g grant) (*machine, error) {
	m, err := r.boot(ctx, image, g, sandbox.Limits{})
	if err != nil || !g.network {
		return m, err
	}
	carrier := m
	if !m.hasPerl(ctx) {
		if err := m.Close(); err != nil {
			return nil, err
		}
		if carrier, err = r.bootCarrier(ctx); err != nil {
			return nil, fmt.Errorf("the image has no perl, which an install's network needs: %w", err)
		}
		g.beside = carrier.name
		if m, err = r.boot(ctx, image, g, sandbox.Limits{}); err != nil {
			return nil, errors.Join(err, carrier.Close())
		}
		m.afterwards = append(m.afterwards, carrier.Close)
	}
	detach, err := r.Network.Gateway.Attach(ctx, carrier.Loopback())
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	m.afterwards = append(m.afterwards, func() error { detach(); return nil })
	return m, nil
}

func (m *machine) hasPerl(ctx context.Context) bool {
	return m.Do(ctx, remote.Process{Script: "command -v perl"}) == nil
}

// bootCarrier starts a machine that only lends its loopback, and runs the relay there.
func (r builder) bootCarrier(ctx context.Context) (*machine, error) {
	if _, err := r.api.ImageInspect(ctx, r.options.BaseImage); err == nil {
		m, err := r.boot(ctx, layer{ID: r.options.BaseImage}, grant{network: true}, sandbox.Limits{})
		if err != nil || m.hasPerl(ctx) {
			return m, err
		}
		if err := m.Close(); err != nil {
			return nil, err
		}
	}
	found, err := r.findOrPull(ctx, relayImage)
	if err != nil {
		return nil, err
	}
	return r.boot(ctx, layer{ID: found.ID}, grant{network: true}, sandbox.Limits{})
}

// deriveSteps is [Backend.derive] in a machine for steps.
func (r builder) deriveSteps(ctx context.Context, key string, parent layer, g grant, work func(*machine) error) (layer, error) {
	m, err := r.bootStep(ctx, parent, g)
	if err != nil {
		return layer{}, err
	}
	return m.snapshot(ctx, key, parent, work)
}
