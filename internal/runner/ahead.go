package runner

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// Within asks a command that has not run yet for some of all the test files, which are given from the folder of its last
// call, as tree is. It reports false unless that is sure to run no test that the command itself leaves out.
func (c *Command) Within(calls []shell.Call, tree fs.FS, files, all []string) bool {
	if len(calls) == 0 || shell.Chain(c.Script) == nil {
		return false
	}
	call, form, before := calls[len(calls)-1], ArgumentsFor(calls[len(calls)-1:]), c.signature()
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !form.Takes(file) })
	id, _ := StartedBy(call)
	direct := strings.HasSuffix(strings.TrimSpace(c.Script), call.Text)
	words := form.Spell(tree, files, all)
	switch everything := form.Everything(tree, all); {
	case len(files) == 0 || !form.Starts(call):
	case id == Pytest:
		// The other files are ignored, so its own selection still holds.
		c.Narrow(Focus{Tests: asUnits(id, files)}, Run{Runners: []ID{id}, Tests: asUnits(id, all)})
	case len(everything) == 1 && direct && call.Words[len(call.Words)-1] == everything[0] && words != nil:
		c.Script = strings.TrimSuffix(strings.TrimSpace(c.Script), everything[0]) + strings.Join(words, " ")
	case len(everything) > 0 || selectsItself(calls):
	case id != "" && id.runner().unit == countedFile:
		c.Narrow(Focus{Tests: asUnits(id, files)}, Run{Runners: []ID{id}, Files: all})
	case direct && words != nil && naming.Among(call.Program()[0], filtering):
		c.append(words...)
	}
	return c.signature() != before
}

// filtering are the programs for which naming a test file never brings in one that they would leave out.
const filtering = "manage.py django-admin django runtests.py gradle gradlew"

// valuedOptions take a value that is no test's name, and that holds just as well for a few of the files.
const valuedOptions = "--config -c --project --reporter --pool --maxWorkers --environment --mode --settings"

// selectsItself reports whether the last of some calls may name its own tests, or be handed some through a package script.
func selectsItself(calls []shell.Call) bool {
	last := calls[len(calls)-1]
	return last.Vague || namesTests(last.Program()) || slices.ContainsFunc(calls, func(call shell.Call) bool {
		return naming.Among(call.Words[0], "npm pnpm yarn bun") && (call.Vague || namesTests(call.Task()))
	})
}

func namesTests(words []string) bool {
	for i, word := range words[1:] {
		if word == "--tests" || !strings.HasPrefix(word, "-") && !naming.Among(word, "run test") && !naming.Among(words[i], valuedOptions) {
			return true
		}
	}
	return false
}

// NamesItsFiles reports whether one of the calls may give files to a runner that takes any more as an addition.
// Asked for a few files, it would run its own as well, and those that the command leaves out.
func NamesItsFiles(calls []shell.Call) bool {
	for i, call := range calls {
		if id, _ := StartedBy(call); id != "" && id.runner().unit == countedFile && selectsItself(calls[:i+1]) {
			return true
		}
	}
	return false
}

func (c *Command) signature() string { return c.Script + "\x00" + c.Env[pytestOptions] }

func asUnits(id ID, files []string) (units []Test) {
	for _, file := range files {
		units = append(units, Test{Runner: id, Unit: file})
	}
	return units
}

// UnitOf gives what stands for all the tests of a file, where the run's runner goes by files.
func (r Run) UnitOf(file string) (Test, bool) {
	for _, id := range r.Runners {
		if kind := id.runner().unit; id.Runs(file) && id.Narrows() && (kind == namedFile || kind == countedFile) {
			return Test{Runner: id, Unit: file}, true
		}
	}
	return Test{}, false
}
