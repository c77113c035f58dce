package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

// chooseTools fetches the tools that the image lacks. It refuses the recipe if one cannot be had.
func (r builder) chooseTools(ctx context.Context) (conda.Fetched, error) {
	tools := r.Recipe.Tools
	if len(tools) == 0 {
		return nil, nil
	}
	key := hash(r.found.imageID, "tools", sandbox.Recipe{Tools: tools, Env: r.Env}.Key())
	entry, made, err := r.obtain(ctx, store.Environments, key, nil, func(string) (record, error) {
		lacking, err := r.lacking(ctx, nil)
		if err != nil {
			return record{}, err
		}
		checked := 0
		fetched, err := conda.Choose(tools, func(tool sandbox.Tool, fetched conda.Fetched) (_ bool, err error) {
			if len(fetched) > checked {
				lacking, err = r.lacking(ctx, fetched)
				checked = len(fetched)
			}
			return !slices.Contains(lacking, tool), err
		}, func(sandbox.Tool) (bool, error) { return true, nil }) // The next check fetches it.
		if err == nil && len(fetched) > checked {
			lacking, err = r.lacking(ctx, fetched)
		}
		if err == nil && len(lacking) > 0 {
			err = fmt.Errorf("%w: the image lacks %s; name one that has it in kubernetes.yml", sandbox.ErrUnavailable, lacking[0].Name)
		}
		return record{Fetched: fetched}, err
	})
	if err != nil {
		return nil, err
	}
	entry.Release()
	return made.Fetched, nil
}

// lacking runs all the recipe's checks in one pod, which holds the fetched tools.
func (r builder) lacking(ctx context.Context, fetched conda.Fetched) (tools []sandbox.Tool, err error) {
	if r, err = r.with(ctx, fetched); err != nil {
		return nil, err
	}
	err = r.inPod(ctx, r.found.shape, false, func(p *pod) error {
		for _, tool := range r.Recipe.Tools {
			result, err := r.RunStep(ctx, p.Machine, sandbox.Step{Script: tool.Check, Offline: true})
			if err != nil {
				return err
			}
			if !result.Passed() {
				tools = append(tools, tool)
			}
		}
		return nil
	})
	return tools, err
}

// with returns a builder whose steps use the fetched tools.
func (r builder) with(ctx context.Context, fetched conda.Fetched) (builder, error) {
	r.Installer = r.With(r.Recipe, fetched)
	return r.showing(ctx, fetched)
}

// showing returns a builder whose pods hold the tools.
func (r builder) showing(ctx context.Context, tools []sandbox.Tool) (builder, error) {
	r.toolchains = nil
	var dirs []string
	for _, tool := range tools {
		entry, _, err := r.obtain(ctx, store.Toolchains, hash(r.found.imageID, tool.Prefix()), nil, func(dir string) (record, error) {
			return record{}, r.fetch(ctx, tool, dir)
		})
		if err != nil {
			return r, err
		}
		r.hold(entry)
		dirs = append(dirs, entry.Dir)
	}
	r.toolchains = slices.Compact(slices.Sorted(slices.Values(dirs)))
	return r, nil
}

// fetch runs in a pod that holds nothing of any repository, since all of them use its result.
func (r builder) fetch(ctx context.Context, tool sandbox.Tool, dir string) error {
	step, err := conda.Step(tool, r.Network.Settings)
	if err != nil {
		return err
	}
	r.progress("%s", step.Name)
	program, err := conda.Micromamba(ctx, r.files, r.Network.CondaChannel, r.found.arch)
	if err != nil {
		return errors.Join(ctx.Err(), conda.Failed(tool, err))
	}
	r.Installer = r.With(sandbox.Recipe{}, nil)
	s := r.found.shape
	s.fetching = true
	return r.inPod(ctx, s, true, func(p *pod) error {
		if err := p.Place(ctx, remote.SandboxUser, "mkdir "+tool.Prefix()+"; cd "+sandbox.CacheDir, program); err != nil {
			return err
		}
		result, err := r.RunStep(ctx, p.Machine, step)
		if err != nil {
			return err
		}
		if !result.Passed() {
			return conda.Failed(tool, strings.TrimSpace(remote.EndOf(result)))
		}
		return p.Save(ctx, sandbox.ToolsDir, dir)
	})
}

// loadTools has the keeper unpack them, where commands can only read.
func (r builder) loadTools(ctx context.Context, p *pod) error {
	for _, dir := range r.toolchains {
		archive, err := os.Open(remote.Archive(dir, sandbox.ToolsDir))
		if err != nil {
			return err
		}
		err = p.Do(ctx, remote.Process{Script: "tar -xof - -C " + sandbox.ToolsDir, User: remote.KeeperUser, Stdin: archive})
		if err = errors.Join(err, archive.Close()); err != nil {
			return fmt.Errorf("copy a toolchain: %w", err)
		}
	}
	return nil
}
