package container

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/carry"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

// furnish adds the sandbox's user and folders to a base image.
const furnish = `for program in chmod chown date find mkdir rm rmdir seq sleep stat tar; do
	command -v $program >/dev/null || { echo "it has no $program" >&2; exit 1; }
done
echo 'sandbox:x:` + remote.SandboxUser + `::` + sandbox.HomeDir + `:/bin/sh' >>/etc/passwd
echo 'sandbox:x:` + remote.SandboxID + `:' >>/etc/group
rm -rf ` + ownFolders + `
mkdir -p ` + ownFolders + `
# Slim images lack this folder, without which Java's packages fail to install.
mkdir -p /usr/share/man/man1
` + handOver

// installPackages installs the words of $PACKAGES.
const installPackages = `set -ef
if command -v apt-get >/dev/null; then
	[ -e /tmp/updated ] || { apt-get update -qq; : >/tmp/updated; }
	apt-get install -qq -y --no-install-recommends -- $PACKAGES
	apt-get clean
elif command -v apk >/dev/null; then
	apk add --no-cache -- $PACKAGES
else
	echo 'The image has neither apt-get nor apk.'
	exit 1
fi`

// withSystem returns an image with the packages and the tools, which outlasts edits to a lockfile.
func (r builder) withSystem(ctx context.Context) (layer, error) {
	packaged, err := r.withPackages(ctx)
	if err != nil || len(r.Recipe.Tools) == 0 {
		return packaged, err
	}
	key := hash(packaged.ID, sandbox.Recipe{Tools: r.Recipe.Tools, Env: r.Env}.Key())
	system, err := r.obtain(ctx, key, "", func() (layer, error) { return r.buildTools(ctx, key, packaged) })
	if err != nil {
		return layer{}, err
	}
	system.Failures = packaged.Failures
	return system, r.keep(ctx, system.Fetched...)
}

// withPackages returns an image with the sandbox's user and the packages.
func (r builder) withPackages(ctx context.Context) (layer, error) {
	packages := sandbox.Recipe{Packages: r.Recipe.Packages}
	if len(packages.Packages) > 0 {
		packages.Env = r.Env
	}
	key := hash(r.base.ID, packages.Key())
	return r.obtain(ctx, key, r.settings(), func() (layer, error) { return r.buildPackages(ctx, key) })
}

func (r builder) buildPackages(ctx context.Context, key string) (layer, error) {
	if info, err := r.api.Info(ctx); err == nil && info.CgroupVersion == "1" && slices.Contains(info.SecurityOptions, "name=rootless") {
		r.progress("rootless %s cannot limit memory or processes on cgroup v1; boot with cgroup v2", r.name)
	}
	var failures []sandbox.StepFailure
	g := grant{root: true, network: len(r.Recipe.Packages) > 0}
	system, err := r.deriveSteps(ctx, key, layer{ID: r.base.ID, Total: r.base.Size}, g, func(m *machine) (err error) {
		if err := m.Do(ctx, remote.Process{Script: furnish, User: remote.RootUser}); err != nil {
			return fmt.Errorf("set up the base image: %w", err)
		}
		if !g.network {
			return nil
		}
		if err := r.Enter(ctx, m.Machine, g.network, sandbox.Diff{}, time.Time{}); err != nil {
			return err
		}
		if failures, err = r.addPackages(ctx, m); err != nil {
			return err
		}
		return m.Do(ctx, remote.Process{Script: emptyScratch, User: remote.RootUser})
	})
	system.Failures, system.Retry = failures, time.Now().Add(carry.Life(nil, failures))
	return system, err
}

func (r builder) buildTools(ctx context.Context, key string, packaged layer) (layer, error) {
	fetched, err := r.choose(ctx, packaged)
	if err != nil {
		return layer{}, err
	}
	r = r.with(r.Recipe, fetched)
	g := grant{root: true, network: true}
	system, err := r.deriveSteps(ctx, key, r.showing(packaged, fetched...), g, func(m *machine) error {
		if err := r.Enter(ctx, m.Machine, g.network, sandbox.Diff{}, time.Time{}); err != nil {
			return err
		}
		for _, tool := range r.Recipe.Tools {
			if err := r.addTool(ctx, m, tool); err != nil {
				return err
			}
		}
		return m.Do(ctx, remote.Process{Script: emptyScratch, User: remote.RootUser})
	})
	system.Fetched = fetched
	return system, err
}

// addPackages tries the packages together, then one by one, so that a wrong name costs only itself.
func (r builder) addPackages(ctx context.Context, m *machine) (failures []sandbox.StepFailure, err error) {
	install := func(packages ...string) error {
		names := strings.Join(packages, " ")
		return r.attempt(ctx, m, sandbox.Step{
			Name: "install " + names, Script: installPackages, Root: true, Env: map[string]string{"PACKAGES": names},
		}, &failures)
	}
	if len(r.Recipe.Packages) == 0 {
		return nil, nil
	}
	if err := install(r.Recipe.Packages...); err != nil || len(failures) == 0 || len(r.Recipe.Packages) == 1 {
		return failures, err
	}
	failures = nil
	for _, name := range r.Recipe.Packages {
		if err := install(name); err != nil {
			return nil, err
		}
	}
	return failures, nil
}

// addTool refuses the recipe if the tool cannot be had: tests on the wrong toolchain prove nothing.
func (r builder) addTool(ctx context.Context, m *machine, tool sandbox.Tool) error {
	check := sandbox.Step{Script: tool.Check, Offline: true}
	checked, err := r.runStep(ctx, m, check)
	if err != nil || checked.Passed() {
		return err
	}
	var installed sandbox.Result
	if tool.Install != "" {
		r.progress("install %s", tool.Name)
		if installed, err = r.runStep(ctx, m, sandbox.Step{Script: tool.Install, Root: true}); err != nil {
			return err
		}
		if checked, err = r.runStep(ctx, m, check); err != nil || checked.Passed() {
			return err
		}
	}
	return fmt.Errorf("%w: the image lacks %s, and it could not be installed; choose a base image that has it\n%s",
		sandbox.ErrUnavailable, tool.Name, strings.TrimSpace(remote.EndOf(installed)+remote.EndOf(checked)+r.Network.Explain()))
}
