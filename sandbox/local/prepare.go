package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
	"github.com/nomarmy/nomarmy/sandbox/internal/secretstep"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
)

const (
	outcomeFile  = "outcome.json"
	failureBytes = 8 << 10
)

// Prepare implements [sandbox.Backend]. The error wraps [sandbox.ErrUnavailable]
// for a recipe that needs an image, or a tool that cannot be had.
func (b *Backend) Prepare(ctx context.Context, recipe sandbox.Recipe) (sandbox.Environment, error) {
	if reason := b.refusal(recipe); reason != "" {
		return nil, fmt.Errorf("%w: the %q sandbox %s; %s", sandbox.ErrUnavailable, b.Name(), reason, useContainer)
	}
	if err := errors.Join(b.err, secretstep.Check(recipe)); err != nil {
		return nil, err
	}
	servers := toolchains{}
	defer servers.release()
	if err := b.hold(ctx, servers, recipe.Servers...); err != nil {
		return nil, err
	}
	e := &environment{backend: b, recipe: recipe}
	downloads := carry.Downloads{Store: b.store, Recipe: recipe}
	var seed *store.Entry
	e.key, seed = downloads.Seed(key(recipe.Key(), b.view().Identity()), func(key string) bool { return b.store.Has(store.Environments, key) })
	if seed != nil {
		defer seed.Release()
	}
	installed, err := e.install(ctx, seed)
	if err != nil {
		return nil, err
	}
	defer installed.Release()
	downloads.Share(e.key)
	made, err := readOutcome(installed)
	if err != nil {
		return nil, err
	}
	e.build = sandbox.Build{Key: e.key, Cached: !installed.Built, Failures: made.Failures, Tools: made.Fetched.Names()}
	if len(e.build.Failures) > 0 {
		// What is remembered of a partial environment must not hold for the next attempt.
		e.build.Key = key(e.key, installed.ID)
	}
	return e, nil
}

func (b *Backend) refusal(recipe sandbox.Recipe) string {
	switch {
	case !b.driver.supported():
		return "does not work on " + runtime.GOOS
	case recipe.Image != "":
		return "cannot use the image " + recipe.Image
	case len(recipe.Containers) > 0:
		return "cannot run a service from the image " + recipe.Containers[0]
	case len(recipe.Servers) > 0 && !b.driver.isolates:
		return "cannot run " + recipe.Servers[0].Name
	case len(recipe.Packages) > 0:
		return "cannot install the system packages " + strings.Join(recipe.Packages, ", ")
	}
	for _, step := range recipe.Steps {
		if step.Root {
			return fmt.Sprintf("cannot run %q as root", step.Name)
		}
		if len(step.Secrets) > 0 && !b.driver.isolates {
			return fmt.Sprintf("cannot keep the credentials of %q from other code", step.Name)
		}
	}
	return ""
}

// An outcome is what an environment's entry records of its build.
type outcome struct {
	Failures []sandbox.StepFailure
	Fetched  conda.Fetched
}

func readOutcome(installed *store.Entry) (made outcome, err error) {
	data, err := os.ReadFile(filepath.Join(installed.Dir, outcomeFile))
	if err == nil {
		err = json.Unmarshal(data, &made)
	}
	if err != nil {
		return made, fmt.Errorf("reading the cached environment: %w", err)
	}
	return made, nil
}

// install returns the recipe's cache entry. One that exists stands for passed
// tool checks too, since its key covers them and the host's toolchains.
func (e *environment) install(ctx context.Context, seed *store.Entry) (*store.Entry, error) {
	return e.backend.store.Get(ctx, store.Environments, e.key, func(dir string) (life time.Duration, err error) {
		sources, err := e.openSite(dir)
		if err != nil {
			return 0, err
		}
		var made outcome
		held := toolchains{}
		defer held.release()
		if made.Fetched, err = e.equip(ctx, sources, held); err != nil {
			return 0, err
		}
		if seed != nil {
			if err := e.backend.copyCache(ctx, sources[sandbox.CacheDir], seed, keepDates); err != nil {
				return 0, err
			}
		}
		if made.Failures, err = e.runSteps(ctx, plan{sources: sources, shown: held.shown()}, made.Fetched); err != nil {
			return 0, err
		}
		life = carry.Life(e.recipe.Steps, made.Failures)
		data, _ := json.Marshal(made) // strings always encode
		err = e.keepDownloads(ctx, sources[sandbox.CacheDir])
		return life, errors.Join(err, e.clearSite(sources), os.WriteFile(filepath.Join(dir, outcomeFile), data, 0o600))
	})
}

func (e *environment) keepDownloads(ctx context.Context, cache string) error {
	if entries, _ := os.ReadDir(cache); len(entries) == 0 {
		return nil
	}
	return carry.Downloads{Store: e.backend.store, Recipe: e.recipe}.Keep(ctx, e.key, func(dir string) error {
		return os.Rename(cache, folder(dir, sandbox.CacheDir))
	})
}

// openSite makes the folders that the steps share, with the inputs in place.
func (e *environment) openSite(dir string) (sources map[string]string, err error) {
	sources = map[string]string{}
	for fixed := range folders {
		sources[fixed] = folder(dir, fixed)
		if err := e.backend.mkdir(sources[fixed]); err != nil {
			return nil, err
		}
	}
	return sources, e.apply(sources[sandbox.WorkDir], sandbox.Diff{Write: e.recipe.Inputs})
}

// clearSite leaves only what the steps added to WorkDir and DepsDir.
func (e *environment) clearSite(sources map[string]string) error {
	var inputs sandbox.Diff
	for _, file := range e.recipe.Inputs {
		inputs.Remove = append(inputs.Remove, file.Path)
	}
	err := e.apply(sources[sandbox.WorkDir], inputs)
	for fixed, dir := range sources {
		if fixed != sandbox.WorkDir && fixed != sandbox.DepsDir {
			err = errors.Join(err, store.RemoveAll(dir))
		}
	}
	return err
}

func (e *environment) apply(dir string, diff sandbox.Diff) error {
	return tree.Apply(dir, diff, time.Now(), e.backend.driver.owner())
}

func (e *environment) runSteps(ctx context.Context, site plan, fetched conda.Fetched) (failures []sandbox.StepFailure, err error) {
	steps, network := e.recipe.Steps, sync.OnceValue(func() netenv.Private { return e.backend.network(e.recipe) })
	for i, step := range steps {
		e.backend.progress(step.Name)
		p, secret := site, len(step.Secrets) > 0
		p.env, p.files = e.backend.variables(e.recipe, fetched), map[string]string{}
		if secret {
			e.backend.entrust(&p, fetched, step.Secrets)
			step.Env = merge(step.Env, map[string]string{"PATH": p.env["PATH"]})
		}
		var settings netenv.Private
		if !step.Offline {
			settings = network()
		}
		result, err := e.backend.runStep(ctx, p, step, settings)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step.Name, err)
		}
		if !result.Passed() {
			failures = append(failures, secretstep.Failure(step, string(result.Output)))
		}
		if secret && (i+1 == len(steps) || len(steps[i+1].Secrets) == 0) {
			if err := searchSite(ctx, site.sources, steps[:i+1]); err != nil {
				return nil, err
			}
		}
	}
	return failures, nil
}

// runStep runs a step in a machine of its own.
func (b *Backend) runStep(ctx context.Context, p plan, step sandbox.Step, network netenv.Private) (sandbox.Result, error) {
	p.gateway, p.limits = network.Gateway, sandbox.Limits{OutputBytes: failureBytes}
	p.env, p.files = merge(p.env, network.Env, step.Env), merge(p.files)
	for name, content := range network.Files {
		p.files[path.Join(netenv.Dir, name)] = string(content)
	}
	result, err := b.runOnce(ctx, p, network.Wrap(step.Script))
	result.Output = append(result.Output, network.Explain()...)
	return result, err
}

// network returns the settings for a recipe's steps. Unconfined ones have the host's network.
func (b *Backend) network(recipe sandbox.Recipe) netenv.Private {
	if !b.driver.isolates {
		return netenv.Private{Settings: netenv.Load()}
	}
	return netenv.LoadPrivate(recipe)
}
