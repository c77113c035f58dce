package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/docker/docker/api/types/image"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
	"github.com/nomarmy/nomarmy/sandbox/internal/secretstep"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

const (
	defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	// failureTail is how much of a failed step's output is kept.
	failureTail = 4096

	ownFolders = sandbox.WorkDir + " " + sandbox.DepsDir + " " + sandbox.CacheDir + " " + sandbox.HomeDir + " " + treeDir
	// handOver gives the sandbox's user what root left in its folders.
	handOver = "find " + ownFolders + " ! -user " + sandboxID + " -exec chown -h " + sandboxUser + " {} +\n"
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
	recipe  sandbox.Recipe
	base    image.InspectResponse
	network netenv.Private
	// env is set for the steps and in every sandbox.
	env map[string]string
	// imagePath is PATH without the recipe's folders.
	imagePath string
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
	r := builder{Backend: b, base: base, network: netenv.LoadPrivate(recipe)}.with(recipe, nil)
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
	return &environment{backend: b, recipe: recipe, image: top, mounts: r.showing(top, recipe.Servers...).Mounts, build: build, env: r.env}, nil
}

// with returns a builder for a recipe, whose steps see the fetched tools.
func (r builder) with(recipe sandbox.Recipe, fetched conda.Fetched) builder {
	defaults := map[string]string{"PATH": defaultPath, "LANG": "C.UTF-8", "USER": "sandbox"}
	if r.base.Config != nil {
		for _, entry := range r.base.Config.Env {
			if name, value, _ := strings.Cut(entry, "="); name == "PATH" || name == "LANG" {
				defaults[name] = value
			}
		}
	}
	r.recipe, r.env = recipe, merge(defaults, fetched.Env(), sandbox.FolderEnv(), recipe.Env)
	r.env["PATH"] = strings.Join(slices.Concat(recipe.Path, fetched.Path(), []string{r.env["PATH"]}), ":")
	r.imagePath = strings.Join(append(fetched.Path(), defaults["PATH"]), ":")
	return r
}

// settings hashes what may have made a step fail.
func (r builder) settings() string { return hash(r.network.Policy) }

func (r builder) withSteps(ctx context.Context, system layer) (layer, error) {
	downloads := carry.Downloads{Store: r.files, Recipe: r.recipe}
	key, seed := downloads.Seed(hash(system.ID, r.recipe.Key()), func(key string) bool {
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

// merge joins sets of variables, the later over the earlier.
func merge(sets ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func grantFor(step sandbox.Step) grant { return grant{network: !step.Offline, root: step.Root} }

// share reports whether two steps may run in one machine.
func share(a, b sandbox.Step) bool {
	return grantFor(a) == grantFor(b) && (len(a.Secrets) > 0) == (len(b.Secrets) > 0)
}

// buildSteps runs neighbouring steps in one machine where it can, since snapshots are slow.
func (r builder) buildSteps(ctx context.Context, key string, top layer, seed *store.Entry) (layer, error) {
	var failures []sandbox.StepFailure
	var added int64
	inputs := sandbox.Diff{Write: r.recipe.Inputs}
	for rest := r.recipe.Steps; len(rest) > 0; {
		g, count := grantFor(rest[0]), 1
		for count < len(rest) && share(rest[0], rest[count]) {
			count++
		}
		steps := rest[:count]
		rest = rest[count:]
		next, err := r.deriveSteps(ctx, key, top, g, func(m *machine) error {
			err := r.enter(ctx, m, g, inputs, top.Created)
			if err == nil && seed != nil {
				err = m.loadDownloads(ctx, seed)
			}
			for _, step := range steps {
				if err == nil {
					err = r.attempt(ctx, m, step, &failures)
				}
			}
			if err == nil {
				err = m.search(ctx, steps)
			}
			if err != nil || len(rest) > 0 {
				return err
			}
			return errors.Join(m.keepDownloads(ctx, carry.Downloads{Store: r.files, Recipe: r.recipe}, key), r.tidy(ctx, m))
		})
		if err != nil {
			return layer{}, err
		}
		next.Bytes, added = added+next.Bytes, added+next.Bytes
		top, inputs, seed = next, sandbox.Diff{}, nil
	}
	top.Failures, top.Retry = failures, time.Now().Add(carry.Life(r.recipe.Steps, failures))
	return top, nil
}

// enter gives a new machine its inputs and the operator's network settings.
func (r builder) enter(ctx context.Context, m *machine, g grant, inputs sandbox.Diff, date time.Time) error {
	if len(inputs.Write) > 0 {
		if err := m.lay(ctx, inputs, date.Truncate(time.Second), process{script: applyDiff}); err != nil {
			return fmt.Errorf("place the recipe's inputs: %w", err)
		}
	}
	if !g.network || len(r.network.Files) == 0 {
		return nil
	}
	return m.place(ctx, "cd "+netenv.Dir, readOnly(r.network.Files)...)
}

// tidy removes what is no part of the environment.
func (r builder) tidy(ctx context.Context, m *machine) error {
	var inputs sandbox.Diff
	for _, file := range r.recipe.Inputs {
		inputs.Remove = append(inputs.Remove, file.Path)
	}
	return m.lay(ctx, inputs, time.Time{}, process{script: applyDiff + emptyScratch})
}

// attempt runs a step, and adds to failures if it fails.
func (r builder) attempt(ctx context.Context, m *machine, step sandbox.Step, failures *[]sandbox.StepFailure) error {
	r.progress("%s", step.Name)
	result, err := r.runStep(ctx, m, step)
	result.Output = append(result.Output, r.network.Explain()...)
	if err == nil && !result.Passed() {
		*failures = append(*failures, secretstep.Failure(step, endOf(result)))
	}
	return err
}

func (r builder) runStep(ctx context.Context, m *machine, step sandbox.Step) (sandbox.Result, error) {
	command := sandbox.Command{Script: step.Script, Env: merge(r.env, step.Env)}
	if !step.Offline {
		command = sandbox.Command{Script: r.network.Wrap(step.Script), Env: merge(r.env, r.network.Env, step.Env)}
	}
	if len(step.Secrets) > 0 {
		private, err := r.entrust(ctx, m, step.Secrets)
		if err != nil {
			return sandbox.Result{}, fmt.Errorf("give %q its credentials: %w", step.Name, err)
		}
		command.Env = merge(command.Env, private)
	}
	if !step.Root {
		return m.run(ctx, sandboxUser, command)
	}
	command.Env = merge(map[string]string{"DEBIAN_FRONTEND": "noninteractive"}, command.Env)
	result, err := m.run(ctx, rootUser, command)
	if err != nil {
		return result, err
	}
	return result, m.do(ctx, process{script: handOver, user: rootUser})
}

func endOf(result sandbox.Result) string {
	return strings.ToValidUTF8(string(result.Output[max(0, len(result.Output)-failureTail):]), "")
}
