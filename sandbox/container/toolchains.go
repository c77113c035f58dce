package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/volume"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

// keyLabel tells Prune a volume's key.
const keyLabel = "dev.nomarmy.key"

// A toolchain lives in a volume, which every image that needs it mounts.
func (r builder) volumeKey(tool sandbox.Tool) string {
	return hash(r.base.ID, "toolchain", tool.Prefix())
}

func (r builder) volumeName(tool sandbox.Tool) string {
	return namePrefix + hash(r.store, r.volumeKey(tool))
}

// showing returns an image whose machines see the tools, read-only.
func (r builder) showing(image layer, tools ...sandbox.Tool) layer {
	image.Mounts = slices.Clone(image.Mounts)
	for _, tool := range tools {
		if mount := r.volumeName(tool) + ":" + tool.Prefix() + ":ro"; !slices.Contains(image.Mounts, mount) {
			image.Mounts = append(image.Mounts, mount)
		}
	}
	return image
}

// keep makes sure that the tools' volumes are there, and stay while the backend is open.
func (r builder) keep(ctx context.Context, tools ...sandbox.Tool) error {
	for _, tool := range tools {
		if _, err := r.obtain(ctx, r.volumeKey(tool), "", func() (layer, error) { return r.fetch(ctx, tool) }); err != nil {
			return err
		}
	}
	return nil
}

// fetch runs in a machine that holds nothing of any repository, since all of them use its result.
func (r builder) fetch(ctx context.Context, tool sandbox.Tool) (_ layer, err error) {
	step, err := conda.Step(tool, r.Network.Settings)
	if err != nil {
		return layer{}, err
	}
	r.progress("%s", step.Name)
	program, err := conda.Micromamba(ctx, r.files, r.Network.CondaChannel, r.base.Architecture)
	if err != nil {
		return layer{}, errors.Join(ctx.Err(), conda.Failed(tool, err))
	}
	r = r.with(sandbox.Recipe{}, nil)
	plain, err := r.withPackages(ctx)
	if err != nil {
		return layer{}, err
	}
	name := r.volumeName(tool)
	if err := r.freshVolume(ctx, name, r.volumeKey(tool)); err != nil {
		return layer{}, fmt.Errorf("make a volume on %s: %w", r.name, err)
	}
	plain.Mounts = []string{name + ":" + tool.Prefix()}
	g := grant{network: true, root: true}
	m, err := r.bootStep(ctx, plain, g)
	if err != nil {
		return layer{}, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	if err := r.Enter(ctx, m.Machine, g.network, sandbox.Diff{}, time.Time{}); err != nil {
		return layer{}, err
	}
	if err := m.Place(ctx, remote.RootUser, "chown "+remote.SandboxUser+" "+tool.Prefix()+"; cd "+sandbox.CacheDir, program); err != nil {
		return layer{}, err
	}
	result, err := r.runStep(ctx, m, step)
	if err != nil {
		return layer{}, err
	}
	if !result.Passed() {
		return layer{}, conda.Failed(tool, remote.EndOf(result))
	}
	bytes, err := m.size(ctx, tool.Prefix())
	return layer{ID: name, Volume: true, Bytes: bytes}, err
}

// freshVolume drops what an interrupted fetch left.
func (b *Backend) freshVolume(ctx context.Context, name, key string) error {
	if err := b.api.VolumeRemove(ctx, name, false); err != nil && !errdefs.IsNotFound(err) {
		return err
	}
	_, err := b.api.VolumeCreate(ctx, volume.CreateOptions{Name: name, Labels: map[string]string{storeLabel: b.store, keyLabel: key}})
	return err
}

// size returns the bytes below a folder.
func (m *machine) size(ctx context.Context, dir string) (int64, error) {
	var kilobytes int64
	err := remote.Pipe(func(w io.Writer) error {
		return m.Do(ctx, remote.Process{Script: `du -sk "$1"`, Args: []string{dir}, Stdout: w})
	}, func(r io.Reader) error {
		_, err := fmt.Fscan(r, &kilobytes)
		return err
	})
	return kilobytes << 10, err
}

// choose fetches the tools that an image lacks. One that cannot be fetched is left to its Install.
func (r builder) choose(ctx context.Context, image layer) (conda.Fetched, error) {
	passes := func(tool sandbox.Tool, fetched conda.Fetched) (_ bool, err error) {
		m, err := r.boot(ctx, r.showing(image, fetched...), grant{}, sandbox.Limits{})
		if err != nil {
			return false, err
		}
		result, err := r.with(r.Recipe, fetched).runStep(ctx, m, sandbox.Step{Script: tool.Check, Offline: true})
		return result.Passed(), errors.Join(err, m.Close())
	}
	return conda.Choose(r.Recipe.Tools, passes, func(tool sandbox.Tool) (bool, error) {
		err := r.keep(ctx, tool)
		if errors.Is(err, sandbox.ErrUnavailable) && ctx.Err() == nil && tool.Install != "" && tool.Check != "" {
			first, _, _ := strings.Cut(err.Error(), "\n")
			r.progress("%s", first)
			return false, nil
		}
		return true, err
	})
}
