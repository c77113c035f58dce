package runner

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxFocus keeps a selection well within the limit on a variable's length.
const maxFocus = 200

// A Command is a shell script with its variables.
type Command struct {
	Script string
	Env    map[string]string
	// prelude is kept apart, so that Script stays a plain call.
	prelude string
}

// Whole is the script to run, with all that it needs.
func (c *Command) Whole() string { return c.prelude + c.Script }

// NewCommand adds the variables that make runners name each test to a copy of env. They select nothing.
func NewCommand(script string, env map[string]string) Command {
	c := Command{Script: script, Env: map[string]string{}}
	maps.Copy(c.Env, env)
	for _, r := range all() {
		r.listing(&c)
	}
	return c
}

// Explain readies the command for a variant of the tree. earlier is what it gave on the change.
func (c *Command) Explain(earlier Run) {
	for _, id := range earlier.Runners {
		id.runner().explaining(c)
	}
}

// Narrow asks the command's runners for the focus only.
func (c *Command) Narrow(f Focus, earlier Run) {
	for _, id := range earlier.Runners {
		own := Focus{FailFast: f.FailFast, Tests: slices.DeleteFunc(slices.Clone(f.Tests), func(t Test) bool { return t.Runner != id })}
		id.runner().narrow(c, own, earlier)
	}
}

// extend adds options to a variable.
func (c *Command) extend(name, options string) {
	c.Env[name] = strings.TrimSpace(c.Env[name] + " " + options)
}

// last returns the command that a plain script ends with, and whether it is the only one. It is "" for any other script.
func (c *Command) last() (command string, alone bool) {
	commands := chain(c.Script)
	if commands == nil || !strings.HasSuffix(strings.TrimSpace(c.Script), strings.TrimSpace(commands[len(commands)-1])) {
		return "", false
	}
	return strings.TrimSpace(commands[len(commands)-1]), len(commands) == 1
}

func (c *Command) append(arguments ...string) {
	c.Script = strings.Join(slices.Insert(arguments, 0, strings.TrimSpace(c.Script)), " ")
}

// A Focus asks the runners for a few tests only. It is a hint: a command may
// override it, so the caller goes by the tests that the results name.
type Focus struct {
	// Tests are the wanted ones. One with no name stands for all of its unit.
	Tests []Test
	// FailFast stops a runner at its first failure.
	FailFast bool
}

var (
	plainName  = pattern(`^\w+$`)
	plainTitle = pattern(`^[\w.+ ]+$`)
	notWord    = pattern(`[^\w ]+`)
	plainPath  = pattern(`^\w[\w./-]*$`)
)

// pick gives the distinct names of the tests, or none if any cannot be spelt safely.
func (f Focus) pick(safe *regexp.Regexp, name func(Test) string) (names []string) {
	for _, t := range f.Tests {
		names = append(names, name(t))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) > maxFocus || slices.ContainsFunc(names, func(n string) bool { return !safe.MatchString(n) }) {
		return nil
	}
	return names
}

// within leaves out the tests of the profile's other commands.
func (f Focus) within(earlier Run) Focus {
	f.Tests = slices.DeleteFunc(slices.Clone(f.Tests), func(t Test) bool { return !earlier.mentions(t) })
	return f
}

func unit(t Test) string { return t.Unit }

// Runners print " > " between a suite and its test, but may match against the two with one space between.
func titlePattern(t Test) string {
	return notWord().ReplaceAllString(strings.ReplaceAll(t.Name, " > ", ">"), ".+")
}

// MayHold reports whether t may be among the tests of the run.
func (r Run) MayHold(t Test) bool { return r.mentions(t) || r.countsOnly(t.Runner) }

func (r Run) mentions(t Test) bool {
	if slices.Contains(r.Files, t.Unit) {
		return true
	}
	return slices.ContainsFunc(r.Tests, func(other Test) bool { return other.Unit == t.Unit && (t.Name == "" || other.Name == t.Name) })
}
