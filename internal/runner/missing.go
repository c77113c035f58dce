package runner

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
)

const missingName = `['"\x60]?([\w@$./:-]*\w)['"\x60]?`

var missingNames = pattern(`(?m)(?:No module named|cannot import name|has no attribute|unexpected keyword argument|` +
	`Cannot find (?:module|package|name)|` +
	`Failed to (?:resolve import|load url)|export named|no exported member|undefined:|no field or method|unknown field|(?:provides|providing) package|` +
	`cannot find (?:function|value|type|struct[\w, ]*|trait|macro)|unresolved imports?|no (?:method|function[\w ]*|variant[\w ]*) named|` +
	`undeclared (?:crate or module|type)|symbol: +(?:class|method|variable)|[Uu]nresolved reference:?|undefined (?:method|function)|` +
	`uninitialized constant|cannot load such file --|a definition for|namespace name|too many arguments in call to|` +
	`(?:cannot|Can't|can't) open(?: file)?) ` + missingName + `|` +
	missingName + `\)?(?: is not (?:defined|a function|a constructor|in std)|: No such file|: (?:command )?not found|\(\) takes [\w ]*positional)`)

var misspelt = pattern(`IndentationError|TabError|SyntaxError: (?:[^T]|T[^h])|[Ss]yntax error|^\S+\.go:\d+:\d+: expected `)

// MissingNames lists the names, modules and files that an output says are not there, and the functions that lack a parameter.
func MissingNames(output string) (names []string) {
	for _, line := range plainLines([]byte(output)) {
		if strings.Contains(line, "'NoneType' object") {
			continue // that is a wrong value
		}
		for _, match := range missingNames().FindAllStringSubmatch(line, -1) {
			names = append(names, match[1]+match[2])
		}
	}
	return names
}

// Unparsable reports whether an output shows source that could not be read, whatever names exist.
func Unparsable(output string) bool {
	return slices.ContainsFunc(plainLines([]byte(output)), misspelt().MatchString)
}

// A direct start is how a runner is given one file, without the project's own command.
type direct struct {
	id ID
	// sign is a module whose import shows that the file is for this runner, where its language has several.
	sign string
	// marker is the file that the command starts beside.
	marker string
	script func(file string) string
}

func directStarts() []direct {
	with := func(command string) func(string) string {
		return func(file string) string { return command + " " + shell.Quote(file) }
	}
	return []direct{
		{Go, "", "go.mod", func(file string) string { return "go test " + shell.Quote("./"+path.Dir(file)) }},
		{Unittest, "unittest", "", with("python3 -m unittest -v")},
		{Pytest, "", "pyproject.toml", with("python3 -m pytest")},
		{Node, "node:test", "package.json", with("node --test")},
		{Vitest, "vitest", "package.json", with("npx --no-install vitest run")},
		{Jest, "@jest/globals", "package.json", with("npx --no-install jest")},
	}
}

// Alone returns a script that runs one test file, if its language or imports show how. exists says whether the tree has a file.
func Alone(file string, imports []string, exists func(string) bool) (id ID, script string) {
	for _, d := range directStarts() {
		if !naming.Among(path.Ext(file), d.id.runner().sources) || d.sign != "" && !slices.Contains(imports, d.sign) {
			continue
		}
		dir := path.Dir(file)
		for dir != "." && (d.marker == "" || !exists(path.Join(dir, d.marker))) {
			dir = path.Dir(dir)
		}
		if dir == "." {
			return d.id, d.script(file)
		}
		return d.id, shell.In(dir, d.script(file[len(dir)+1:]))
	}
	return "", ""
}
