package python

import (
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/registry"
	"github.com/nomarmy/nomarmy/sandbox"
)

// An installed wheel is code, even with no build: Python runs its .pth files at
// each start. So with credentials pip only downloads, and installs afterwards
// without them. uv cannot do that, so its sync is the last to use the environment.
const (
	// guardedPip starts no program. pip would build a dependency that a wheel
	// names by address, whatever its options say.
	guardedPip = `import runpy, sys
def guard(event, _):
    if event in ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork"):
        raise PermissionError("no program may start beside credentials")
sys.addaudithook(guard)
runpy.run_module("pip", run_name="__main__", alter_sys=True)`
	// downloadOnly turns each "pip install" after it into a download.
	downloadOnly = `pip() { shift; "$home/venv/bin/python" -I -c '` + guardedPip + `' download --dest "$home/wheels" --only-binary=:all: "$@"; }` + "\n"
	fromWheels   = `export PIP_NO_INDEX=1 PIP_FIND_LINKS="$home/wheels" PIP_ONLY_BINARY=:all: PIP_RETRIES=0` + "\n"

	// pinnedUV comes without credentials, which the machine's mirror may ask for.
	pinnedUV = `python -I -m venv "$home/tool"
get() { "$home/tool/bin/pip" install --only-binary=:all: "$@" uv==0.8.22; }
get || get --index-url https://pypi.org/simple
mkdir -p "$NOMARMY_DEPS` + toolsBin + `" && ln -sf "$home/tool/bin/uv" "$NOMARMY_DEPS` + toolsBin + `"`
)

// privateSteps fill the environment of a project whose downloads have credentials.
func (b builder) privateSteps() []install.Step {
	if b.manager == install.Poetry {
		return []install.Step{b.step("poetry install", install.Download, "false")} // It is there to be refused.
	}
	var downloads, installs []install.Step
	add := func(what, download, rest string, requirements []registry.Requirement, inputs ...sandbox.File) {
		step := b.step("pip download "+what, install.Download, downloadOnly+download, inputs...)
		step.Requirements = requirements
		downloads, installs = append(downloads, step), append(installs, b.step("pip install "+what, install.Build, fromWheels+rest))
	}
	for i, batch := range b.batches {
		requirements, constraints := b.lists(batch, i)
		script := pipEach + "pip_each " + path.Base(requirements.Path) + " -c " + path.Base(constraints.Path)
		add(files.Rel(b.Dir, batch.source), script, script, batch.written, requirements, constraints)
	}
	if b.usesPytest(b.r) {
		// The project may bring its own, so only the install can tell whether it is missing.
		add("pytest", "pip install pytest || true", `[ -e "$home/venv/bin/pytest" ] || pip install pytest`, nil)
	}
	for i, m := range b.local {
		if requires := m.buildRequires(); requires != nil {
			var written []registry.Requirement
			for _, line := range requires {
				written = append(written, registry.Requirement{Source: path.Join(m.Dir, "pyproject.toml"), Line: line})
			}
			list := " -- " + shell.Quote(requires...)
			add("the build backend of "+m.label(), "pip install"+list, `pip install --target "$home/build-`+strconv.Itoa(i)+`"`+list, written)
		}
	}
	if b.manager != install.UV {
		return append(downloads, installs...)
	}
	sync := `UV_PROJECT_ENVIRONMENT="$home/venv" exec "$home/tool/bin/uv" sync --python "$home/venv/bin/python" --no-build --inexact ` +
		`--no-install-workspace --no-install-local` + b.uvSelection()
	return slices.Concat([]install.Step{b.step("install uv", install.Tooling, pinnedUV)}, downloads, []install.Step{
		b.step("uv sync", install.Download, sync, b.lockInputs("uv.lock")...),
		b.step("compile the dependencies", install.Build, `python -I -m compileall -qq -j0 "$home/venv/lib" || true`),
	}, installs)
}

// uvSelection is the flags that pick the locked packages to install.
func (b builder) uvSelection() string {
	return " --frozen --all-packages" + b.selected("--group", slices.Collect(maps.Keys(b.TOML.Groups))) + b.selected("--extra", b.declaredExtras())
}
