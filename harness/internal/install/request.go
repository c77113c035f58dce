package install

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/registry"
)

// A Request is the repository that an ecosystem plans for.
type Request struct {
	*files.Index
	Contract *config.Contract
	// Credentials, which may be nil, tell which managers' downloads to write for them.
	Credentials *registry.Credentials
	// Uses are the commands that need the ecosystem. Scoped is set if nothing else does.
	Uses   []Use
	Scoped bool
	// named holds the words of the contract's commands, and the folders above each.
	named map[string]bool
}

// NewRequest pairs a tree with its contract, which may be nil.
func NewRequest(index *files.Index, contract *config.Contract) Request {
	if contract == nil {
		contract = &config.Contract{}
	}
	r := Request{Index: index, Contract: contract, named: map[string]bool{}}
	separates := func(c rune) bool { return strings.ContainsRune(" \t\n;&|()='\"", c) }
	for _, word := range strings.FieldsFunc(strings.Join(r.Commands(), " "), separates) {
		for dir := path.Clean(word); dir != "." && dir != "/"; dir = path.Dir(dir) {
			r.named[dir] = true
		}
	}
	return r
}

// Commands lists all that the contract runs in a sandbox.
func (r Request) Commands() []string {
	environment := r.Contract.Environment
	commands := append(slices.Clone(environment.Setup), environment.Application.Command)
	for _, name := range slices.Sorted(maps.Keys(environment.Services)) {
		commands = append(commands, environment.Services[name].Command)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Contract.Verification)) {
		commands = append(commands, r.Contract.Verification[name].Commands...)
	}
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

// Names reports whether a command of the contract has any of the words.
func (r Request) Names(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return r.named[word] })
}

// Wants reports whether a project in dir is installed: it is part of the product, or the contract names it.
func (r Request) Wants(dir string) bool {
	return r.Names(dir) || !project.IsAside(dir)
}

// Wanted is Find in the folders that r wants.
func (r Request) Wanted(patterns ...string) []string {
	return slices.DeleteFunc(r.Find(patterns...), func(file string) bool { return !r.Wants(path.Dir(file)) })
}

// Pin returns the version that the nearest version file gives, and that file. It reads the named
// one-line files, and tool's line of asdf's .tool-versions.
func (r Request) Pin(dir, tool string, names ...string) (version, file string) {
	for _, file := range []string{r.Nearest(dir, names...), r.Nearest(dir, ".tool-versions")} {
		for line := range strings.Lines(r.Text(file)) {
			line, _, _ = strings.Cut(line, "#")
			switch words := strings.Fields(line); {
			case len(words) > 0 && path.Base(file) != ".tool-versions":
				return words[0], file
			case len(words) > 1 && words[0] == tool:
				return words[1], file
			}
		}
	}
	return "", ""
}
