package node

import (
	"cmp"
	_ "embed"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/versions"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// A manager is a package manager and the npm package that provides it. npm itself comes with Node.
type manager struct {
	name         install.Manager
	pkg, version string
}

// lockfiles is in the order of trust, for a folder that has several and names no manager.
var lockfiles = []struct {
	name    string
	manager install.Manager
}{
	{"pnpm-lock.yaml", install.PNPM}, {"bun.lock", install.Bun}, {"bun.lockb", install.Bun},
	{"npm-shrinkwrap.json", install.NPM}, {"package-lock.json", install.NPM}, {"yarn.lock", install.Yarn},
}

func chooseManager(r install.Request, m manifest) (manager, string) {
	declared, version, _ := strings.Cut(m.PackageManager, "@")
	version, _, _ = strings.Cut(version, "+")
	if _, err := semver.StrictNewVersion(version); err != nil {
		version = ""
	}
	for _, name := range strings.Fields(managers) {
		if allowed := m.DevEngines[name]; allowed != "" && (declared == "" || declared == name) && version == "" {
			declared, version = name, strings.TrimPrefix(allowed, "*")
		}
	}
	name, lockfile := install.Manager(declared), ""
	for _, lock := range lockfiles {
		if file := r.First(m.dir, lock.name); file != "" && (name == "" || name == lock.manager) {
			name, lockfile = lock.manager, file
			break
		}
	}
	if name == "" && r.First(m.dir, "pnpm-workspace.yaml") != "" {
		name = install.PNPM
	}
	switch name {
	case install.PNPM:
		return manager{name, "pnpm", cmp.Or(version, pnpmFor(project.PNPMLockVersion(r.Read(lockfile)), m.Engines["pnpm"]))}, lockfile
	case install.Bun:
		return manager{name, "bun", cmp.Or(version, "1")}, lockfile
	case install.Yarn:
		lock, _ := project.ParseNodeLock(lockfile, r.Read(lockfile))
		return yarnFor(lock.Version, r.Text(path.Join(m.dir, ".yarnrc.yml")), version), lockfile
	}
	return manager{name: install.NPM}, lockfile
}

// pnpmFor picks a release that writes the lockfile's format.
func pnpmFor(format, engines string) string {
	switch {
	case strings.HasPrefix(format, "5.4"):
		return "7"
	case strings.HasPrefix(format, "5"):
		return "6"
	case strings.HasPrefix(format, "6"):
		return "8"
	}
	// pnpm refuses to run outside engines.pnpm.
	if allowed, err := semver.NewConstraint(engines); err == nil && !allowed.Check(semver.New(10, 999, 0, "", "")) {
		return engines
	}
	return "10"
}

func yarnFor(format, settings, version string) manager {
	switch {
	case strings.Contains("\n"+settings, "\nyarnPath:"):
		// Yarn 1 hands over to the release that the repository has committed.
		return manager{install.YarnBerry, "yarn", "1"}
	case version != "" && versions.Major(version) != 1:
		return manager{install.YarnBerry, "@yarnpkg/cli-dist", version}
	case format != "":
		return manager{install.YarnBerry, "@yarnpkg/cli-dist", cmp.Or(map[string]string{"4": "2", "5": "3", "6": "3"}[format], "4")}
	}
	return manager{install.Yarn, "yarn", cmp.Or(version, "1")}
}

// command is the program's name.
func (m manager) command() string { return strings.TrimSuffix(string(m.name), "-berry") }

// home is the manager's folder under DepsDir.
func (m manager) home() string {
	return "/node/" + string(m.name) + "-" + strings.Map(func(c rune) rune {
		if '0' <= c && c <= '9' || c == '.' {
			return c
		}
		return '_'
	}, m.version)
}

func (m manager) bin() string { return m.home() + "/node_modules/.bin" }

// preamble puts this release first on PATH, since another project may use another.
func (m manager) preamble() string {
	if m.pkg == "" {
		return ""
	}
	return `export PATH="$NOMARMY_DEPS` + m.bin() + `:$PATH"` + "\n"
}

// caches keeps the managers' downloads for the repository's next install. Since version 12, npm needs leave to fetch from git or an address.
const caches = `export npm_config_cache="$NOMARMY_CACHE/npm" YARN_CACHE_FOLDER="$NOMARMY_CACHE/yarn" BUN_INSTALL_CACHE_DIR="$NOMARMY_CACHE/bun"
export npm_config_store_dir="$NOMARMY_CACHE/pnpm" pnpm_config_store_dir="$NOMARMY_CACHE/pnpm"
export npm_config_allow_git=all npm_config_allow_remote=all
`

// allowScripts gives npm 12 the rule of the earlier releases, which ignore it.
const allowScripts = "npm_config_dangerously_allow_all_scripts=true "

func (m manager) tooling() install.Step {
	return install.Step{
		Name: "install " + m.command() + " " + m.version, Manager: m.name, Phase: install.Tooling, Dir: ".",
		Script: `mkdir -p "$NOMARMY_DEPS` + m.home() + `" && cd "$NOMARMY_DEPS` + m.home() + `"
` + allowScripts + `npm install --prefix . ` + shell.Quote(m.pkg+"@"+m.version),
	}
}

// yarnMirror is needed because Yarn 1 fetches from the addresses in its lockfile.
const yarnMirror = `if [ -n "${npm_config_registry:-}" ]; then
	export YARN_REGISTRY="$npm_config_registry"
	[ ! -f yarn.lock ] || sed -i -E "s#https?://registry\.(yarnpkg\.com|npmjs\.org)/#${npm_config_registry%/}/#" yarn.lock
fi
`

//go:embed rebuild.sh
var rebuild string

// steps returns the download, then the build. Without a lockfile there is nothing to freeze.
func (p workspace) steps(r install.Request, filter string) []install.Step {
	m, locked := p.manager, p.lockfile != ""
	pick := func(frozen, loose string) string {
		if locked {
			return frozen
		}
		return loose
	}
	var name, before, options string
	npmRebuild := allowScripts + "npm rebuild"
	if p.Fields["allowScripts"] != nil {
		npmRebuild = "npm rebuild" // The project has a list of its own.
	}
	build := rebuildWith(npmRebuild, npmRebuild)
	switch m.name {
	case install.PNPM:
		name, options = "pnpm install", pick("--frozen-lockfile", "--no-frozen-lockfile")+" --ignore-scripts"+filter
		all := "pnpm rebuild --recursive --pending" + filter
		if versions.Major(m.version) == 7 {
			// Its rebuild writes the commands in node_modules/.bin without NODE_PATH, and an install mends them.
			all += " && pnpm install --offline " + options
		}
		build = rebuildWith(all, "pnpm rebuild --recursive"+filter)
	case install.Yarn:
		// Alone among the managers, Yarn 1 installs nothing if one dependency asks for another Node.
		name, before, options = "yarn install", yarnMirror, pick("--frozen-lockfile", "--no-lockfile")
		options += " --ignore-scripts --ignore-engines --non-interactive"
	case install.YarnBerry:
		name, options = "yarn install", pick("--immutable", "--no-immutable")
		options += ` $(case $(yarn --version) in 2.*) echo --skip-builds ;; *) echo --mode=skip-build ;; esac)`
		build = "yarn install --inline-builds"
	case install.Bun:
		name, options = "bun install", pick("--frozen-lockfile", "--no-save")+" --ignore-scripts"
	default:
		// A library's lockless dev dependencies often disagree about peers.
		name, options = pick("npm ci", "npm install"), pick("--prefer-offline ", "--no-package-lock ")+"--ignore-scripts --include=dev"
		plain := options
		options += " || " + name + " " + plain + " --legacy-peer-deps" + pick(" || { "+lacksOnlyIndirect+" && npm install --no-save "+plain+"; }", "")
	}
	return []install.Step{
		{Name: name, Manager: m.name, Phase: install.Download, Dir: p.dir, Inputs: p.inputs(r), Script: m.preamble() + before + name + " " + options},
		// Many only download a browser or a binary that the tests never start.
		{Name: "dependencies' install scripts", Manager: m.name, Phase: install.Build, Optional: true, Dir: p.dir, Script: m.preamble() + headers + build},
	}
}

// lacksOnlyIndirect holds where npm refuses a lockfile only for packages that no manifest names.
// An older npm leaves out those for other platforms, such as fsevents, and a newer one insists on them.
const lacksOnlyIndirect = `refusal=$(npm ci --dry-run --ignore-scripts --include=dev --legacy-peer-deps 2>&1 || true) &&
missing=$(echo "$refusal" | sed -n 's/^npm .* Missing: \(.[^@]*\)@.* from lock file$/"\1"/p') && [ -n "$missing" ] &&
! echo "$refusal" | grep -q ' Invalid: ' &&
! find . -name node_modules -prune -o -name package.json -exec cat {} + | grep -qF "$missing"`

// rebuildWith returns the script that runs the install scripts of all packages, or failing that of each one.
func rebuildWith(all, one string) string {
	return "rebuild_all() { " + all + "; }\nrebuild_one() { " + one + ` "$1"; }` + "\n" + rebuild
}

// headers spares node-gyp a download, where Node came with them.
const headers = `prefix=$(node -p 'path.resolve(process.execPath, "../..")')
[ ! -f "$prefix/include/node/node.h" ] || export npm_config_nodedir="$prefix"
`
