// Package rust plans the download of crates.
package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

// Ecosystem returns the Rust ecosystem.
func Ecosystem() install.Ecosystem {
	return install.Ecosystem{Programs: "cargo rustc rustfmt rustup", Plan: plan, Tests: tests, Declares: install.Declares(project.Crates)}
}

// A workspace is one Cargo.lock: a root, and the crates of the repository that it reaches.
type workspace struct {
	dir    string
	root   manifest
	crates []string
}

func workspaces(r install.Request) (all []workspace) {
	claimed := map[string]bool{}
	for _, dir := range files.Dirs(r.Wanted(manifestName)) {
		if claimed[dir] {
			continue
		}
		w := workspace{dir: dir, root: readManifest(r, dir), crates: []string{dir}}
		for i := 0; i < len(w.crates); i++ {
			for _, other := range readManifest(r, w.crates[i]).related(r, w.crates[i]) {
				if r.First(other, manifestName) != "" && !slices.Contains(w.crates, other) {
					w.crates = append(w.crates, other)
				}
			}
		}
		for _, crate := range w.crates {
			claimed[crate] = claimed[crate] || files.Within(dir, crate) && r.First(crate, "Cargo.lock") == ""
		}
		// What a workspace leaves out, its own tests do not need.
		if i := slices.IndexFunc(all, func(outer workspace) bool { return files.Within(outer.dir, dir) }); i < 0 || r.Names(dir) {
			all = append(all, w)
		}
	}
	return all
}

func plan(r install.Request) install.Plan {
	p := install.Plan{
		Env: map[string]string{"CARGO_HOME": sandbox.DepsDir + "/cargo"},
		// Debug information and incremental state would double the cache that every run gets a view of.
		RunEnv: map[string]string{
			"CARGO_NET_OFFLINE": "true", "CARGO_TARGET_DIR": sandbox.CacheDir + "/cargo-target", "CARGO_INCREMENTAL": "0",
			"CARGO_PROFILE_DEV_DEBUG": "1",
		},
		Carry: []string{"cargo-target"},
	}
	all := install.Chosen(r, workspaces(r), func(w workspace) string { return w.dir })
	first := workspace{dir: "."}
	if len(all) > 0 {
		first = all[0]
	}
	addToolchain(&p, r, first)
	for _, w := range all {
		p.Add(w.fetch(r))
	}
	p.Warm = warm(r, all)
	return p
}

// warm compiles as the commands will, with their packages, features and profile.
func warm(r install.Request, all []workspace) (scripts []string) {
	for _, use := range r.Calls("cargo") {
		args := use.Args[:slices.Index(append(slices.Clone(use.Args), "--"), "--")]
		switch {
		case len(args) == 0:
		case args[0] == "test":
			args = slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "--doc" || word == "--no-run" })
			scripts = append(scripts, shell.In(use.Dir, "cargo "+shell.Quote(args...)+" --no-run"))
		case naming.Among(args[0], "build check clippy"):
			scripts = append(scripts, shell.In(use.Dir, "cargo "+shell.Quote(use.Args...)))
		}
	}
	if scripts == nil {
		for _, w := range all {
			scripts = append(scripts, w.test()+" --no-run")
		}
	}
	return slices.Compact(scripts)
}

// unversion hides the crates' own versions from the download, unless one crate asks for another by version.
func (w workspace) unversion(r install.Request, inputs []sandbox.File) {
	var names []string
	for _, crate := range w.crates {
		m, _ := project.ParseManifest(path.Join(crate, manifestName), r.Read(path.Join(crate, manifestName)))
		if slices.ContainsFunc(m.Dependencies, func(d project.Dependency) bool { return d.Dir != "" && (d.Version != "" || d.Override) }) {
			return
		}
		names = append(names, m.Name)
	}
	if r.First(w.dir, "Cargo.lock") != "" {
		install.UnversionTOML(inputs, "Cargo.lock", names)
	}
}

// fetch works in a copy with empty sources, which must not stay in the environment.
// A lockfile that it had to make does stay, so that every run resolves alike.
func (w workspace) fetch(r install.Request) install.Step {
	paths := []string{path.Join(w.dir, "Cargo.lock"), r.Nearest(w.dir, ".cargo/config.toml", ".cargo/config")}
	var stubs []string
	for _, crate := range w.crates {
		paths = append(paths, path.Join(crate, manifestName))
		stubs = append(stubs, readManifest(r, crate).stubs(crate)...)
	}
	step := install.Step{Name: "cargo fetch", Manager: install.Cargo, Phase: install.Download, Dir: w.dir, Inputs: r.Inputs(paths...)}
	if settings := r.Text(paths[1]); strings.Contains(settings, "replace-with") && strings.Contains(settings, "directory") {
		step.Script = "echo 'the crates are vendored'"
		return step
	}
	w.unversion(r, step.Inputs)
	var inputs []string
	for _, file := range step.Inputs {
		inputs = append(inputs, file.Path)
	}
	stubs = slices.DeleteFunc(stubs, func(file string) bool { return strings.HasPrefix(file, "../") })
	step.Script = `home=$PWD copy=$(mktemp -d)
cd "$NOMARMY_WORKDIR" && cp --parents -- ` + shell.Quote(inputs...) + ` "$copy" && cd "$copy"
for file in ` + shell.Quote(stubs...) + `; do mkdir -p "./$(dirname "./$file")" && touch "./$file"; done
cd ` + shell.Folder(w.dir) + `
cargo fetch
[ -e "$home/Cargo.lock" ] || cp Cargo.lock "$home"
rm -rf "$copy"`
	if r.Credentials.Covers(install.Cargo) {
		// A step with credentials has none of the recipe's PATH.
		step.Script = `PATH="$NOMARMY_DEPS/rust:$PATH"` + "\n" + step.Script
	} else {
		const registry = `"$CARGO_HOME/registry"`
		step.Script = install.Restore("crates", registry) + step.Script + "\n" + install.Keep("crates", registry)
	}
	return step
}

func (w workspace) test() string {
	if w.root.Workspace != nil && w.root.Workspace.DefaultMembers == nil {
		return shell.In(w.dir, "cargo test --workspace")
	}
	return shell.In(w.dir, "cargo test")
}

func tests(r install.Request) (commands []string) {
	for _, w := range workspaces(r) {
		commands = append(commands, w.test())
	}
	return commands
}
