// Package machine chooses among the sandboxes that this machine offers.
package machine

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync/atomic"

	"github.com/nomarmy/nomarmy/internal/engine/progress"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/sandbox/local"
)

// A Choice selects a built-in backend.
type Choice string

// The choices. The zero value means Auto.
const (
	Auto      Choice = "auto"
	Local     Choice = "local"
	Container Choice = "container"
	None      Choice = "none"
)

// Options configure a Machine.
type Options struct {
	// Backend, if set, replaces the choice.
	Choice   Choice
	Backend  sandbox.Backend
	CacheDir string
	// Hide lists the paths that no sandbox sees.
	Hide     []string
	Progress func(step string)
}

// A Machine is the sandboxes that the options allow.
type Machine struct {
	options      Options
	localOptions local.Options
	local        *local.Backend
	localWorks   atomic.Bool
}

// New starts nothing.
func New(options Options) *Machine {
	m := &Machine{options: options, localOptions: local.Options{CacheDir: options.CacheDir, Progress: options.Progress, Hide: options.Hide}}
	m.local = local.New(m.localOptions)
	return m
}

// Unconfined reports whether commands run on the host itself.
func (m *Machine) Unconfined() bool { return m.options.Backend == nil && m.options.Choice == None }

// CheckHidden refuses the host's files that a sandbox could read.
func (m *Machine) CheckHidden(paths []string) (err error) {
	if m.options.Backend == nil && m.options.Choice != Container {
		for _, path := range paths {
			err = errors.Join(err, m.local.CheckHidden(path))
		}
	}
	return err
}

// CheckToolchains says what the local sandbox lacks for a recipe, and installs nothing.
func (m *Machine) CheckToolchains(ctx context.Context, recipe sandbox.Recipe) error {
	// A run fetches these by itself.
	tools := slices.DeleteFunc(slices.Clone(recipe.Tools), func(tool sandbox.Tool) bool { return tool.Conda != "" })
	_, err := m.local.Prepare(ctx, sandbox.Recipe{Image: recipe.Image, Packages: recipe.Packages, Tools: tools})
	return err
}

// A Prepared environment is ready to start sandboxes until it is released.
type Prepared struct {
	sandbox.Environment
	Backend string
	Release func()
}

// Prepare builds a recipe on the first backend that can serve it.
func (m *Machine) Prepare(ctx context.Context, recipe sandbox.Recipe) (Prepared, error) {
	var refusals []error
	for _, choice := range m.options.candidates() {
		backend, release, err := m.backend(ctx, choice)
		if err == nil {
			var environment sandbox.Environment
			if environment, err = backend.Prepare(ctx, recipe); err == nil {
				return Prepared{environment, backend.Name(), release}, nil
			}
			release()
		}
		refusals = append(refusals, err)
		if !errors.Is(err, sandbox.ErrUnavailable) {
			break
		}
	}
	return Prepared{}, errors.Join(refusals...)
}

func (o Options) candidates() []Choice {
	if o.Backend == nil && (o.Choice == "" || o.Choice == Auto) {
		return []Choice{Local, Container}
	}
	return []Choice{o.Choice}
}

func (m *Machine) backend(ctx context.Context, choice Choice) (backend sandbox.Backend, release func(), err error) {
	switch {
	case m.options.Backend != nil:
		return m.options.Backend, func() {}, nil
	case choice == None:
		return local.Unconfined(m.localOptionsFor(ctx)), func() {}, nil
	case choice == Local && progress.Heard(ctx):
		return local.New(m.localOptionsFor(ctx)), func() {}, m.ProbeLocal(ctx)
	case choice == Local:
		return m.local, func() {}, m.ProbeLocal(ctx)
	}
	engine, err := m.Engine(ctx)
	// What a failed Close leaves behind is labelled, for Clean to remove.
	return engine, func() { _ = engine.Close() }, err
}

// teller tells the call's own listener of a backend's steps, beside the machine's.
func (m *Machine) teller(ctx context.Context) func(step string) {
	return progress.Teller(ctx, "prepare", m.options.Progress)
}

func (m *Machine) localOptionsFor(ctx context.Context) local.Options {
	options := m.localOptions
	options.Progress = m.teller(ctx)
	return options
}

// ProbeLocal remembers a success, since a kernel's answer does not change.
func (m *Machine) ProbeLocal(ctx context.Context) error {
	if m.localWorks.Load() {
		return nil
	}
	err := m.local.Probe(ctx)
	m.localWorks.Store(err == nil)
	return err
}

// Engine connects to Docker or Podman.
func (m *Machine) Engine(ctx context.Context) (*container.Backend, error) {
	return container.New(ctx, container.Options{
		BaseImage: os.Getenv("NOMARMY_BASE_IMAGE"), CacheDir: m.options.CacheDir, Progress: m.teller(ctx),
	})
}
