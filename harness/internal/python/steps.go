package python

import (
	_ "embed"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

const (
	uvRequirement     = "uv>=0.8.22,<1"
	poetryRequirement = "poetry>=1.8,<3"
	// toolsBin, under DepsDir, holds the links to uv and poetry.
	toolsBin = "/python/bin"
)

// pipEach defines pip_each, which names the packages that cannot be installed and installs the rest.
//
//go:embed pip.sh
var pipEach string

// home is the project's folder under DepsDir. Its name keeps interpreter paths fit for a #! line.
func home(index int) string { return "/python/" + strconv.Itoa(index) }

// A builder writes the steps of one project.
type builder struct {
	venv
	r    install.Request
	home string
}

func (b builder) step(name string, phase install.Phase, script string, inputs ...sandbox.File) install.Step {
	preamble := `home="$NOMARMY_DEPS` + b.home + `"` + "\n" + `export VIRTUAL_ENV="$home/venv" PATH="$home/venv/bin:$PATH"` + "\n"
	if b.resumes() {
		preamble += `export PIP_CACHE_DIR="$NOMARMY_CACHE/pip"` + "\n"
	}
	return install.Step{Name: name, Manager: b.manager, Phase: phase, Dir: b.Dir, Script: preamble + script, Inputs: inputs}
}

// twice returns a download of wheels alone, which may fall short, and a build that does what is left.
func (b builder) twice(name, wheels, rest string, inputs ...sandbox.File) []install.Step {
	return []install.Step{
		b.step(name+", wheels only", install.Download, "rm -f \"$home/done\"\nif "+wheels+"; then touch \"$home/done\"; fi", inputs...),
		b.step(name, install.Build, "[ ! -e \"$home/done\" ] || exit 0\n"+rest),
	}
}

func (b builder) steps() []install.Step {
	steps := []install.Step{b.create()}
	if b.r.Credentials.Covers(b.manager) {
		return append(steps, b.privateSteps()...)
	}
	switch b.manager {
	case install.UV:
		steps = append(steps, b.uv()...)
	case install.Poetry:
		steps = append(steps, b.poetry()...)
	}
	for i, batch := range b.batches {
		steps = append(steps, b.pip(batch, i)...)
	}
	if b.usesPytest(b.r) {
		const script = `[ -e "$home/venv/bin/pytest" ] || pip install --only-binary=:all: pytest`
		steps = append(steps, b.step("pip install pytest", install.Download, script))
	}
	for i, m := range b.local {
		if requires := m.buildRequires(); requires != nil {
			folder := "build-" + strconv.Itoa(i)
			command, list := `pip install --target "$home/`+folder+`" `, "-- "+shell.Quote(requires...)
			wheels, rest := unlessDone(folder, command+"--only-binary=:all: "+list), unlessDone(folder, command+list)
			steps = append(steps, b.twice("pip install the build backend of "+m.label(), wheels, rest)...)
		}
	}
	if b.resumes() {
		steps = append(steps, b.settle(b.usesPytest(b.r)))
	}
	return steps
}

func (b builder) pip(batch *batch, index int) []install.Step {
	name := "pip install " + files.Rel(b.Dir, batch.source)
	if len(batch.missing) > 0 {
		return []install.Step{b.step(name, install.Tooling, "echo the repository has no "+shell.Quote(batch.missing...)+"; exit 1")}
	}
	requirements, constraints := b.lists(batch, index)
	r, c := path.Base(requirements.Path), path.Base(constraints.Path)
	wheels := "pip install --only-binary=:all: -r " + r + " -c " + c
	// pip builds what it gets by address or path, whatever its options say.
	if slices.ContainsFunc(slices.Concat(batch.lines, batch.constraints), mayBuild) {
		wheels = "false"
	}
	return b.twice(name, wheels, pipEach+"pip_each "+r+" -c "+c, append(b.r.Inputs(batch.archives...), requirements, constraints)...)
}

// lists returns a batch as the two files that pip reads.
func (b builder) lists(batch *batch, index int) (requirements, constraints sandbox.File) {
	list := func(kind string, lines []string) sandbox.File {
		file := path.Join(b.Dir, ".nomarmy-"+kind+"-"+strconv.Itoa(index)+".txt")
		return sandbox.File{Path: file, Mode: 0o644, Data: []byte(strings.Join(lines, "\n") + "\n")}
	}
	return list("requirements", batch.lines), list("constraints", batch.constraints)
}

func mayBuild(line string) bool {
	if _, index := option(line, "-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--trusted-host", "--require-hashes"); index {
		return false
	}
	requirement, _, _ := strings.Cut(line, ";")
	name, _ := project.SplitRequirement(line)
	return name == "" || strings.Contains(requirement, "@") || strings.HasSuffix(name, "-tar-gz") || strings.HasSuffix(name, "-zip")
}

// tool installs a package manager into an environment of its own.
func (b builder) tool(name string, requirements ...string) install.Step {
	create := `python -m venv "$home/tool" && "$home/tool/bin/pip" install --only-binary=:all: ` + shell.Quote(requirements...)
	return b.step("install "+name, install.Tooling, unlessDone("tool", create)+`
mkdir -p "$NOMARMY_DEPS`+toolsBin+`" && ln -sf "$home/tool/bin/`+name+`" "$NOMARMY_DEPS`+toolsBin+`"`)
}

// lockInputs are the lockfile and the manifests that it was made from.
func (b builder) lockInputs(names ...string) []sandbox.File {
	paths := []string{path.Join(b.Dir, "pyproject.toml")}
	for _, name := range names {
		paths = append(paths, path.Join(b.Dir, name))
	}
	var own []string
	for _, m := range b.local {
		paths, own = append(paths, path.Join(m.Dir, "pyproject.toml")), append(own, project.PyPI.Normal(m.Name))
	}
	inputs := b.r.Inputs(paths...)
	// An export of the lockfile compares no versions. Without one, Poetry resolves, and does.
	if b.r.First(b.Dir, names[0]) != "" {
		install.UnversionTOML(inputs, names[0], own)
	}
	return inputs
}

// selected returns flag with each of the names that the project wants.
func (b builder) selected(flag string, names []string) (flags string) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if slices.Contains(b.wanted, project.PyPI.Normal(name)) {
			flags += " " + shell.Quote(flag+"="+name)
		}
	}
	return flags
}

func (b builder) declaredExtras() (names []string) {
	if b.TOML.Project != nil {
		names = slices.Collect(maps.Keys(b.TOML.Project.Extras))
	}
	return names
}

// uv goes through an export because a sync fetches from the addresses in the lockfile, past any mirror.
func (b builder) uv() []install.Step {
	requirement := uvRequirement
	if required := b.TOML.Tool.UV.Required; required != "" {
		requirement = "uv" + required
		if !strings.ContainsAny(required, "<>=") {
			requirement = "uv==" + required
		}
	}
	flags := b.uvSelection()
	const pip = `uv pip install --compile-bytecode --no-deps -r "$home/locked.txt"`
	export := "uv export --no-emit-workspace" + flags + ` >"$home/export.txt" && ` + withoutLocal
	rest := pipEach + pip + " || uv sync --inexact --no-install-workspace" + flags + ` || pip_each "$home/locked.txt" --no-deps`
	return append([]install.Step{b.tool("uv", requirement)},
		b.twice("uv sync", export+" && "+pip+" --no-build", rest, b.lockInputs("uv.lock", "uv.toml")...)...)
}

// withoutLocal drops the packages of the tree from an export.
const withoutLocal = `sed -E '/^(-e |\.)|@ file:/d' "$home/export.txt" >"$home/locked.txt"`

// poetry goes through an export because Poetry's own installer knows no mirror.
func (b builder) poetry() []install.Step {
	groups, extras := slices.Collect(maps.Keys(b.TOML.Groups)), b.declaredExtras()
	if poetry := b.TOML.Tool.Poetry; poetry != nil {
		groups, extras = slices.AppendSeq(groups, maps.Keys(poetry.Group)), slices.AppendSeq(extras, maps.Keys(poetry.Extras))
		if poetry.Dev != nil {
			groups = append(groups, "dev")
		}
	}
	flags := b.selected("--with", groups) + b.selected("--extras", extras)
	export := "poetry export --without-hashes" + flags + ` --output "$home/export.txt" && ` + withoutLocal
	wheels := "[ -f poetry.lock ] && " + export +
		` && ! grep -q ' @ ' "$home/locked.txt" && pip install --only-binary=:all: --no-deps -r "$home/locked.txt"`
	rest := pipEach + `if [ -s "$home/locked.txt" ]; then pip_each "$home/locked.txt" --no-deps; else poetry install --no-root --no-directory` +
		flags + "; fi"
	return append([]install.Step{b.tool("poetry", poetryRequirement, "poetry-plugin-export")},
		b.twice("poetry install", wheels, rest, b.lockInputs("poetry.lock")...)...)
}
