package kubernetes

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
	"github.com/nomarmy/nomarmy/sandbox/internal/secretstep"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
)

const (
	// layoutVersion enters every key. Raise it when the cache's entries change their form.
	layoutVersion = 1
	recordFile    = "record.json"

	// installed is what an environment holds, and passedOn what each step leaves to the next.
	installed = sandbox.WorkDir + " " + sandbox.DepsDir
	passedOn  = installed + " " + sandbox.CacheDir + " " + sandbox.HomeDir
)

func hash(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%d %q", layoutVersion, parts)))
}

// A record describes a cache entry.
type record struct {
	// After is the first whole second, by a node's clock, after all of the entry's files.
	After    time.Time
	Failures []sandbox.StepFailure
	// Fetched lists the recipe's tools that came from conda-forge.
	Fetched []sandbox.Tool
}

// obtain returns an entry and its record. If no process has made them yet, it calls build, and once more for a lost pod.
func (b *Backend) obtain(ctx context.Context, kind store.Kind, key string, steps []sandbox.Step,
	build func(dir string) (record, error)) (*store.Entry, record, error) {
	entry, err := onceMore(func() (*store.Entry, error) {
		return b.files.Get(ctx, kind, key, func(dir string) (time.Duration, error) {
			made, err := build(dir)
			if err != nil {
				return 0, err
			}
			data, err := json.Marshal(made)
			return carry.Life(steps, made.Failures), errors.Join(err, os.WriteFile(filepath.Join(dir, recordFile), data, 0o600))
		})
	})
	var found record
	if err != nil {
		return nil, found, err
	}
	data, err := os.ReadFile(filepath.Join(entry.Dir, recordFile))
	if err = errors.Join(err, json.Unmarshal(data, &found)); err != nil {
		entry.Release()
		return nil, found, err
	}
	return entry, found, nil
}

// hold keeps an entry until the backend is closed.
func (b *Backend) hold(entry *store.Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.held[entry.ID] != nil || b.alive.Err() != nil {
		entry.Release()
		return
	}
	b.held[entry.ID] = entry
}

// A builder turns one recipe into archives.
type builder struct {
	*Backend
	remote.Installer
	found survey
	// toolchains are the host's folders of the fetched tools.
	toolchains []string
}

// Prepare builds the recipe in pods, or finds it built. It wraps [sandbox.ErrUnavailable]
// if no pod can be shown to be offline, or the recipe needs what a pod may not have.
func (b *Backend) Prepare(ctx context.Context, recipe sandbox.Recipe) (sandbox.Environment, error) {
	if err := errors.Join(secretstep.Check(recipe), b.refuse(recipe)); err != nil {
		return nil, err
	}
	found, err := b.survey(ctx)
	if err != nil {
		return nil, err
	}
	installer := remote.Installer{Network: netenv.LoadPrivate(recipe), ImageEnv: found.imageEnv, SecretsDir: secretsDir}
	r := builder{Backend: b, Installer: installer.With(recipe, nil), found: found}
	fetched, err := r.chooseTools(ctx)
	if err != nil {
		return nil, err
	}
	if r, err = r.with(ctx, fetched); err != nil {
		return nil, err
	}
	entry, made, err := r.build(ctx)
	if err != nil {
		return nil, err
	}
	b.hold(entry)
	if r, err = r.showing(ctx, slices.Concat(fetched, recipe.Servers)); err != nil {
		return nil, err
	}
	return &environment{builder: r, entry: entry, baseDate: made.After, build: sandbox.Build{
		Key: hash(found.imageID, recipe.Key()), Cached: !entry.Built, Failures: made.Failures, Tools: fetched.Names(),
		Parallel: b.options.Settings.Parallel,
	}}, nil
}

// refuse names what a recipe asks for that no pod of ours can safely have.
func (b *Backend) refuse(recipe sandbox.Recipe) error {
	const remedy = "Name an image that has what it needs in kubernetes.yml"
	if image := b.options.Settings.Image; recipe.Image != "" && recipe.Image != image {
		return fmt.Errorf("%w: the contract asks for the image %s, and pods run only the operator's, %s", sandbox.ErrUnavailable, recipe.Image, image)
	}
	if len(recipe.Packages) > 0 {
		return fmt.Errorf("%w: a pod has no root to install the packages %s. %s", sandbox.ErrUnavailable, strings.Join(recipe.Packages, ", "), remedy)
	}
	for _, step := range recipe.Steps {
		if step.Root {
			return fmt.Errorf("%w: a pod has no root for the step %q. %s", sandbox.ErrUnavailable, step.Name, remedy)
		}
		if len(step.Secrets) == 0 {
			continue
		}
		if api, err := b.api(); err != nil {
			return err
		} else if !api.verified {
			return fmt.Errorf("%w: the registry credentials of the step %q would go to an API server whose certificate is not checked. "+
				"Give the kubeconfig its certificate authority", sandbox.ErrUnavailable, step.Name)
		}
	}
	return nil
}

func (r builder) build(ctx context.Context) (*store.Entry, record, error) {
	downloads := carry.Downloads{Store: r.files, Recipe: r.Recipe}
	key, seed := downloads.Seed(hash(r.found.imageID, r.Recipe.Key()), func(key string) bool { return r.files.Has(store.Environments, key) })
	if seed != nil {
		defer seed.Release()
	}
	entry, made, err := r.obtain(ctx, store.Environments, key, r.Recipe.Steps, func(dir string) (record, error) {
		// With no files to follow, the date only has to be past on every node.
		made := record{After: time.Now().Add(-time.Minute).Truncate(time.Second)}
		for rest := r.Recipe.Steps; len(rest) > 0; {
			steps, first := remote.Together(rest), len(rest) == len(r.Recipe.Steps)
			rest = rest[len(steps):]
			err := r.inPod(ctx, r.found.shape, !steps[0].Offline, func(p *pod) error {
				if err := r.resume(ctx, p, dir, first, seed); err != nil {
					return err
				}
				if err := r.runSteps(ctx, p, steps, &made); err != nil {
					return err
				}
				if len(rest) > 0 {
					return eachFolder(ctx, p.Save, passedOn, dir)
				}
				return r.finish(ctx, p, dir, key, &made)
			})
			if err != nil {
				return made, err
			}
		}
		return made, nil
	})
	if err == nil {
		downloads.Share(key)
	}
	return entry, made, err
}

// inPod has work use a fresh pod that holds the tools. If it is online, its only way out is the gateway.
func (r builder) inPod(ctx context.Context, s shape, online bool, work func(*pod) error) (err error) {
	p, err := r.take(ctx, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	if err := errors.Join(r.loadTools(ctx, p), r.Enter(ctx, p.Machine, online, sandbox.Diff{}, time.Time{})); err != nil {
		return err
	}
	if online {
		detach, err := r.Network.Gateway.Attach(ctx, p.Loopback())
		if err != nil {
			return errors.Join(err, p.check(ctx))
		}
		defer detach()
	}
	// What fails in a pod that is ending must not be remembered as the recipe's fault.
	return errors.Join(work(p), p.check(ctx))
}

// resume gives the first pod the inputs and the downloads, and each later one what the last left.
func (r builder) resume(ctx context.Context, p *pod, dir string, first bool, seed *store.Entry) error {
	if !first {
		return eachFolder(ctx, p.Load, passedOn, dir)
	}
	err := r.Enter(ctx, p.Machine, false, sandbox.Diff{Write: r.Recipe.Inputs}, time.Now().Add(-time.Minute))
	if err != nil || seed == nil {
		return err
	}
	return p.LoadDownloads(ctx, seed)
}

func (r builder) runSteps(ctx context.Context, p *pod, steps []sandbox.Step, made *record) error {
	for _, step := range steps {
		r.progress("%s", step.Name)
		result, err := r.RunStep(ctx, p.Machine, step)
		if err != nil {
			return err
		}
		made.Failures = append(made.Failures, r.Failures(step, result)...)
	}
	return p.Search(ctx, steps, passedOn)
}

// finish leaves only the environment in dir.
func (r builder) finish(ctx context.Context, p *pod, dir, key string, made *record) (err error) {
	for _, scratch := range []string{sandbox.CacheDir, sandbox.HomeDir} {
		err = errors.Join(err, os.RemoveAll(remote.Archive(dir, scratch)))
	}
	err = errors.Join(err, p.KeepDownloads(ctx, carry.Downloads{Store: r.files, Recipe: r.Recipe}, key), r.Tidy(ctx, p.Machine, ""))
	if err != nil {
		return err
	}
	if made.After, err = p.nextSecond(ctx); err != nil {
		return err
	}
	return eachFolder(ctx, p.Save, installed, dir)
}

func eachFolder(ctx context.Context, move func(ctx context.Context, folder, dir string) error, folders, dir string) error {
	for folder := range strings.FieldsSeq(folders) {
		if err := move(ctx, folder, dir); err != nil {
			return fmt.Errorf("copy %s: %w", folder, err)
		}
	}
	return nil
}

func (p *pod) nextSecond(ctx context.Context) (time.Time, error) {
	text, err := p.ask(ctx, "date +%s")
	if err != nil {
		return time.Time{}, err
	}
	now, err := strconv.ParseInt(text, 10, 64)
	return time.Unix(now+1, 0), err
}
