package harness

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/registry"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A Plan is all that the matched harnesses and the contract's environment ask of a sandbox.
type Plan struct {
	Recipe sandbox.Recipe
	// Setup runs offline in each sandbox, before the contract's set-up: the repository's own
	// lifecycle scripts, and the wiring that makes its packages resolve to the tree.
	Setup []string
	// Warm fills the build caches from the base, and runs no test. It needs Env.
	Warm []string
	// Carry names the build caches that may start as an earlier base left them, for [sandbox.Spec].
	Carry  []string
	Limits sandbox.Limits
	// Artifacts are globs of the files to keep from a run.
	Artifacts []string
	Services  []Service
	// Env is for every command in a sandbox, but not for the recipe's steps: it puts the package
	// managers offline and switches off cached test results. It includes environment.env.
	Env map[string]string
	// Notes say what was left out, and why.
	Notes []string
	// Programs are those that the contract's commands start by name, and that nothing in Recipe can provide. The host or the image has to.
	Programs []string
	// Uncredentialed is the note that says why declared credentials were not used, if they were not.
	Uncredentialed string
}

// A draft is a plan with what it was made from.
type draft struct {
	*Plan
	request install.Request
	// steps says what each of the recipe's steps is.
	steps []install.Step
}

// Compose plans the environment for tree. It prepares only the toolchains, projects and workspace members that the contract's
// commands use, and everything if those cannot be followed, or the contract is nil or has no profile.
// A faulty manifest is no error here: its install step fails, with the package manager's own message.
func (c *Catalogue) Compose(tree fs.FS, contract *config.Contract) (*Plan, error) {
	plan, err := c.compose(tree, contract, nil)
	if err != nil {
		return nil, err
	}
	return plan.Plan, nil
}

// compose writes the downloads to suit the credentials, but gives them none.
func (c *Catalogue) compose(tree fs.FS, contract *config.Contract, credentials *registry.Credentials) (*draft, error) {
	r, matches, err := c.detect(tree, contract)
	if err != nil {
		return nil, err
	}
	r.Credentials = credentials
	environment := r.Contract.Environment
	plan := &draft{request: r, Plan: &Plan{Recipe: sandbox.Recipe{Image: environment.Image, Packages: slices.Clone(environment.Packages)}}}
	// CI takes test runners out of watch mode, and stops them from writing missing snapshots.
	all := install.Plan{RunEnv: map[string]string{"CI": "true"}}
	parts, programs := planEcosystems(r, matches)
	plan.Programs = programs
	for _, match := range matches {
		h := match.Harness
		part := parts[h.Image.Builtin]
		delete(parts, h.Image.Builtin)
		plan.addSteps(part.Steps)
		all.Merge(part)
		all.Merge(install.Plan{RunEnv: h.Env})
		plan.addHarness(h)
		all.Merge(plan.addInstalls(h.Name, h.installs(r), h.Env))
	}
	all.Merge(plan.addInstalls("environment.install", environment.Install, environment.Env))
	all.Merge(install.Plan{RunEnv: environment.Env})
	plan.finish(all)
	if err := r.Err(); err != nil {
		return nil, err
	}
	return plan, nil
}

// planEcosystems plans the matches' installers, by name, each for as much of the repository as the contract's commands use.
func planEcosystems(r install.Request, matches []Match) (parts map[string]install.Plan, programs []string) {
	matched, whole := map[string]install.Ecosystem{}, map[string]bool{}
	installs := r.Contract.Environment.Install
	for _, match := range matches {
		h := match.Harness
		installs = slices.Concat(installs, h.Install)
		if e, known := ecosystems()[h.Image.Builtin]; known {
			matched[h.Image.Builtin] = e
		}
		// A harness that the contract names needs those that it comes after.
		for _, name := range append([]string{h.Image.Builtin}, h.After...) {
			whole[name] = whole[name] || slices.Contains(r.Contract.Harnesses, h.Name)
		}
	}
	commands := r.Commands()
	for _, step := range installs {
		commands = append(commands, step.Run)
	}
	usage := r.Follow(commands, matched)
	parts = map[string]install.Plan{}
	for name, e := range matched {
		if scoped, needed := r.For(usage, name, whole[name] || len(r.Contract.Verification) == 0); needed {
			parts[name] = e.Plan(scoped)
		} else if e.Example == "" {
			parts[name] = install.Plan{Notes: []string{fmt.Sprintf("no command uses %s, so it is not prepared; `harnesses: [%[1]s]` asks for it", name)}}
		}
	}
	// An install of the user's, and a virtual environment, can put any program on PATH.
	if len(installs) == 0 && !slices.ContainsFunc(slices.Collect(maps.Values(parts)), func(p install.Plan) bool { return p.AddsPrograms }) {
		programs = install.Unclaimed(commands, matched)
	}
	return parts, programs
}

func (p *draft) addSteps(steps []install.Step) {
	p.steps = append(p.steps, steps...)
	for _, step := range steps {
		p.Recipe.Steps = append(p.Recipe.Steps, step.Sandbox())
		p.Recipe.Inputs = append(p.Recipe.Inputs, step.Inputs...)
	}
}

func (p *draft) addHarness(h Harness) {
	p.Recipe.Packages = append(p.Recipe.Packages, h.Image.Apt...)
	if len(h.Image.Run) > 0 {
		p.Recipe.Inputs = append(p.Recipe.Inputs, p.request.Inputs(h.detected(p.request)...)...)
	}
	for i, script := range h.Image.Run {
		p.Recipe.Steps = append(p.Recipe.Steps, sandbox.Step{Name: fmt.Sprintf("%s, step %d", h.Name, i+1), Script: script, Root: true})
		p.steps = append(p.steps, install.Step{Phase: install.Build})
	}
	p.Artifacts = append(p.Artifacts, h.Artifacts...)
	p.Services = append(p.Services, h.Services...)
	// A requirement is a floor, and must not lower a limit.
	limits := p.Limits.WithDefaults()
	if h.Requires.MemoryMB > limits.MemoryMB {
		p.Limits.MemoryMB = h.Requires.MemoryMB
	}
	if h.Requires.ShmMB > limits.ShmMB {
		p.Limits.ShmMB = h.Requires.ShmMB
	}
	if h.Network == NetworkAllowlist {
		p.Notes = append(p.Notes, fmt.Sprintf("%s needs real hosts, which only verification_network in %s can grant", h.Name, config.LocalFile))
	}
}

func (p *Plan) finish(all install.Plan) {
	recipe := &p.Recipe
	recipe.Tools, recipe.Env, recipe.Path = all.Tools, all.Env, all.Path
	recipe.Packages = slices.Compact(slices.Sorted(slices.Values(recipe.Packages)))
	slices.SortStableFunc(recipe.Inputs, func(a, b sandbox.File) int { return strings.Compare(a.Path, b.Path) })
	recipe.Inputs = slices.CompactFunc(recipe.Inputs, func(a, b sandbox.File) bool { return a.Path == b.Path })
	p.Setup, p.Warm, p.Carry, p.Env = all.Setup, all.Warm, all.Carry, maps.Clone(all.RunEnv)
	p.Notes = append(p.Notes, all.Notes...)
	// A contract's own GOFLAGS must not bring cached test results back.
	if flags, set := p.Env["GOFLAGS"]; set && !strings.Contains(flags, "-count=") {
		p.Env["GOFLAGS"] = flags + " -count=1"
	}
}
