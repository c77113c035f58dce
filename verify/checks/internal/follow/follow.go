// Package follow works out what shell commands would run in a tree, without
// running anything: the scripts, targets and package scripts that they reach.
//
// Paths are absolute here, with the tree's root as "/".
package follow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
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

	// sources are other files that decide the body, such as one that sets a variable.
	sources []string
	// member is the manifest of the workspace member that the step is reached
	// through, if the command asks for whichever members there are.
	member string
}

// A Difference is a step that differs between two trees. One side may be nil.
type Difference struct {
	Old, New *Step
}

// Files lists the files that may have caused the difference, the likeliest first.
func (d Difference) Files() []string {
	var files []string
	for _, step := range []*Step{d.New, d.Old} {
		if step != nil {
			files = append(append(files, step.Path), step.sources...)
		}
	}
	return files
}

// Compare follows the commands through both trees and returns the steps that differ.
func Compare(ctx context.Context, before, after fs.FS, commands []string) ([]Difference, error) {
	versions := map[[2]string]*verify.Version{}
	was, is := trace(ctx, before, commands, versions), trace(ctx, after, commands, versions)
	var differences []Difference
	all := maps.Clone(was.steps)
	maps.Copy(all, is.steps)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old, now := was.steps[name], is.steps[name]
		switch {
		case old != nil && now != nil && old.Body == now.Body:
		case old == nil && now.member != "" && !was.ran[now.member]: // a member gains checks of its own
		case now == nil && old.member != "" && !is.isFile(old.member): // a member is removed whole
		default:
			differences = append(differences, Difference{old, now})
		}
	}
	return differences, errors.Join(was.err, is.err, ctx.Err())
}

// Limits on following, past which the answer is an error.
const (
	maxDepth = 64
	maxWork  = 200_000
)

type tracer struct {
	ctx      context.Context
	tree     fs.FS
	versions map[[2]string]*verify.Version
	steps    map[string]*Step
	visited  map[string]bool
	// ran holds the manifests of which some script runs.
	ran             map[string]bool
	command, member string
	depth, work     int
	err             error
}

func trace(ctx context.Context, tree fs.FS, commands []string, versions map[[2]string]*verify.Version) *tracer {
	t := &tracer{ctx: ctx, tree: tree, versions: versions, steps: map[string]*Step{}, visited: map[string]bool{}, ran: map[string]bool{}}
	for _, t.command = range commands {
		t.newShell("/").run(t.command)
	}
	return t
}

// spend counts one unit of work, and reports whether following may go on.
func (t *tracer) spend() bool {
	if t.work++; t.err == nil && (t.work > maxWork || t.depth > maxDepth) {
		t.err = fmt.Errorf("`%s` reaches too many scripts to follow", t.command)
	}
	return t.err == nil && t.ctx.Err() == nil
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
	step := t.steps[name]
	if step == nil {
		step = &Step{Name: name, Command: t.command, Path: relative(file), Line: line, member: t.member}
		t.steps[name] = step
	}
	if body = "\x00" + body + "\x00"; !strings.Contains(step.Body, body) {
		step.Body += body
	}
	for _, source := range sources {
		step.sources = append(step.sources, relative(source))
	}
}

func relative(file string) string {
	if file = strings.TrimPrefix(path.Clean(file), "/"); file == "" {
		return "."
	}
	return file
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

// version reads a file. Both trees share it if it is the same, so it is parsed once.
func (t *tracer) version(file string) *verify.Version {
	data, err := fs.ReadFile(t.tree, relative(file))
	key := [2]string{file, string(data)}
	if t.versions[key] == nil {
		t.versions[key] = verify.NewVersion(relative(file), 0o644, data)
	}
	if err = errors.Join(err, t.versions[key].Unread); err != nil && t.err == nil {
		t.err = fmt.Errorf("reading %s: %w", relative(file), err)
	}
	return t.versions[key]
}

func (t *tracer) text(file string) string {
	return strings.ReplaceAll(string(t.version(file).Text), "\r\n", "\n")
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
