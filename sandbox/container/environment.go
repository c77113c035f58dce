package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container/internal/relay"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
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

// A box is a machine that holds a tree.
type box struct {
	*machine
	env     map[string]string
	atStart listing
	image   string
	relay   func() *relay.Relay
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
			var obstacles plan
			err := pipe(func(w io.Writer) error {
				files := newArchive(w, e.baseDate(), &obstacles)
				if err := base.Walk(ctx, files.add); err != nil {
					return err
				}
				return files.tar.Close()
			}, func(r io.Reader) error {
				return m.do(ctx, process{script: "cat >" + treeArchive, stdin: r})
			})
			if err != nil {
				return err
			}
			// What is built before the base's date would look out of date, and git would miss an edit within its second.
			wait := fmt.Sprintf(`; for _ in $(seq 20); do [ "$(date +%%s)" -gt %d ] || sleep 0.1; done`, e.baseDate().Unix())
			return m.do(ctx, process{script: planPrelude + `eval "$plan"` + wait, stdin: obstacles.line()})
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
			return copyOut(ctx, source.machine, process{script: settleCache + packCache}, m, process{script: unpackCache})
		})
	})
	if err == nil {
		lineage.Share(key)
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
	atStart, err := list(func(stdout io.Writer) error {
		return m.lay(ctx, spec.Laid(e.baseDate(), date), date, process{script: "tar -xof " + treeArchive + "\n" + applyDiff + listFiles, stdout: stdout})
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("lay out the tree: %w", err), m.Close())
	}
	env := merge(e.env, spec.Env)
	env["PATH"] = conda.Fetched(e.recipe.Servers).After(env["PATH"])
	return &box{machine: m, env: env, atStart: atStart, image: image.ID, relay: sync.OnceValue(m.startRelay)}, nil
}

func (b *box) Run(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	command.Env = merge(b.env, command.Env)
	return b.run(ctx, sandboxUser, command)
}
