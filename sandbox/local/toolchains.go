package local

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
)

const prefixDir = "prefix"

// toolchains holds the cache entries of fetched tools, by their prefixes.
type toolchains map[string]*store.Entry

func (t toolchains) release() {
	for _, entry := range t {
		entry.Release()
	}
}

// shown maps the prefixes to the host's folders.
func (t toolchains) shown() map[string]string {
	folders := map[string]string{}
	for prefix, entry := range t {
		folders[prefix] = filepath.Join(entry.Dir, prefixDir)
	}
	return folders
}

// hold adds tools to held, and fetches those that the cache lacks.
func (b *Backend) hold(ctx context.Context, held toolchains, tools ...sandbox.Tool) error {
	for _, tool := range tools {
		if held[tool.Prefix()] != nil {
			continue
		}
		entry, err := b.store.Get(ctx, store.Toolchains, key(runtime.GOARCH, tool.Conda+tool.CondaSetup), func(dir string) (time.Duration, error) {
			return 0, b.fetch(ctx, tool, dir)
		})
		if err != nil {
			return err
		}
		held[tool.Prefix()] = entry
	}
	return nil
}

// fetch runs in a machine that holds nothing of any repository, since all of them use its result.
func (b *Backend) fetch(ctx context.Context, tool sandbox.Tool, dir string) error {
	network := b.network(sandbox.Recipe{})
	step, err := conda.Step(tool, network.Settings)
	if err != nil {
		return err
	}
	b.progress(step.Name)
	program, err := conda.Micromamba(ctx, b.store, network.CondaChannel, runtime.GOARCH)
	if err != nil {
		return errors.Join(ctx.Err(), conda.Failed(tool, err))
	}
	prefix, cache := filepath.Join(dir, prefixDir), folder(dir, sandbox.CacheDir)
	if err := errors.Join(b.mkdir(prefix), b.mkdir(cache)); err != nil {
		return err
	}
	if err := tree.Apply(cache, sandbox.Diff{Write: []sandbox.File{program}}, time.Now(), b.driver.owner()); err != nil {
		return err
	}
	p := plan{sources: map[string]string{tool.Prefix(): prefix, sandbox.CacheDir: cache}, env: b.variables(sandbox.Recipe{}, nil)}
	result, err := b.runStep(ctx, p, step, network)
	if err == nil && !result.Passed() {
		err = conda.Failed(tool, string(result.Output))
	}
	return errors.Join(err, store.RemoveAll(cache))
}

// equip fetches the tools that the host lacks, and refuses the recipe if one cannot be had.
func (e *environment) equip(ctx context.Context, sources map[string]string, held toolchains) (fetched conda.Fetched, err error) {
	b := e.backend
	passes := func(tool sandbox.Tool, fetched conda.Fetched) (bool, error) {
		result, err := b.runOnce(ctx, plan{sources: sources, shown: held.shown(), env: b.variables(e.recipe, fetched)}, tool.Check)
		return result.Passed(), err
	}
	// Without mounts, no prefix can be shown at the path where it was made.
	if b.driver.isolates {
		fetched, err = conda.Choose(e.recipe.Tools, passes, func(tool sandbox.Tool) (bool, error) { return true, b.hold(ctx, held, tool) })
		if err != nil {
			return nil, err
		}
	}
	for _, tool := range e.recipe.Tools {
		present, err := passes(tool, fetched)
		if err != nil {
			return nil, err
		}
		if neverFetched := tool.Check == "" && tool.Conda != "" && !b.driver.isolates; !present || neverFetched {
			return nil, fmt.Errorf("%w: %s is not on PATH; install it, or %s", sandbox.ErrUnavailable, tool.Name, useContainer)
		}
	}
	return fetched, nil
}
