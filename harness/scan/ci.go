package scan

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/nomarmy/nomarmy/harness/internal/python"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// oldestPython is the first minor release of Python 3 that current pip and pytest still install on.
const oldestPython = 8

// addSurroundings takes what a job has around its tests: variables, services, migrations and Python's packages.
func (s *Survey) addSurroundings(c choice) {
	s.drewOn(c.file)
	environment := &s.Contract.Environment
	env := s.plain(c.tests[0].env, c.file)
	maps.DeleteFunc(env, func(name, _ string) bool { return aboutCI(name) })
	for _, name := range sorted(c.services) {
		s.addService(c.job, name, env)
	}
	for _, before := range c.before {
		s.addComposed(before)
		if command := plainCommand(before.Call); before.prepares() && before.portable() && !holdsSecret(command) {
			environment.Setup = appendNew(environment.Setup, shell.In(before.Dir, command))
		}
	}
	for name, value := range env {
		if _, set := environment.Env[name]; !set {
			environment.Env[name] = value
		}
	}
	switch sources := c.tests[0].form.Sources; {
	case naming.Among(".py", sources), sources == "" && slices.Contains(s.Harnesses, "python"):
		s.addPythonInstalls(c.before)
		if v, err := semver.NewVersion(c.python); err == nil && v.Major() == 3 && v.Minor() >= oldestPython && python.Unversioned(s.repo) {
			environment.Python.Version = fmt.Sprintf("3.%d", v.Minor())
		}
	case naming.Among(".js", sources) && isWord(c.node, ".") && c.node[0] <= '9':
		if pin, _ := s.repo.Pin(c.tests[0].Dir, "nodejs", ".nvmrc", ".node-version"); pin == "" {
			s.Notes = appendNew(s.Notes, "CI tests with Node "+c.node+", but no file pins it. If the tests need that release, put it in .nvmrc.")
		}
	}
}

// prepares reports whether a call readies a database, or puts a file of settings in place.
func (c call) prepares() bool {
	if naming.Among(c.Words[0], "cp touch mkdir") {
		return !slices.ContainsFunc(c.Words[1:], func(word string) bool { return strings.IndexAny(word, "/~") == 0 })
	}
	return !c.tests() && !c.Has("install --check check --dry-run") && slices.ContainsFunc(c.reached, func(inner shell.Call) bool {
		words := shell.Call{Words: naming.Words(strings.Join(inner.Task(), " "))}
		database := naming.Among(inner.Program()[0], "alembic createdb psql mysql prisma") || words.Has("db") && words.Has("create setup prepare load push")
		return (database || words.Has("migrate collectstatic compilemessages")) && !naming.Among(inner.Words[0], "echo cd")
	})
}

// addPythonInstalls adds the requirements files, extras and groups that the calls install.
func (s *Survey) addPythonInstalls(calls []call) {
	for _, c := range calls {
		for _, inner := range c.reached {
			if inner.Has("install sync") {
				s.addPythonInstall(inner)
			}
		}
	}
}

func (s *Survey) addPythonInstall(c shell.Call) {
	python := &s.Contract.Environment.Python
	for _, file := range c.Values("-r --requirement") {
		file = path.Join(c.Dir, file)
		if s.repo.Has(file) && s.usesPip() && c.Dir == "." {
			python.Requirements = appendNew(python.Requirements, file)
		}
	}
	lists := c.Values("--extra --extras -E --group --with")
	for _, word := range c.Words {
		if list, ok := strings.CutPrefix(word, ".["); ok {
			lists = append(lists, strings.TrimSuffix(list, "]"))
		}
	}
	for _, name := range strings.FieldsFunc(strings.Join(lists, ","), func(c rune) bool { return c == ',' || c == ' ' }) {
		if isName(name) && !naming.Among(name, "test tests testing dev docs") {
			python.Groups = appendNew(python.Groups, name)
		}
	}
}

// aboutCI reports whether a variable steers CI's own machine and tools, where the sandbox has its own settings.
func aboutCI(name string) bool {
	name = strings.ToUpper(name)
	const (
		names = "CI PATH HOME TERM GOFLAGS GOPATH GOBIN GOOS GOARCH GOTOOLCHAIN GO111MODULE JAVA_HOME"
		tools = "CARGO RUSTUP RUSTC RUSTFLAGS RUSTDOCFLAGS RUST MIRIFLAGS PIP UV POETRY TOX TOXENV NPM YARN PNPM MAVEN GRADLE BUNDLE COMPOSER " +
			"GITHUB GH GIT ACTIONS CODECOV COVERALLS TURBO NX DOCKER"
	)
	tool, _, _ := strings.Cut(name, "_")
	return naming.Among(name, names) || naming.Among(tool, tools) || containsAny(name, "COLOR", "VERSION", "CACHE", "PROXY")
}

// isWord reports whether text is letters, digits and the punctuation, and starts with no punctuation.
func isWord(text, punctuation string) bool {
	return text != "" && !strings.Contains(punctuation, text[:1]) &&
		strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"+punctuation) == ""
}

// isName reports whether a contract takes text as the name of a service or a group.
func isName(text string) bool { return isWord(text, "-_.") && len(text) <= 64 }

func appendNew(list []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
