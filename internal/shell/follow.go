package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
)

// A Step is one script, target or setting that a command reaches.
type Step struct {
	// Name describes the step to a reader, and is the same in both trees.
	Name string
	// Command is the first of the commands that reaches it.
	Command string
	Path    string
	Line    int
	// Body is equal for two steps that do the same.
	Body string

	// Member is the manifest of the workspace member that the step is reached
	// through, if the command asks for whichever members there are.
	Member string

	// sources are other files that decide the body, such as one that sets a variable.
	sources []string
}

// Files lists the files that decide the step's body, the likeliest cause of a change first.
func (s *Step) Files() []string { return append([]string{s.Path}, s.sources...) }

// A Trace is all that some commands reach in a tree.
type Trace struct {
	// Calls are the simple commands at every depth, in order, without wrappers such as env and npx.
	// Their variables have their likely values. A script that is reached twice is listed once.
	Calls []Call
	// Steps are by name.
	Steps map[string]*Step
	// Programs are the tree's files in other languages than the shell's that are run.
	Programs []string
	// Opaque is set where a command could not be followed, so that anything else may run too.
	Opaque bool
	// Ran holds the manifests of which some script runs.
	Ran map[string]bool
	Err error
}

// A Program is what a script in another language does, as far as a shell cares.
type Program struct {
	// Body is equal for two scripts that do the same.
	Body string
	// Imports are the tree's files that it loads, and Commands the command lines that it spells out and runs.
	Imports, Commands []string
}

// A ProgramReader reads the script file, which runs in dir. interpreter is the one that its first line names, if any.
type ProgramReader func(file, dir, interpreter, text string) Program

// Follow works out what the commands would run from the root of tree. With no reader, it does not look into programs.
func Follow(ctx context.Context, tree fs.FS, commands []string, read ProgramReader) Trace {
	t := &tracer{ctx: ctx, tree: tree, readProgram: read, texts: map[string]string{}, visited: map[string]bool{}}
	t.Steps, t.Ran = map[string]*Step{}, map[string]bool{}
	for _, t.command = range commands {
		t.newShell("/").run(t.command)
	}
	t.Err = errors.Join(t.Err, ctx.Err())
	t.Opaque = t.Opaque || t.Err != nil
	return t.Trace
}

// Limits on following, past which the answer is an error.
const (
	maxDepth       = 64
	maxWork        = 200_000
	maxScriptBytes = 32 << 20
)

// A tracer's paths are absolute, with the tree's root as "/".
type tracer struct {
	Trace
	ctx             context.Context
	tree            fs.FS
	readProgram     ProgramReader
	texts           map[string]string
	visited         map[string]bool
	command, member string
	depth, work     int
}

// spend counts one unit of work, and reports whether following may go on.
func (t *tracer) spend() bool {
	t.work++
	if t.Err == nil && (t.work > maxWork || t.depth > maxDepth) {
		t.Err = fmt.Errorf("`%s` reaches too many scripts to follow", t.command)
	}
	return t.Err == nil && t.ctx.Err() == nil
}

// once runs visit unless the same key was visited before, which also ends cycles.
func (t *tracer) once(visit func(), key ...string) {
	id := strings.Join(key, "\x00")
	if t.visited[id] || !t.spend() {
		return
	}
	t.visited[id] = true
	t.depth++
	visit()
	t.depth--
}

// record notes a step. One that is reached in several ways has all their bodies.
func (t *tracer) record(name, file string, line int, body string, sources ...string) {
	step := t.Steps[name]
	if step == nil {
		step = &Step{Name: name, Command: t.command, Path: relative(file), Line: line}
		if t.member != "" {
			step.Member = relative(t.member)
		}
		t.Steps[name] = step
	}
	body = "\x00" + body + "\x00"
	if !strings.Contains(step.Body, body) {
		step.Body += body
	}
	for _, source := range sources {
		step.sources = append(step.sources, relative(source))
	}
}

func relative(file string) string {
	return cmp.Or(strings.TrimPrefix(path.Clean(file), "/"), ".")
}

// within names a folder in a step's name, unless it is the root.
func within(dir string) string {
	if dir == "/" {
		return ""
	}
	return " in " + relative(dir)
}

func resolve(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

func (t *tracer) exists(file string) bool {
	_, err := fs.Stat(t.tree, relative(file))
	return err == nil
}

func (t *tracer) isFile(file string) bool {
	info, err := fs.Stat(t.tree, relative(file))
	return err == nil && !info.IsDir()
}

// firstFile returns the first of the names that is a file in dir, or "".
func (t *tracer) firstFile(dir string, names ...string) string {
	for _, name := range names {
		if file := resolve(dir, name); t.isFile(file) {
			return file
		}
	}
	return ""
}

// nearest is like firstFile, but also looks in the folders above.
func (t *tracer) nearest(dir string, names ...string) string {
	for ; ; dir = path.Dir(dir) {
		if file := t.firstFile(dir, names...); file != "" || dir == "/" {
			return file
		}
	}
}

// text reads a file as UTF-8 with plain line endings.
func (t *tracer) text(file string) string {
	if text, known := t.texts[file]; known {
		return text
	}
	data, err := fs.ReadFile(t.tree, relative(file))
	if len(data) > maxScriptBytes {
		data, err = nil, fmt.Errorf("it is larger than %d MiB", maxScriptBytes>>20)
	}
	if err != nil && t.Err == nil {
		t.Err = fmt.Errorf("reading %s: %w", relative(file), err)
	}
	t.texts[file] = project.Text(data)
	return t.texts[file]
}

// glob lists the files that a pattern names.
func (t *tracer) glob(dir, pattern string) []string {
	names, _ := fs.Glob(t.tree, relative(resolve(dir, pattern))) // a bad pattern names nothing
	for i, name := range names {
		names[i] = "/" + name
	}
	return slices.DeleteFunc(names, func(name string) bool { return !t.isFile(name) })
}

// options splits a command's arguments into its options and its other words.
// valued lists the options that take a value. Words after "--" are left out.
func options(args []string, valued string) (values map[string][]string, words []string) {
	values = map[string][]string{}
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			words = append(words, args[i])
			continue
		case !joined && naming.Among(name, valued) && i+1 < len(args):
			i++
			value = args[i]
		case len(name) > 2 && naming.Among(name[:2], valued):
			name, value = name[:2], name[2:]
		}
		values[name] = append(values[name], value)
	}
	return values, words
}

// given lists the values of any of the named options.
func given(values map[string][]string, names string) []string {
	var all []string
	for name := range strings.FieldsSeq(names) {
		all = append(all, values[name]...)
	}
	return all
}
