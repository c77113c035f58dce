// Package ruby plans installs with Bundler.
package ruby

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/versions"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

//go:embed any_patch.rb
var anyPatch string

// Ecosystem returns the Ruby ecosystem.
func Ecosystem() install.Ecosystem {
	return install.Ecosystem{
		Programs: "ruby bundle bundler gem rake rails rspec rubocop cucumber .rb", Plan: plan, Tests: tests, Declares: install.Declares(project.RubyGems),
	}
}

// bundles lists the folders with a Gemfile. One inside another's, such as an engine's, counts only if the contract names it.
func bundles(r install.Request) (dirs []string) {
	for _, dir := range files.Dirs(r.Wanted("Gemfile", "gems.rb")) {
		if install.Innermost(dirs, dir) == "" || r.Names(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func gemfile(r install.Request, dir string) string { return r.First(dir, "Gemfile", "gems.rb") }

func lockfile(r install.Request, dir string) string {
	return r.First(dir, "Gemfile.lock", "gems.locked")
}

func plan(r install.Request) install.Plan {
	const home = sandbox.DepsDir + "/ruby"
	p := install.Plan{
		// A project's .bundle/config would win over these, so Bundler looks for it elsewhere.
		Env: map[string]string{
			"BUNDLE_PATH": home + "/bundle", "BUNDLE_APP_CONFIG": home + "/config", "GEM_HOME": home + "/gems",
			"BUNDLE_SILENCE_ROOT_WARNING": "1", "BUNDLE_RETRY": "1", "BUNDLE_VERSION": "system", "LANG": "C.UTF-8",
		},
		RunEnv: map[string]string{"DISABLE_SPRING": "1", "DISABLE_BOOTSNAP_COMPILE_CACHE": "1"},
	}
	dirs := r.ChosenDirs(bundles(r))
	// One sandbox has one Ruby, so the outermost project decides.
	p.Require(toolchain(r, append(dirs, ".")[0]))
	// Native gems fit only the interpreter that built them.
	const kept, gems = `ruby/$(command -v ruby | cksum | cut -d ' ' -f 1)`, `"$BUNDLE_PATH"`
	// RubyGems loads a file of this name before anything else, Bundler included.
	const hook = `"$NOMARMY_DEPS/ruby/lib/rubygems/defaults"`
	p.Env["RUBYLIB"] = home + "/lib"
	p.Add(install.Step{Name: "take the last gems", Manager: install.Bundler, Phase: install.Tooling, Dir: ".",
		Script: "mkdir -p " + gems + " " + hook + "\ncat >" + hook + "/ruby.rb <<'END'\n" + anyPatch + "END\n" + install.Restore(kept, gems)})
	for _, dir := range dirs {
		// A Gemfile is a program, so this is never a download that could be given credentials.
		script := "bundle install --jobs 4"
		if len(dirs) == 1 {
			script += "\nbundle clean"
		}
		p.Add(install.Step{Name: "bundle install", Manager: install.Bundler, Phase: install.Build, Dir: dir, Inputs: inputs(r, dir), Script: script})
	}
	p.Add(install.Step{Name: "keep the gems", Manager: install.Bundler, Phase: install.Build, Dir: ".", Script: install.Keep(kept, gems)})
	return p
}

// inputs are the Gemfile and what it reads: other Gemfiles, the gemspecs of the repository's gems, and their version files.
func inputs(r install.Request, dir string) []sandbox.File {
	scripts := []string{gemfile(r, dir)}
	for i := 0; i < len(scripts); i++ {
		parsed := project.ParseGemfile(scripts[i], r.Read(scripts[i]))
		more, folders := parsed.Evaluates, parsed.Gemspecs
		for _, gem := range parsed.Gems {
			if gem.Dir != "" {
				folders = append(folders, gem.Dir)
			}
		}
		for _, folder := range folders {
			more = slices.Concat(more, r.Glob(folder, "{,*/}*.gemspec"), r.Glob(folder, "lib/**/{version,gem_version}.rb"))
		}
		for _, file := range more {
			if !slices.Contains(scripts, file) {
				scripts = append(scripts, file)
			}
		}
	}
	paths := slices.Concat(scripts, []string{lockfile(r, dir), r.Nearest(dir, ".ruby-version")}, r.Glob(dir, "vendor/cache/*.gem"))
	for _, file := range r.Mentioned(dir, scripts) {
		// A gemspec lists its documents, and does not need them.
		if project.RoleOf(file) != project.Documentation || strings.Contains(file, "VERSION") {
			paths = append(paths, file)
		}
	}
	return r.Inputs(paths...)
}

// asRange rewrites RubyGems' requirements as a range of whole minor releases.
func asRange(requirements []string) string {
	var parts []string
	for _, requirement := range requirements {
		if version, pessimistic := strings.CutPrefix(requirement, "~>"); pessimistic {
			requirement = version
			if strings.Count(version, ".") == 1 {
				requirement = "^" + strings.TrimSpace(version)
			}
		}
		parts = append(parts, requirement)
	}
	return strings.Join(parts, ", ")
}

// toolchain is the minor release that a project pins, else the range of its Gemfile or gemspec.
func toolchain(r install.Request, dir string) sandbox.Tool {
	pin, _ := r.Pin(dir, "ruby", ".ruby-version")
	declared := []string{strings.TrimPrefix(pin, "ruby-")}
	for _, file := range append([]string{gemfile(r, dir)}, r.Glob(dir, "*.gemspec")...) {
		declared = append(declared, asRange(project.ParseGemfile(file, r.Read(file)).Ruby))
	}
	declared = append(declared, project.ParseGemLock(lockfile(r, dir), r.Read(lockfile(r, dir))).Ruby, "*")
	text := declared[slices.IndexFunc(declared, func(text string) bool { return versions.Parse(text) != nil })]
	allowed := versions.Parse(text)
	// Many gems compile as they install.
	const probe = `ruby -e 'puts RUBY_VERSION if File.exist?(RbConfig::CONFIG["rubyhdrdir"] + "/ruby.h")'`
	return sandbox.Tool{
		Name:    strings.TrimSuffix("ruby "+text, " *") + " with bundle",
		Check:   "command -v bundle >/dev/null && " + allowed.Check(probe),
		Conda:   allowed.OfMinor("ruby", "3.4", "3.3", "4.0", "3.2", "3.1", "2.7") + " c-compiler cxx-compiler make pkg-config",
		Install: install.Apt("ruby-dev", "ruby-bundler", "build-essential"),
	}
}

func tests(r install.Request) (commands []string) {
	for _, dir := range bundles(r) {
		if len(r.Glob(dir, "spec/**/*_spec.rb")) > 0 {
			commands = append(commands, shell.In(dir, "bundle exec rspec"))
		}
		switch {
		case len(r.Glob(dir, "test/**/{*_test,test_*}.rb")) == 0:
		case r.First(dir, "config/application.rb") != "":
			commands = append(commands, shell.In(dir, "bundle exec rails test"))
		case r.First(dir, "Rakefile") != "":
			commands = append(commands, shell.In(dir, "bundle exec rake test"))
		}
	}
	return commands
}
