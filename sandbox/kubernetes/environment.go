package kubernetes

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

// A cached tree is the plan that clears its way, and an archive.
const planFile, treeFile = "plan", "tree.tar"

// keepCarried removes all of CacheDir but the named folders.
const keepCarried = `cd ` + sandbox.CacheDir + `; kept=$(mktemp -d -p .)
for name; do if [ -d "./$name" ]; then mkdir -p "$(dirname "$kept/$name")"; mv "./$name" "$kept/$name"; fi; done
find . -mindepth 1 -maxdepth 1 ! -path "$kept" -exec chmod -R u+rwX {} + -exec rm -rf {} +
find "$kept" -mindepth 1 -maxdepth 1 -exec mv {} . \;
rmdir "$kept"`

type environment struct {
	builder
	entry *store.Entry
	// baseDate is later than all that the recipe built from its inputs.
	baseDate time.Time
	build    sandbox.Build
}

// A box is a pod that holds a tree.
type box struct {
	*remote.Box
	pod     *pod
	backend *Backend
}

var _ sandbox.Engine = (*box)(nil)

// A start is what a sandbox's pod is filled from.
type start struct {
	spec sandbox.Spec
	// tree and warm are folders of the host. The second may be "".
	tree, warm string
	diffDate   time.Time
}

func (e *environment) Build() sandbox.Build { return e.build }

func (e *environment) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	if spec.Base == nil {
		return nil, errors.New("a sandbox needs a base tree")
	}
	if err := sandbox.CheckHosts(spec.Hosts); err != nil {
		return nil, err
	}
	tree, err := e.files.Get(ctx, store.Trees, hash(spec.Base.ID(), e.baseDate.UTC().String()), func(dir string) (time.Duration, error) {
		return 0, e.packTree(ctx, spec.Base, dir)
	})
	if err != nil {
		return nil, fmt.Errorf("cache the base tree: %w", err)
	}
	defer tree.Release()
	from := start{spec: spec, tree: tree.Dir, diffDate: e.baseDate.Add(time.Second)}
	if len(spec.Warm) > 0 {
		warm, made, err := e.warmed(ctx, from)
		if err != nil {
			return nil, fmt.Errorf("warm the build cache: %w", err)
		}
		defer warm.Release()
		from.warm, from.diffDate = warm.Dir, time.Unix(max(made.After.Unix(), from.diffDate.Unix()), 0)
	}
	b, err := e.open(ctx, from)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (e *environment) packTree(ctx context.Context, base sandbox.Snapshot, dir string) error {
	archive, err := os.Create(filepath.Join(dir, treeFile))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(archive)
	plan, err := remote.PackTree(ctx, buffered, base, e.baseDate)
	if err = errors.Join(err, buffered.Flush(), archive.Close()); err != nil {
		return err
	}
	text, err := io.ReadAll(plan)
	return errors.Join(err, os.WriteFile(filepath.Join(dir, planFile), text, 0o600))
}

// warmed keeps CacheDir, and nothing else, from a sandbox that ran the Warm commands.
func (e *environment) warmed(ctx context.Context, from start) (*store.Entry, record, error) {
	spec := from.spec
	parts := []string{e.entry.ID, spec.Base.ID()}
	for _, command := range spec.Warm {
		parts = append(parts, command.Script)
	}
	key, lineage := hash(parts...), carry.Lineage{Store: e.files, Recipe: e.Recipe, Environment: e.entry.ID}
	from.spec = sandbox.Spec{Env: spec.Env, Limits: spec.Limits}
	entry, made, err := e.obtain(ctx, store.Warm, key, nil, func(dir string) (made record, err error) {
		e.progress("warming the build cache")
		source, err := e.open(ctx, from)
		if err != nil {
			return made, err
		}
		defer func() { err = errors.Join(err, source.Close()) }()
		if err := e.inherit(ctx, source.pod, lineage, spec.Carry); err != nil {
			return made, fmt.Errorf("carry the build caches: %w", err)
		}
		for _, command := range spec.Warm {
			if _, err := source.Run(ctx, command); err != nil {
				return made, err
			}
		}
		if err := source.Do(ctx, remote.Process{Script: remote.SettleCache}); err != nil {
			return made, err
		}
		made.After, err = source.pod.nextSecond(ctx)
		return made, errors.Join(err, source.Save(ctx, sandbox.CacheDir, dir))
	})
	if err == nil {
		lineage.Share(key, spec)
	}
	return entry, made, err
}

// inherit copies the named folders of CacheDir from the best earlier warm-up that is left.
func (e *environment) inherit(ctx context.Context, p *pod, lineage carry.Lineage, folders []string) error {
	if len(folders) == 0 {
		return nil
	}
	for _, key := range lineage.Seeds() {
		earlier := e.files.Open(store.Warm, key)
		if earlier == nil {
			continue
		}
		if earlier.Bytes > carry.MaxBytes {
			earlier.Release()
			continue
		}
		err := p.Load(ctx, sandbox.CacheDir, earlier.Dir)
		earlier.Release()
		if err != nil {
			return err
		}
		return errors.Join(p.Do(ctx, remote.Process{Script: keepCarried, Args: folders}), p.Backdate(ctx, e.baseDate))
	}
	return nil
}

// open fills a fresh pod.
func (e *environment) open(ctx context.Context, from start) (*box, error) {
	s := e.found.shape
	s.hosts = strings.Join(from.spec.Hosts, " ")
	p, err := e.take(ctx, s)
	if err != nil {
		return nil, err
	}
	p.Limits = from.spec.Limits.WithDefaults()
	if err := e.fill(ctx, p, from); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	env := remote.Merge(e.Env, from.spec.Env)
	env["PATH"] = conda.Fetched(e.Recipe.Servers).After(env["PATH"])
	opened, err := p.Open(ctx, remote.WaitPast(e.baseDate), from.spec.Laid(e.baseDate, from.diffDate), from.diffDate, env)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return &box{Box: opened, pod: p, backend: e.Backend}, nil
}

func (e *environment) fill(ctx context.Context, p *pod, from start) error {
	if err := e.loadTools(ctx, p); err != nil {
		return err
	}
	if err := eachFolder(ctx, p.Load, installed, e.entry.Dir); err != nil {
		return err
	}
	if from.warm != "" {
		if err := eachFolder(ctx, p.Load, sandbox.CacheDir, from.warm); err != nil {
			return err
		}
	}
	var parts []io.Reader
	for _, name := range []string{planFile, treeFile} {
		file, err := os.Open(filepath.Join(from.tree, name))
		if err != nil {
			return err
		}
		defer file.Close()
		parts = append(parts, file)
	}
	return p.Do(ctx, remote.Process{Script: remote.ApplyPlan + "tar -xof -", Stdin: io.MultiReader(parts...)})
}

// Run takes no result from a pod that is ending: its tests may have failed, or been skipped, for that reason alone.
func (b *box) Run(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	result, err := b.Box.Run(ctx, command)
	if err == nil {
		err = b.pod.check(ctx)
	}
	if err != nil {
		return sandbox.Result{}, err
	}
	return result, nil
}
