package install

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// plainPrograms belong to no ecosystem. What a shell, make or just runs is followed, and has calls of its own.
const plainPrograms = `. : [ [[ alias awk base64 basename bash break cat cc cd chmod clang cmp comm continue cp createdb curl cut dash date diff
	dirname dropdb du echo egrep eval exit export false file find g++ gcc git gmake grep gunzip gzip head hostname id jq just kill ln local ls
	make mkdir mktemp mv mysql nc nproc pg_isready popd printenv printf psql pushd pwd read readlink realpath redis-cli return rm rmdir sed seq
	set sh sha256sum shift shopt sleep sort source sqlite3 stat tail tar tee test touch tr trap true type ulimit umask uname uniq unset unzip
	wait wc wget which zsh`

// selectedFiles stands in a call for a list of files that depends on the change.
const selectedFiles = "NOMARMY_FILES"

var fileList = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?NOMARMY_(CHANGED|AFFECTED)_\w+\}?`) })

// A Use is a command that needs an ecosystem.
type Use struct {
	shell.Call
	// Name is the program that does the work, behind any launcher, and Args are its arguments.
	Name string
	Args []string
	// Selective is set if it is also given files that depend on the change.
	Selective bool
	// Unknown is set if no ecosystem claims the program, so that each may have to provide it.
	Unknown bool
}

// excluding are the options whose value is what a command leaves alone.
const excluding = "--ignore --ignore-glob --deselect --exclude --testPathIgnorePatterns"

// Paths lists what its arguments would name, if they were paths, from the repository's root.
func (u Use) Paths() (paths []string) {
	for i, word := range u.Words {
		if option, _, _ := strings.Cut(word, "="); naming.Among(option, excluding) || i > 0 && naming.Among(u.Words[i-1], excluding) {
			continue
		}
		word, _, _ = strings.Cut(word[strings.Index(word, "=")+1:], "::")
		if word != "" && word[0] != '-' {
			paths = append(paths, path.Join(u.Dir, strings.TrimSuffix(word, "...")))
		}
	}
	return paths
}

// A Usage is all that some commands run.
type Usage struct {
	// All is set where they cannot be followed, or there are none.
	All bool
	// uses are by the name of their ecosystem.
	uses map[string][]Use
}

// withoutLaunchers hides the scripts that only start a build tool, whose insides say nothing about what is used.
type withoutLaunchers struct {
	fs.FS
	ecosystems map[string]Ecosystem
}

func (t withoutLaunchers) Open(name string) (fs.File, error) {
	for _, e := range t.ecosystems {
		if e.Launcher == path.Base(name) {
			return nil, fs.ErrNotExist
		}
	}
	return t.FS.Open(name)
}

// Follow works out which ecosystems the commands use, and where.
func (r Request) Follow(commands []string, ecosystems map[string]Ecosystem) Usage {
	commands = slices.Clone(commands)
	for i, command := range commands {
		commands[i] = fileList().ReplaceAllString(command, selectedFiles)
	}
	trace := shell.Follow(context.Background(), withoutLaunchers{r.Tree(), ecosystems}, commands, nil)
	usage := Usage{All: trace.Opaque || len(commands) == 0, uses: map[string][]Use{}}
	var owners []string
	for i, call := range trace.Calls {
		use := useOf(call)
		var launchers []string
		if i > 0 && launches(trace.Calls[i-1], call) {
			launchers = owners
		}
		owners = r.owners(use, launchers, trace.Ran, ecosystems)
		use.Unknown = owners == nil && !use.plain()
		for name := range ecosystems {
			if use.Unknown || slices.Contains(owners, name) {
				usage.uses[name] = append(usage.uses[name], use)
			}
		}
	}
	return usage
}

func useOf(call shell.Call) Use {
	program := call.Program()
	if naming.Among(program[0], "sh bash") && len(program) > 1 && !strings.HasPrefix(program[1], "-") && path.Ext(program[1]) == "" {
		program = append([]string{path.Base(program[1])}, program[2:]...) // As in "sh gradlew test".
	}
	args := slices.DeleteFunc(program[1:], func(word string) bool { return word == selectedFiles })
	return Use{Call: call, Name: program[0], Args: args, Selective: call.Has(selectedFiles)}
}

func (u Use) plain() bool {
	return u.Name == "" || naming.Among(u.Name, plainPrograms) || path.Ext(u.Name) == ".sh"
}

// launches reports whether outer only starts inner, as "uv run x" starts x.
func launches(outer, inner shell.Call) bool {
	extra := len(outer.Words) - len(inner.Words)
	return extra > 0 && slices.Equal(outer.Words[extra:], inner.Words)
}

// owners names the ecosystems that provide a command: by its name, else by what started it, else by a dependency of that name.
func (r Request) owners(use Use, launchers []string, ran map[string]bool, ecosystems map[string]Ecosystem) []string {
	where := func(test func(Ecosystem) bool) (names []string) {
		for name, e := range ecosystems {
			if test(e) {
				names = append(names, name)
			}
		}
		return names
	}
	names := where(func(e Ecosystem) bool { return e.Claims(use.Words[0]) || e.Claims(use.Name) })
	if names != nil || use.plain() {
		return names
	}
	if launchers != nil {
		return launchers
	}
	return where(func(e Ecosystem) bool {
		return e.Scripts != "" && ran[path.Join(use.Dir, e.Scripts)] || e.Declares != nil && e.Declares(r, use.Name) != ""
	})
}

// Claims reports whether a program, or a script by its extension, is the ecosystem's.
func (e Ecosystem) Claims(program string) bool {
	name := path.Base(program)
	return name == e.Launcher || naming.Among(strings.TrimRight(name, "0123456789."), e.Programs) || naming.Among(path.Ext(name), e.Programs)
}

// For returns the request that one ecosystem plans for, and whether the commands need it at all. whole asks for all of it.
func (r Request) For(usage Usage, ecosystem string, whole bool) (scoped Request, needed bool) {
	r.Uses, r.Scoped = usage.uses[ecosystem], !usage.All && !whole
	return r, !r.Scoped || len(r.Uses) > 0
}

// Calls lists the uses of any of the space-separated programs.
func (r Request) Calls(programs string) []Use {
	return slices.DeleteFunc(slices.Clone(r.Uses), func(u Use) bool { return !naming.Among(u.Name, programs) })
}

// Innermost returns the deepest of dirs that holds file, or "".
func Innermost(dirs []string, file string) (found string) {
	for _, dir := range dirs {
		if files.Within(dir, file) && (found == "" || files.Within(found, dir)) {
			found = dir
		}
	}
	return found
}

// Reached reports which of the folders the commands run in or name. One that runs above them all may reach any below it.
func (r Request) Reached(dirs []string) map[string]bool {
	reached := map[string]bool{}
	for _, use := range r.Uses {
		own, named := Innermost(dirs, use.Dir), false
		reached[own] = true
		for _, file := range use.Paths() {
			if dir := Innermost(dirs, file); dir != "" {
				reached[dir], named = true, true
			}
		}
		for _, dir := range dirs {
			reached[dir] = reached[dir] || (use.Unknown || own == "" && !named) && files.Within(use.Dir, dir)
		}
	}
	return reached
}

// Chosen keeps the projects that the commands use.
func Chosen[P any](r Request, projects []P, dirOf func(P) string) []P {
	if !r.Scoped {
		return projects
	}
	var dirs []string
	for _, p := range projects {
		dirs = append(dirs, dirOf(p))
	}
	reached := r.Reached(dirs)
	return slices.DeleteFunc(slices.Clone(projects), func(p P) bool { return !reached[dirOf(p)] })
}

// ChosenDirs is [Chosen] for projects that are only their folders.
func (r Request) ChosenDirs(dirs []string) []string {
	return Chosen(r, dirs, func(dir string) string { return dir })
}

// Unclaimed lists the programs that the commands themselves start from PATH, and that are none of the ecosystems'.
func Unclaimed(commands []string, ecosystems map[string]Ecosystem) (programs []string) {
	for _, command := range commands {
		for _, call := range shell.Calls(".", command) {
			name := call.Words[0]
			claimed := slices.ContainsFunc(slices.Collect(maps.Values(ecosystems)), func(e Ecosystem) bool { return e.Claims(name) })
			if !claimed && shell.Quote(name) == name && !strings.Contains(name, "/") && !slices.Contains(programs, name) {
				programs = append(programs, name)
			}
		}
	}
	return programs
}
