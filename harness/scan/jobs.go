package scan

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// A job is one CI job that runs on Linux and can fail a pull request.
type job struct {
	file, name string
	services   map[string]project.Container
	calls      []call
	// node and python are the releases that the job sets up, if it names them.
	node, python string
}

// A call is a command of a job or a profile, with all that it leads to.
type call struct {
	shell.Call
	env map[string]string
	// sharded is set where the job's matrix decides which tests the step runs.
	sharded bool
	// reached are the call itself and those of the scripts that it runs.
	reached []shell.Call
	// runners are the reached calls that start a test runner, and form is the first one's.
	runners []shell.Call
	form    runner.Arguments
}

func sorted[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// follow looks up what a command does.
func (s *Survey) follow(written shell.Call) call {
	c := call{Call: written}
	// A survey only reads files, and following has limits of its own.
	c.reached = shell.Follow(context.Background(), s.tree, []string{shell.In(c.Dir, c.Text)}, nil).Calls
	if c.Dir != "." && len(c.reached) > 0 {
		c.reached = c.reached[1:] // the cd that leads there
	}
	for _, inner := range c.reached {
		form, ok := runner.FormOf(inner)
		// "uv run pytest" is reached twice: as it is, and without its wrapper.
		repeated := len(c.runners) > 0 && slices.Equal(c.runners[len(c.runners)-1].Program(), inner.Program())
		if ok && (!repeated || c.runners[len(c.runners)-1].Dir != inner.Dir) {
			c.runners = append(c.runners, inner)
		}
		if ok && c.form.Sources == "" {
			c.form = form
		}
	}
	if c.form.Sources == "" && strings.HasPrefix(c.script(), "test") && !c.reaches(linters) && s.hasScript(c) {
		c.form, _ = runner.FormOf(shell.Call{Words: []string{"jest"}}) // a runner that we do not know
	}
	return c
}

func (s *Survey) followAll(dir, script string) (all []call) {
	for _, written := range shell.Calls(dir, script) {
		all = append(all, s.follow(written))
	}
	return all
}

const (
	linters = "eslint tsc prettier biome stylelint oxlint"
	// outsiders need a browser, an engine or the network, or make environments of their own.
	outsiders = "playwright cypress wdio nightwatch testcafe karma docker docker-compose podman kubectl helm tox nox curl wget"
)

func (c call) reaches(programs string) bool {
	return slices.ContainsFunc(c.reached, func(inner shell.Call) bool { return naming.Among(inner.Program()[0], programs) })
}

func (c call) tests() bool { return c.form.Sources != "" }

// portable reports whether the call can run as it is, offline and outside CI.
func (c call) portable() bool {
	return !strings.Contains(c.Text+c.Dir, "$") && !c.reaches(outsiders) && fs.ValidPath(c.Dir)
}

// script returns the package.json script that the call runs, or "".
func (c call) script() string {
	manager, task := c.Program(), c.Task()[0]
	builtIn := naming.Among(task, "install i ci add remove exec dlx global config audit publish pack cache")
	if !naming.Among(manager[0], "npm pnpm yarn bun") || builtIn || manager[0] == "bun" && !c.Has("run") {
		return ""
	}
	return task
}

func (s *Survey) hasScript(c call) bool {
	_, found := s.scripts(path.Dir(s.repo.Nearest(c.Dir, "package.json")))[c.script()]
	return found
}

func (s *Survey) scripts(dir string) map[string]string {
	manifest, _ := project.ParsePackageJSON(s.repo.Read(path.Join(dir, "package.json"))) // a faulty one has no scripts
	return manifest.Scripts
}

// jobs reads every CI file, in the order of their names.
func (s *Survey) jobs() (jobs []job) {
	for _, file := range s.repo.Below(".") {
		if !project.IsPipeline(file) || isForAnotherEnd(file) {
			continue
		}
		steps, _ := project.Steps(file, []byte(s.repo.Text(file)))
		var shared []project.Step
		for len(steps) > 0 {
			end := slices.IndexFunc(steps, func(step project.Step) bool { return step.Job != steps[0].Job })
			if end < 0 {
				end = len(steps)
			}
			if steps[0].Job == "" && steps[0].Setup && end < len(steps) {
				shared = append(shared, steps[:end]...)
			} else if !strings.HasPrefix(steps[0].Job, ".") {
				jobs = append(jobs, s.readJob(file, slices.Concat(shared, steps[:end])))
			}
			steps = steps[end:]
		}
	}
	return jobs
}

// isForAnotherEnd tells the files that may test too, but whose variables and builds serve a release or a report.
func isForAnotherEnd(file string) bool {
	name := shell.Call{Words: naming.Words(strings.TrimSuffix(path.Base(file), path.Ext(file)))}
	return strings.Contains(file, "/actions/") || strings.Contains(file, "pre-commit") ||
		name.Has("release publish deploy docs nightly canary benchmark smoke") && !name.Has("test tests ci")
}

func (s *Survey) readJob(file string, steps []project.Step) job {
	last := steps[len(steps)-1]
	j := job{file: file, name: last.Job, services: map[string]project.Container{}}
	if machine := strings.ToLower(last.Expand(last.Machine)); containsAny(machine, "windows", "macos") {
		return j
	}
	inOneShell := strings.HasPrefix(file, ".gitlab")
	for name, service := range last.Services {
		service.Image, service.Env = last.Expand(service.Image), expanded(last, service.Env)
		if inOneShell { // GitLab gives a job's variables to its services too.
			maps.Copy(service.Env, last.Env)
		}
		if service.Image != "" {
			j.services[name] = service
		}
	}
	dir, exported := ".", map[string]string{}
	for _, step := range steps {
		j.node = cmp.Or(j.node, step.Expand(step.With["node-version"]))
		j.python = cmp.Or(j.python, step.Expand(step.With["python-version"]))
		if step.Action || step.Muted != "" || !step.Runs() {
			continue
		}
		if !inOneShell {
			dir, exported = path.Clean(step.Expand(step.Dir)), map[string]string{}
		}
		j.calls = append(j.calls, s.readStep(step, dir, exported)...)
		if written := shell.Calls(dir, step.Expand(step.Script)); len(written) > 0 {
			dir = written[len(written)-1].Next()
		}
	}
	return j
}

// readStep adds to exported what the step exports.
func (s *Survey) readStep(step project.Step, dir string, exported map[string]string) []call {
	var calls []call
	for _, c := range s.followAll(dir, step.Expand(step.Script)) {
		calls = append(calls, s.split(c)...)
	}
	testing := 0
	for i, c := range calls {
		if c.Words[0] == "export" {
			for _, word := range c.Words[1:] {
				name, value, _ := strings.Cut(word, "=")
				exported[name] = strings.Trim(value, `"'`)
			}
		}
		calls[i].env = expanded(step, step.Env)
		maps.Copy(calls[i].env, exported)
		if c.tests() {
			testing++
		}
	}
	if strings.Contains(step.Script, "matrix.") {
		for i, c := range calls {
			calls[i].sharded = c.sharded || testing > 1 || slices.ContainsFunc(c.Task(), func(word string) bool { return fromMatrix(step, word) })
		}
	}
	return calls
}

// split takes apart a target or a script that tests several languages, or that also needs a browser or an engine.
func (s *Survey) split(c call) (parts []call) {
	otherLanguage := func(inner shell.Call) bool {
		form, _ := runner.FormOf(inner)
		return form.Sources != c.form.Sources
	}
	if len(c.runners) == 0 || !c.reaches(outsiders) && !slices.ContainsFunc(c.runners, otherLanguage) {
		return []call{c}
	}
	for rest := c.reached; len(rest) > 0; rest = rest[1:] {
		inner := rest[0]
		_, starts := runner.FormOf(inner)
		if !starts && (call{Call: inner}).script() == "" {
			continue
		}
		part := s.follow(inner)
		part.sharded = inner.Vague
		if part.tests() && len(part.reached) > 0 && !part.reaches(outsiders) && len(part.reached) < len(c.reached) {
			parts, rest = append(parts, part), rest[min(len(part.reached), len(rest))-1:]
		}
	}
	return parts
}

// fromMatrix reports whether the matrix supplies an argument that is no option, such as a folder of tests.
func fromMatrix(step project.Step, word string) bool {
	return !strings.HasPrefix(word, "-") && !strings.Contains(step.Script, word)
}

func expanded(step project.Step, variables map[string]string) map[string]string {
	all := map[string]string{}
	for name, value := range variables {
		if text := step.Expand(value); text != "" || value == "" {
			all[name] = text
		}
	}
	return all
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
