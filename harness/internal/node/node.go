// Package node plans installs with npm, pnpm, Yarn and bun.
package node

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

// Ecosystem returns the Node ecosystem.
func Ecosystem() install.Ecosystem {
	return install.Ecosystem{
		Programs: managers + ` node nodejs npx pnpx bunx corepack tsx ts-node tsc jest vitest mocha ava tap karma playwright cypress eslint prettier
			turbo nx lerna vite next ng .js .mjs .cjs .ts .mts`,
		Scripts: manifestName, Plan: plan, Tests: tests, Declares: declares,
	}
}

func plan(r install.Request) install.Plan {
	p := install.Plan{Env: sharedEnv(), RunEnv: runEnv()}
	all := chosen(r)
	// One sandbox has one Node, so the outermost project decides.
	first := workspace{manifest: readManifest(r, ".")}
	if len(all) > 0 {
		first = all[0]
	}
	p.Require(toolchain(r, first))
	if !r.Contract.Environment.Node.InstallEnabled() {
		p.Notes = append(p.Notes, "Node dependencies are not installed: environment.node.install is false")
		return p
	}
	for _, w := range all {
		if m := w.manager; m.pkg != "" && !slices.Contains(p.Path, sandbox.DepsDir+m.bin()) {
			p.Add(m.fit(r, m.tooling())...)
			p.Path = append(p.Path, sandbox.DepsDir+m.bin())
		}
		needs := w.needs(r)
		if w.manager.name != install.NPM || len(w.members)+len(w.dependencies()) > 0 {
			p.Add(w.manager.fit(r, w.steps(r, w.filter(r, needs))...)...)
		}
		p.Setup = append(p.Setup, w.setup(r, needs)...)
		w.warmJest(r, &p)
	}
	return p
}

// chosen lists the workspaces that the commands use. The root of a monorepo without workspaces installs the packages below it from a script.
func chosen(r install.Request) []workspace {
	all := projects(r)
	descends := len(r.Calls("lerna")) > 0 || len(all) > 0 && slices.ContainsFunc(lifecycleEvents, func(event string) bool {
		return slices.ContainsFunc(shell.Calls(".", all[0].Scripts[event]), func(c shell.Call) bool { return c.Has("cd --prefix --cwd bootstrap") })
	})
	if descends {
		return all
	}
	used := install.Chosen(r, all, func(w workspace) string { return w.dir })
	return slices.DeleteFunc(all, func(other workspace) bool {
		return !slices.ContainsFunc(used, func(w workspace) bool { return w.reliesOn(other) })
	})
}

// reliesOn reports whether p can load the packages of other: its own, those of a folder that it links to, and without a lockfile those above it.
func (p workspace) reliesOn(other workspace) bool {
	linked := slices.ContainsFunc(p.packages(), func(m manifest) bool { return m.dir == other.dir })
	return linked || p.lockfile == "" && files.Within(other.dir, p.dir)
}

func sharedEnv() map[string]string {
	return map[string]string{
		"npm_config_audit": "false", "npm_config_fund": "false", "npm_config_update_notifier": "false",
		// Plug'n'Play reads packages from Yarn's cache, so that has to outlive the install.
		"YARN_GLOBAL_FOLDER": sandbox.DepsDir + "/node/yarn-global", "YARN_ENABLE_TELEMETRY": "0",
		"CYPRESS_CACHE_FOLDER": sandbox.DepsDir + "/node/cypress", "PUPPETEER_CACHE_DIR": sandbox.DepsDir + "/node/puppeteer",
		"HUSKY": "0", "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1",
	}
}

func runEnv() map[string]string {
	return map[string]string{
		"npm_config_offline": "true", "YARN_ENABLE_NETWORK": "0",
		// pnpm would take the tree's newer files for a reason to install again.
		"npm_config_verify_deps_before_run": "false", "pnpm_config_verify_deps_before_run": "false",
		// Only the install is to leave git's hooks alone. A test may set up its own.
		"HUSKY": "", "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "",
		// These task runners would replay a cached test result.
		"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true", "NX_DAEMON": "false", "WIREIT_CACHE": "none",
	}
}

func hasTests(m manifest) bool { return testScript(m) != "" }

// testScript names the script that runs the package's tests, or is "".
func testScript(m manifest) string {
	for _, name := range []string{"test", "test:unit", "test:ci", "tests", "unit"} {
		script := strings.TrimSpace(m.Scripts[name])
		placeholder := strings.HasPrefix(script, "echo") && (strings.Contains(script, "exit") || !strings.ContainsAny(script, "&;"))
		watches := strings.Contains(script+" ", " --watch ") || strings.Contains(script+" ", " --watchAll ")
		if script != "" && !placeholder && !watches && !drivesBrowser(script) {
			return name
		}
	}
	return ""
}

// drivesBrowser reports whether a script starts with end-to-end tests, which need a running application.
func drivesBrowser(script string) bool {
	calls := shell.Calls(".", script)
	return len(calls) > 0 && naming.Among(calls[0].Program()[0], "playwright cypress")
}

func tests(r install.Request) (commands []string) {
	for _, p := range projects(r) {
		packages := []manifest{p.manifest}
		if !hasTests(p.manifest) || p.onlyDrivesBrowser(r) {
			packages = slices.DeleteFunc(slices.Clone(p.members), func(m manifest) bool { return !hasTests(m) || !r.Wants(m.dir) })
		}
		for _, m := range packages {
			command := p.manager.command() + " run " + testScript(m)
			// "bun test" is bun's own runner, not the script.
			if testScript(m) == "test" && p.manager.name != install.Bun {
				command = p.manager.command() + " test"
			}
			commands = append(commands, shell.In(m.dir, command))
		}
		if len(packages) == 0 && p.manager.name == install.Bun && len(r.Glob(p.dir, "**/*.test.{ts,tsx,js}")) > 0 {
			commands = append(commands, shell.In(p.dir, "bun test"))
		}
	}
	return commands
}

// onlyDrivesBrowser reports whether the root's test script just hands over to a member's end-to-end tests.
func (p workspace) onlyDrivesBrowser(r install.Request) bool {
	command := shell.In(p.dir, p.manager.command()+" run "+testScript(p.manifest))
	var programs []string
	for _, call := range shell.Follow(context.Background(), r.Tree(), []string{command}, nil).Calls {
		if name := call.Program()[0]; !naming.Among(name, managers+" cd") {
			programs = append(programs, name)
		}
	}
	return len(programs) > 0 && naming.Among(programs[0], "playwright cypress")
}

// dependents lists the packages that depend on name, each as a project of the root's manager.
func dependents(r install.Request, name string) (found []workspace) {
	for _, p := range projects(r) {
		for _, m := range p.packages() {
			if _, depends := m.dependencies()[name]; depends && r.Wants(m.dir) {
				found = append(found, workspace{manifest: m, manager: p.manager})
			}
		}
	}
	return found
}

func declares(r install.Request, name string) string {
	if found := dependents(r, name); found != nil {
		return path.Join(found[0].dir, manifestName)
	}
	return ""
}
