package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

// An image holds its base tree as an archive, which each sandbox unpacks:
// overlay file systems refuse to rename a folder that comes from an image.
const (
	treeDir     = "/var/lib/nomarmy"
	treeArchive = treeDir + "/base.tar"
)

type environment struct {
	backend *Backend
	recipe  sandbox.Recipe
	image   layer
	// mounts are the image's, and the servers'.
	mounts []string
	build  sandbox.Build
	env    map[string]string
}

var _ sandbox.Engine = (*box)(nil)

// A box is a machine that holds a tree.
type box struct {
	*remote.Box
	machine *machine
	image   string
}

func (e *environment) Build() sandbox.Build { return e.build }

// baseDate is later than all that the recipe built from its inputs.
func (e *environment) baseDate() time.Time { return e.image.after() }

func (e *environment) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	if spec.Base == nil {
		return nil, errors.New("a sandbox needs a base tree")
	}
	if err := sandbox.CheckHosts(spec.Hosts); err != nil {
		return nil, err
	}
	image, err := e.withBase(ctx, spec.Base)
	if err != nil {
		return nil, fmt.Errorf("cache the base tree: %w", err)
	}
	if len(spec.Warm) > 0 {
		if image, err = e.warmed(ctx, image, spec); err != nil {
			return nil, fmt.Errorf("warm the build cache: %w", err)
		}
	}
	b, err := e.open(ctx, image, spec)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (e *environment) withBase(ctx context.Context, base sandbox.Snapshot) (layer, error) {
	key := hash(e.image.ID, "base", base.ID())
	return e.backend.obtain(ctx, key, "", func() (layer, error) {
		return e.backend.derive(ctx, key, e.image, grant{}, func(m *machine) error {
			var plan io.Reader
			err := remote.Pipe(func(w io.Writer) (err error) {
				plan, err = remote.PackTree(ctx, w, base, e.baseDate())
				return err
			}, func(r io.Reader) error {
				return m.Do(ctx, remote.Process{Script: "cat >" + treeArchive, Stdin: r})
			})
			if err != nil {
				return err
			}
			return m.Do(ctx, remote.Process{Script: remote.ApplyPlan + remote.WaitPast(e.baseDate()), Stdin: plan})
		})
	})
}

// warmed copies CacheDir, and nothing else, from a sandbox that ran the Warm commands.
func (e *environment) warmed(ctx context.Context, base layer, spec sandbox.Spec) (layer, error) {
	parts := []string{base.ID, "warm", fmt.Sprintf("%q", e.env)}
	for _, command := range spec.Warm {
		parts = append(parts, command.Script)
	}
	key := hash(parts...)
	lineage := carry.Lineage{Store: e.backend.files, Recipe: e.recipe, Environment: e.image.ID}
	warm, err := e.backend.obtain(ctx, key, "", func() (_ layer, err error) {
		e.backend.progress("warming the build cache")
		source, err := e.open(ctx, base, sandbox.Spec{Env: spec.Env, Limits: spec.Limits})
		if err != nil {
			return layer{}, err
		}
		defer func() { err = errors.Join(err, source.Close()) }()
		if err := e.inherit(ctx, source.machine, lineage, spec.Carry); err != nil {
			return layer{}, err
		}
		for _, command := range spec.Warm {
			if _, err := source.Run(ctx, command); err != nil {
				return layer{}, err
			}
		}
		return e.backend.derive(ctx, key, base, grant{}, func(m *machine) error {
			return m.fillCache(ctx, source.machine, remote.Process{Script: remote.SettleCache + remote.PackFolder, Args: []string{sandbox.CacheDir}})
		})
	})
	if err == nil {
		lineage.Share(key, spec)
	}
	return warm, err
}

// open boots a sandbox from an image that holds its base, and lays spec.Diff over that.
func (e *environment) open(ctx context.Context, image layer, spec sandbox.Spec) (*box, error) {
	image.Mounts = e.mounts
	m, err := e.backend.boot(ctx, image, grant{tree: true}, spec.Limits, spec.Hosts...)
	if err != nil {
		return nil, err
	}
	date := time.Unix(max(image.after().Unix(), e.baseDate().Unix()+1), 0)
	env := remote.Merge(e.env, spec.Env)
	env["PATH"] = conda.Fetched(e.recipe.Servers).After(env["PATH"])
	opened, err := m.Open(ctx, "tar -xof "+treeArchive, spec.Laid(e.baseDate(), date), date, env)
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return &box{Box: opened, machine: m, image: image.ID}, nil
}
