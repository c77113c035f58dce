package python

import (
	"cmp"
	_ "embed"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/install"
)

// pretendVersion stands in for the git tags that a sandbox lacks. It is high, to satisfy any "at least".
const pretendVersion = "SETUPTOOLS_SCM_PRETEND_VERSION=$v PDM_BUILD_SCM_VERSION=$v PBR_VERSION=$v POETRY_DYNAMIC_VERSIONING_BYPASS=$v UV_DYNAMIC_VERSIONING_BYPASS=$v"

//go:embed wire.py
var wire string

// writeWire ends the step that makes a project's environment.
var writeWire = " && cat >\"$home/wire.py\" <<'END'\n" + wire + "END"

func (b builder) python() string { return `"$NOMARMY_DEPS` + b.home + `/venv/bin/python"` }

// wire is the command that runs wire.py.
func (b builder) wire(flags string, arguments ...string) string {
	return b.python() + flags + ` "$NOMARMY_DEPS` + b.home + `/wire.py" ` + install.Quote(arguments...)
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

// warm remembers the install and compiles what the tests import, and runs none of them.
func (b builder) warm() string {
	compile := " -m compileall -q -x /node_modules/ ."
	if b.usesPytest(b.r) {
		compile = " -m pytest --collect-only -qq"
	}
	return "export NOMARMY_WARMING=1\n" + strings.Join(append(b.setup(), "unset PYTHONDONTWRITEBYTECODE", install.In(b.Dir, "timeout 120 "+b.python()+compile)), "\n")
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
		plain := b.python() + " -c " + install.Quote(addToPath, cmp.Or(m.Name, "-"), "./"+source)
		if m.buildRequires() == nil {
			commands = append(commands, plain)
			continue
		}
		backend := `$NOMARMY_DEPS` + b.home + "/build-" + strconv.Itoa(i)
		command := "v=999.0.0; " + pretendVersion + ` PYTHONPATH="` + backend + `" PATH="` + backend + `/bin:$PATH" ` +
			b.wire("", "install", "./"+m.Dir, m.backend())
		// Applications often have a name, or Poetry's default backend, and nothing to build.
		if m.Build == nil || slices.ContainsFunc(m.Build, func(line string) bool { return strings.HasPrefix(line, "poetry") }) && b.r.First(m.Dir, "build.py") == "" {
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
