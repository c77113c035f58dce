// Package rust plans the download of crates.
package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
)

// Ecosystem returns the Rust ecosystem.
func Ecosystem() install.Ecosystem {
	return install.Ecosystem{Plan: plan, Tests: tests, Declares: declares}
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
	}
	all := workspaces(r)
	first := workspace{dir: "."}
	if len(all) > 0 {
		first = all[0]
	}
	addToolchain(&p, r, first)
	for _, w := range all {
		p.Add(w.fetch(r))
		p.Warm = append(p.Warm, w.test()+" --no-run")
	}
	return p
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
	var inputs []string
	for _, file := range step.Inputs {
		inputs = append(inputs, file.Path)
	}
	stubs = slices.DeleteFunc(stubs, func(file string) bool { return strings.HasPrefix(file, "../") })
	step.Script = `home=$PWD copy=$(mktemp -d)
cd "$NOMARMY_WORKDIR" && cp --parents -- ` + install.Quote(inputs...) + ` "$copy" && cd "$copy"
for file in ` + install.Quote(stubs...) + `; do mkdir -p "./$(dirname "./$file")" && touch "./$file"; done
cd ` + install.Folder(w.dir) + `
cargo fetch
[ -e "$home/Cargo.lock" ] || cp Cargo.lock "$home"
rm -rf "$copy"`
	if r.Credentials.Covers(install.Cargo) {
		// A step with credentials has none of the recipe's PATH.
		step.Script = `PATH="$NOMARMY_DEPS/rust:$PATH"` + "\n" + step.Script
	}
	return step
}

func (w workspace) test() string {
	if w.root.Workspace != nil && w.root.Workspace.DefaultMembers == nil {
		return install.In(w.dir, "cargo test --workspace")
	}
	return install.In(w.dir, "cargo test")
}

func tests(r install.Request) (commands []string) {
	for _, w := range workspaces(r) {
		commands = append(commands, w.test())
	}
	return commands
}

func declares(r install.Request, name string) string {
	for _, file := range r.Wanted(manifestName) {
		if m, _ := project.ParseManifest(file, r.Read(file)); m.Declares(name) {
			return file
		}
	}
	return ""
}
