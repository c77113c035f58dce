package python

import (
	"cmp"
	_ "embed"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// pretendVersion stands in for the git tags that a sandbox lacks. It is high, to satisfy any "at least".
const pretendVersion = "SETUPTOOLS_SCM_PRETEND_VERSION=$v PDM_BUILD_SCM_VERSION=$v PBR_VERSION=$v " +
	"POETRY_DYNAMIC_VERSIONING_BYPASS=$v UV_DYNAMIC_VERSIONING_BYPASS=$v"

//go:embed wire.py
var wire string

// writeWire ends the step that makes a project's environment.
var writeWire = " && cat >\"$home/wire.py\" <<'END'\n" + wire + "END"

func (b builder) python() string { return `"$NOMARMY_DEPS` + b.home + `/venv/bin/python"` }

// wire is the command that runs wire.py.
func (b builder) wire(flags string, arguments ...string) string {
	return b.python() + flags + ` "$NOMARMY_DEPS` + b.home + `/wire.py" ` + shell.Quote(arguments...)
}

// backend names the module that builds the package, or is "" where only pip can find it.
func (m metadata) backend() string {
	switch system := m.TOML.BuildSystem; {
	case system == nil || system.Backend == "":
		return "setuptools.build_meta:__legacy__"
	case system.BackendPath == nil:
		return system.Backend
	}
	return ""
}

// warm remembers the install and compiles what the commands import, and runs no test.
func (b builder) warm(all []venv) string {
	var dirs, compiles []string
	for _, v := range all {
		dirs = append(dirs, v.Dir)
	}
	for _, use := range b.r.Calls("pytest") {
		if cmp.Or(install.Innermost(dirs, use.Dir), dirs[0]) == b.Dir && !use.Selective {
			compiles = append(compiles, b.compile(use.Dir, collect+b.namedTests(use)))
		}
	}
	switch {
	case compiles != nil:
	case !b.r.Scoped && b.usesPytest(b.r):
		compiles = []string{b.compile(b.Dir, collect)}
	default:
		compiles = []string{b.compile(b.Dir, " -m compileall -qq -j0 -x '/node_modules/|/[.]venv/' .")}
	}
	lines := slices.Concat([]string{"export NOMARMY_WARMING=1"}, b.setup(), []string{"unset PYTHONDONTWRITEBYTECODE"}, slices.Compact(compiles))
	return strings.Join(lines, "\n")
}

const collect = " -m pytest --collect-only -qq"

func (b builder) compile(dir, arguments string) string {
	return "(" + shell.In(dir, "timeout 120 "+b.python()+arguments) + ")"
}

// namedTests returns those of pytest's arguments that choose its files.
func (b builder) namedTests(use install.Use) (arguments string) {
	for i, word := range use.Args {
		file, _, _ := strings.Cut(word, "::")
		target := path.Join(use.Dir, file)
		exists := word != "" && (b.r.Has(target) && path.Ext(target) == ".py" || len(b.r.Below(target)) > 0)
		isValue := i > 0 && naming.Among(use.Args[i-1], "--cov --ignore --rootdir --deselect -k -m -p")
		if exists && !isValue || strings.HasPrefix(word, "--ignore=") {
			arguments += " " + shell.Quote(file)
		}
	}
	return arguments
}

func (m metadata) label() string { return cmp.Or(m.Name, m.Dir) }

// buildRequires lists what an editable install needs, or is nil for a project that is no package.
func (m metadata) buildRequires() []string {
	poetry := m.TOML.Tool.Poetry
	if uv := m.TOML.Tool.UV.Package; uv != nil && !*uv || poetry != nil && poetry.PackageMode != nil && !*poetry.PackageMode {
		return nil
	}
	requires := slices.Clone(m.Build)
	if m.TOML.BuildSystem == nil {
		requires = append(requires, "setuptools")
	}
	// Backends ask for these only once they run.
	return append(requires, "wheel", "editables")
}

// setup installs the repository's packages as editable, in each sandbox, so that their metadata,
// commands and compiled parts come from the tree under test.
func (b builder) setup() (commands []string) {
	for i, m := range b.local {
		// A dependency may have brought a published copy, which would hide the tree.
		source := m.Dir
		if len(b.r.Below(path.Join(m.Dir, "src"))) > 0 {
			source = path.Join(m.Dir, "src")
		}
		plain := b.python() + " -c " + shell.Quote(addToPath, cmp.Or(m.Name, "-"), "./"+source)
		if m.buildRequires() == nil {
			commands = append(commands, plain)
			continue
		}
		backend := `$NOMARMY_DEPS` + b.home + "/build-" + strconv.Itoa(i)
		command := "v=999.0.0; " + pretendVersion + ` PYTHONPATH="` + backend + `" PATH="` + backend + `/bin:$PATH" ` +
			b.wire("", "install", "./"+m.Dir, m.backend())
		// Applications often have a name, or Poetry's default backend, and nothing to build.
		byPoetry := slices.ContainsFunc(m.Build, func(line string) bool { return strings.HasPrefix(line, "poetry") })
		if m.Build == nil || byPoetry && b.r.First(m.Dir, "build.py") == "" {
			command += " || " + plain
		}
		commands = append(commands, command)
	}
	return commands
}

const addToPath = `import importlib.metadata as m, os, subprocess, sys, sysconfig
name, source = sys.argv[1:]
if any(m.distributions(name=name)):
    subprocess.check_call([sys.executable, "-m", "pip", "uninstall", "--quiet", "--yes", "--", name])
with open(os.path.join(sysconfig.get_path("purelib"), "nomarmy.pth"), "a") as file:
    print(os.path.abspath(source), file=file)`
