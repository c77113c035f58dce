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
	case len(everything) > 0 || selectsItself(call):
	case id != "" && id.runner().unit == countedFile:
		c.Narrow(Focus{Tests: asUnits(id, files)}, Run{Runners: []ID{id}, Files: all})
	case direct && words != nil && naming.Among(call.Program()[0], filtering):
		c.append(words...)
	}
	return c.signature() != before
}

// filtering are the programs for which naming a test file never brings in one that they would leave out.
const filtering = "manage.py django-admin django runtests.py gradle gradlew"

// selectsItself reports whether a call may name its own tests.
func selectsItself(call shell.Call) bool {
	return slices.ContainsFunc(call.Program()[1:], func(word string) bool {
		return word == "--tests" || !strings.HasPrefix(word, "-") && !naming.Among(word, "run test")
	})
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
