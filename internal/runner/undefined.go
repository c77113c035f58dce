package runner

import (
	"bytes"
	"path"

	"github.com/nomarmy/nomarmy/internal/shell"
)

// An Undefined is a name that a run could not find in its own scope, or on an object of the class Owner.
type Undefined struct{ Owner, Name string }

var undefinedNames = pattern(`(\w+)'? is not defined|'(\w+)' object has no attribute '(\w+)'`)

// UndefinedNames lists them for the languages in which a name of another file has to be imported.
func UndefinedNames(output string) (names []Undefined) {
	for _, line := range plainLines([]byte(output)) {
		for _, match := range undefinedNames().FindAllStringSubmatch(line, -1) {
			names = append(names, Undefined{Owner: match[2], Name: match[1] + match[3]})
		}
	}
	return names
}

// ShellTest returns the command for a test that is a shell script, whose exit status is its result. It is empty for any other file.
func ShellTest(file string, text []byte) string {
	program := map[string]string{".sh": "sh", ".bash": "bash", ".bats": "bats"}[path.Ext(file)]
	first, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case program == "":
		return ""
	case program == "sh" && bytes.HasPrefix(first, []byte("#!")) && bytes.Contains(first, []byte("bash")):
		program = "bash"
	}
	return shell.Quote(program, "./"+file)
}
