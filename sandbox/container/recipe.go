package container

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/docker/docker/api/types/image"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
	"github.com/nomarmy/nomarmy/sandbox/internal/secretstep"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

const (
	// secretsDir lies in /tmp, which is in memory and no part of a snapshot.
	secretsDir = "/tmp/nomarmy-secrets"
	// writable lists all that a step can add to a snapshot.
	writable = ownFolders + " $(ls -d /var/tmp /run/lock 2>/dev/null)"

	ownFolders = sandbox.WorkDir + " " + sandbox.DepsDir + " " + sandbox.CacheDir + " " + sandbox.HomeDir + " " + treeDir
	// handOver gives the sandbox's user what root left in its folders.
	handOver = "find " + ownFolders + " ! -user " + remote.SandboxID + " -exec chown -h " + remote.SandboxUser + " {} +\n"
	// emptyScratch clears the folders that are no part of an environment.
	emptyScratch = "for dir in " + sandbox.HomeDir + " " + sandbox.CacheDir + `; do
	chmod -R u+rwX "$dir"
	find "$dir" -mindepth 1 -maxdepth 1 -exec rm -rf {} +
done
`
)

// A builder turns one recipe into images.
type builder struct {
	*Backend
	remote.Installer
	base image.InspectResponse
}

// Prepare builds the recipe's image, or finds it built. It wraps
// [sandbox.ErrUnavailable] if the base image or a tool cannot be had.
func (b *Backend) Prepare(ctx context.Context, recipe sandbox.Recipe) (sandbox.Environment, error) {
	if err := secretstep.Check(recipe); err != nil {
		return nil, err
	}
	base, err := b.findOrPull(ctx, cmp.Or(recipe.Image, b.options.BaseImage))
	if err != nil {
		return nil, err
	}
	installer := remote.Installer{Network: netenv.LoadPrivate(recipe), SecretsDir: secretsDir}
	if base.Config != nil {
		installer.ImageEnv = base.Config.Env
	}
	r := builder{Backend: b, base: base, Installer: installer}.with(recipe, nil)
	top, err := r.withSystem(ctx)
	if err != nil {
		return nil, err
	}
	r = r.with(recipe, top.Fetched)
	build := sandbox.Build{Key: hash(base.ID, recipe.Key()), Cached: top.cached, Failures: top.Failures, Tools: top.Fetched.Names()}
	if len(recipe.Steps) > 0 {
		if top, err = r.withSteps(ctx, top); err != nil {
			return nil, err
		}
		build.Cached, build.Failures = top.cached, slices.Concat(build.Failures, top.Failures)
	}
	if err := r.keep(ctx, recipe.Servers...); err != nil {
		return nil, err
	}
	return &environment{backend: b, recipe: recipe, image: top, mounts: r.showing(top, recipe.Servers...).Mounts, build: build, env: r.Env}, nil
}

// with returns a builder for a recipe, whose steps see the fetched tools.
func (r builder) with(recipe sandbox.Recipe, fetched conda.Fetched) builder {
	r.Installer = r.With(recipe, fetched)
	return r
}

// settings hashes what may have made a step fail.
func (r builder) settings() string { return hash(r.Network.Policy) }

func (r builder) withSteps(ctx context.Context, system layer) (layer, error) {
	downloads := carry.Downloads{Store: r.files, Recipe: r.Recipe}
	key, seed := downloads.Seed(hash(system.ID, r.Recipe.Key()), func(key string) bool {
		_, current := r.recorded(key, r.settings())
		return current
	})
	if seed != nil {
		defer seed.Release()
	}
	top, err := r.obtain(ctx, key, r.settings(), func() (layer, error) { return r.buildSteps(ctx, key, system, seed) })
	if err == nil {
		downloads.Share(key)
	}
	return top, err
}

func grantFor(step sandbox.Step) grant { return grant{network: !step.Offline, root: step.Root} }

// buildSteps runs neighbouring steps in one machine where it can, since snapshots are slow.
func (r builder) buildSteps(ctx context.Context, key string, top layer, seed *store.Entry) (layer, error) {
	var failures []sandbox.StepFailure
	var added int64
	inputs := sandbox.Diff{Write: r.Recipe.Inputs}
	for rest := r.Recipe.Steps; len(rest) > 0; {
		g, steps := grantFor(rest[0]), remote.Together(rest)
		rest = rest[len(steps):]
		next, err := r.deriveSteps(ctx, key, top, g, func(m *machine) error {
			err := r.Enter(ctx, m.Machine, g.network, inputs, top.Created)
			if err == nil && seed != nil {
				err = m.LoadDownloads(ctx, seed)
			}
			for _, step := range steps {
				if err == nil {
					err = r.attempt(ctx, m, step, &failures)
				}
			}
			if err == nil {
				err = m.Search(ctx, steps, writable)
			}
			if err != nil || len(rest) > 0 {
				return err
			}
			return errors.Join(m.KeepDownloads(ctx, carry.Downloads{Store: r.files, Recipe: r.Recipe}, key), r.Tidy(ctx, m.Machine, emptyScratch))
		})
		if err != nil {
			return layer{}, err
		}
		next.Bytes, added = added+next.Bytes, added+next.Bytes
		top, inputs, seed = next, sandbox.Diff{}, nil
	}
	top.Failures, top.Retry = failures, time.Now().Add(carry.Life(r.Recipe.Steps, failures))
	return top, nil
}

// attempt runs a step, and adds to failures if it fails.
func (r builder) attempt(ctx context.Context, m *machine, step sandbox.Step, failures *[]sandbox.StepFailure) error {
	r.progress("%s", step.Name)
	result, err := r.runStep(ctx, m, step)
	if err == nil {
		*failures = append(*failures, r.Failures(step, result)...)
	}
	return err
}

func (r builder) runStep(ctx context.Context, m *machine, step sandbox.Step) (sandbox.Result, error) {
	result, err := r.RunStep(ctx, m.Machine, step)
	if err != nil || !step.Root {
		return result, err
	}
	return result, m.Do(ctx, remote.Process{Script: handOver, User: remote.RootUser})
}
