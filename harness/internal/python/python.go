// Package python plans virtual environments, filled by uv, Poetry or pip.
package python

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

// Ecosystem returns the Python ecosystem.
func Ecosystem() install.Ecosystem {
	return install.Ecosystem{
		Programs: `python py pip uv uvx poetry pipenv pdm hatch pytest py.test unittest coverage tox nox django-admin flask alembic celery uvicorn gunicorn
			mypy ruff black flake pylint isort bandit .py`,
		Plan: plan, Tests: tests, Declares: declares, Asked: asked,
	}
}

func asked(r install.Request) string {
	if len(r.Contract.Environment.Python.Requirements) > 0 {
		return "the contract lists requirements"
	}
	return ""
}

func plan(r install.Request) install.Plan {
	p := install.Plan{
		Env: map[string]string{
			"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_ROOT_USER_ACTION": "ignore", "PIP_PROGRESS_BAR": "off", "PIP_NO_INPUT": "1",
			"UV_PYTHON_DOWNLOADS": "manual", "UV_LINK_MODE": "copy", "POETRY_NO_INTERACTION": "1",
		},
		// Python would trust bytecode after an edit that keeps the size and the second, so
		// a run writes none. It has that of the install and of the warm-up.
		RunEnv: map[string]string{"PYTHONDONTWRITEBYTECODE": "1", "UV_OFFLINE": "1", "UV_NO_SYNC": "1", "PIP_RETRIES": "0"},
		Path:   []string{sandbox.DepsDir + home(0) + "/venv/bin", sandbox.DepsDir + toolsBin}, AddsPrograms: true,
	}
	all := chosen(r)
	for i, v := range all {
		b := builder{v, r, home(i)}
		p.Require(v.interpreter(r).tool())
		p.Steps = append(p.Steps, b.steps()...)
		p.Setup = append(p.Setup, b.setup()...)
		p.Warm = append(p.Warm, b.warm(all))
	}
	if len(p.Warm) > 0 {
		first := builder{home: home(0)}
		p.Warm = slices.Concat([]string{first.wire(" -IS", "adopt")}, p.Warm, []string{first.wire(" -IS", "keep")})
		p.Carry = []string{"python-bytecode"}
		p.Setup = append(p.Setup, first.wire(" -IS", "restore")+" || true")
	}
	return p
}

// chosen lists the projects that the commands use.
// The outermost is among them if the contract fills it, or if one inside it needs nothing of its own.
func chosen(r install.Request) []venv {
	all := projects(r)
	used := install.Chosen(r, all, func(v venv) string { return v.Dir })
	borrows := func(v venv) bool {
		return v.manager == install.Pip && len(v.batches) == 0 && files.Within(all[0].Dir, v.Dir)
	}
	if len(used) > 0 && used[0].Dir != all[0].Dir && (asked(r) != "" || borrows(used[0])) {
		return append(all[:1:1], used...)
	}
	return used
}

// usesPytest is true for all but Django's own runner, since pytest also runs unittest's tests.
func (p venv) usesPytest(r install.Request) bool {
	django := r.First(p.Dir, "manage.py") != "" && (p.mentions("django") || strings.Contains(r.Text(path.Join(p.Dir, "manage.py")), "django"))
	return !django || p.mentions("pytest") || p.mentions("pytest-django") || len(r.Calls("pytest")) > 0
}

func tests(r install.Request) (commands []string) {
	all := projects(r)
	// A test belongs to the innermost project around it.
	tested := map[string]bool{}
	for _, file := range r.Find("test_*.py", "*_test.py", "tests.py") {
		for _, p := range slices.Backward(all) {
			if files.Within(p.Dir, file) {
				tested[p.Dir] = true
				break
			}
		}
	}
	for i, p := range all {
		if !tested[p.Dir] {
			continue
		}
		command := "python manage.py test"
		if p.usesPytest(r) {
			command = "python -m pytest" + p.pytestArguments(r, all)
		}
		if i > 0 {
			command = ". .venv/bin/activate && " + command
		}
		commands = append(commands, shell.In(p.Dir, command))
	}
	return commands
}

// pytestArguments keeps pytest out of other projects and samples, and points it at files that it would not find.
func (p venv) pytestArguments(r install.Request, all []venv) (arguments string) {
	if len(r.Glob(p.Dir, "**/{test_*,*_test}.py")) == 0 {
		return " -o python_files=tests.py"
	}
	ignored := []string{}
	for _, other := range all {
		if other.Dir != p.Dir && files.Within(p.Dir, other.Dir) {
			ignored = append(ignored, other.Dir)
		}
	}
	for _, name := range []string{"example", "examples", "samples", "vendor", "third_party", "benchmarks"} {
		if dir := path.Join(p.Dir, name); !p.choosesTests(r) && len(r.Glob(dir, "**/{test_*,*_test}.py")) > 0 {
			ignored = append(ignored, dir)
		}
	}
	for _, dir := range ignored {
		arguments += " " + shell.Quote("--ignore="+files.Rel(p.Dir, dir))
	}
	return arguments
}

func (p venv) choosesTests(r install.Request) bool {
	return slices.ContainsFunc([]string{"pyproject.toml", "pytest.ini", "tox.ini", "setup.cfg"}, func(name string) bool {
		return strings.Contains(r.Text(path.Join(p.Dir, name)), "\ntestpaths")
	})
}

func declares(r install.Request, name string) string {
	for _, p := range projects(r) {
		if p.mentions(name) {
			return cmp.Or(append([]string{r.First(p.Dir, "pyproject.toml", "setup.py")}, Requirements(r, p.Dir)...)...)
		}
	}
	return ""
}
