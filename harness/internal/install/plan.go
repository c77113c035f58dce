// Package install is the vocabulary that the ecosystems share: what each is asked, and what it answers.
package install

import (
	"maps"
	"path"
	"slices"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/registry"
	"github.com/nomarmy/nomarmy/sandbox"
)

// Manager names a package manager.
type Manager = registry.Manager

// The package managers.
const (
	NPM               = registry.NPM
	PNPM              = registry.PNPM
	Yarn              = registry.Yarn
	YarnBerry         = registry.YarnBerry
	Bun               = registry.Bun
	Pip               = registry.Pip
	UV                = registry.UV
	Poetry            = registry.Poetry
	GoModules         = registry.GoModules
	Cargo             = registry.Cargo
	Maven     Manager = "maven"
	Gradle    Manager = "gradle"
	Bundler   Manager = "bundler"
	Composer  Manager = "composer"
	NuGet     Manager = "nuget"
)

// Phase says whose code a step runs.
type Phase int

const (
	// Tooling installs a package manager or prepares its folders.
	Tooling Phase = iota
	// Download fetches packages and runs none of their code. Only this phase may be given credentials.
	Download
	// Build runs the packages' own scripts and builds.
	Build
)

// A Step is one step of an install.
type Step struct {
	Name    string
	Manager Manager
	Phase   Phase
	// Dir is the project's folder, in which Script starts. Script stops at its first failure.
	Dir    string
	Script string
	// Optional marks a step that the tests may well do without, so that its failure is no reason to install again.
	Optional bool
	// Inputs are the dependency files that decide what the step fetches.
	Inputs []sandbox.File
	// Requirements are the Python requirements behind a download with credentials, as they were written.
	Requirements []registry.Requirement
}

// Sandbox returns the step as a backend runs it.
func (s Step) Sandbox() sandbox.Step {
	// A folder without a dependency file is not among the inputs.
	dir := shell.Folder(s.Dir)
	return sandbox.Step{Name: s.Name + Where(s.Dir), Script: "set -e\nmkdir -p " + dir + "\ncd " + dir + "\n" + s.Script, Optional: s.Optional}
}

// A Plan is one ecosystem's part of an environment.
type Plan struct {
	Tools []sandbox.Tool
	Steps []Step
	// Env and Path hold for the steps and the sandboxes; RunEnv for the sandboxes alone.
	Env, RunEnv map[string]string
	Path        []string
	// AddsPrograms is set if the dependencies' own commands are on Path.
	AddsPrograms bool
	Setup, Warm  []string
	// Carry names the folders of CacheDir that one warm-up may take from an earlier one. Each has to go by content.
	Carry []string
	Notes []string
}

// Require adds a tool, once.
func (p *Plan) Require(tool sandbox.Tool) {
	if !slices.Contains(p.Tools, tool) {
		p.Tools = append(p.Tools, tool)
	}
}

// Add adds steps, but none that the plan has already.
func (p *Plan) Add(steps ...Step) {
	for _, step := range steps {
		if !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Dir == step.Dir && s.Script == step.Script }) {
			p.Steps = append(p.Steps, step)
		}
	}
}

// Merge adds other to p. The variables of other win.
func (p *Plan) Merge(other Plan) {
	for _, tool := range other.Tools {
		p.Require(tool)
	}
	p.Steps = append(p.Steps, other.Steps...)
	p.Env, p.RunEnv = over(p.Env, other.Env), over(p.RunEnv, other.RunEnv)
	p.Path = append(p.Path, other.Path...)
	p.Setup = append(p.Setup, other.Setup...)
	p.Warm = append(p.Warm, other.Warm...)
	p.Carry = append(p.Carry, other.Carry...)
	p.Notes = append(p.Notes, other.Notes...)
}

func over(below, above map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, below)
	maps.Copy(all, above)
	return all
}

// An Ecosystem is the code behind a built-in harness.
type Ecosystem struct {
	// Programs lists, with spaces between them, its commands and the extensions of its scripts.
	Programs string
	// Launcher is the name of the script that a repository commits to start its build tool, and Scripts that of the manifest
	// whose scripts can run its packages' commands. Either may be "".
	Launcher, Scripts string
	Plan              func(Request) Plan
	// Asked says how the contract asks for it other than by name, or gives "". It may be nil.
	Asked func(Request) string
	// Example is the command of its harness.yml that stands for those of Tests, or "".
	Example string
	// Tests proposes the commands that run the repository's tests. Unlike Plan, it may look at source files.
	Tests func(Request) []string
	// Declares returns the manifest that depends on a package, or "". It may be nil.
	Declares func(r Request, name string) string
}

// Declares returns an [Ecosystem]'s Declares for one whose manifests need no more than their own parser.
func Declares(ecosystem project.Ecosystem) func(r Request, name string) string {
	return func(r Request, name string) string {
		for _, file := range r.Manifests(ecosystem) {
			if m, _ := project.ParseManifest(file, r.Read(file)); r.Wants(path.Dir(file)) && m.Declares(name) {
				return file
			}
		}
		return ""
	}
}
