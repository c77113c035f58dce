package results

import (
	"regexp"
	"slices"
	"strings"
)

// These keep a selection well within the limit on a variable's length.
const (
	maxFocus        = 200
	maxIgnoredBytes = 64 << 10
)

// A Focus asks the runners for a few tests only. It is a hint: a command may
// override it, so the caller goes by the tests that the results name.
type Focus struct {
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

// pick gives the distinct names of one runner's tests, or none if any cannot be spelt safely.
func (f Focus) pick(safe *regexp.Regexp, name func(Test) string, runners ...Runner) (names []string) {
	for _, t := range f.Tests {
		if slices.Contains(runners, t.Runner) {
			names = append(names, name(t))
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > maxFocus || slices.ContainsFunc(names, func(n string) bool { return !safe.MatchString(n) }) {
		return nil
	}
	return names
}

// Env returns the variables that narrow go test and pytest, added to what env gives
// them. earlier is what the command gave when it ran in full.
func (f Focus) Env(env map[string]string, earlier Run) map[string]string {
	var goFlags, pytestFlags string
	if names := f.pick(plainName(), func(t Test) string { return t.Root().Name }, Go); names != nil {
		goFlags = "-test.run=^(" + strings.Join(names, "|") + ")$"
	}
	if names := f.pick(plainName(), Test.Function, Pytest); names != nil {
		pytestFlags = "-k '" + strings.Join(names, " or ") + "'"
	}
	pytestFlags += f.ignored(earlier)
	if f.FailFast {
		goFlags, pytestFlags = goFlags+" -test.failfast", pytestFlags+" -x"
	}
	return extend(env, goFlags, pytestFlags)
}

// ignored keeps pytest from importing the files that hold none of the tests.
func (f Focus) ignored(earlier Run) string {
	wanted := f.pick(plainPath(), unit, Pytest)
	var flags strings.Builder
	seen := map[string]bool{}
	for _, t := range earlier.Tests {
		if t.Runner == Pytest && wanted != nil && !seen[t.Unit] && flags.Len() < maxIgnoredBytes {
			if seen[t.Unit] = true; !slices.Contains(wanted, t.Unit) && plainPath().MatchString(t.Unit) {
				flags.WriteString(" --ignore=" + t.Unit)
			}
		}
	}
	return flags.String()
}

func unit(t Test) string { return t.Unit }

// Script narrows a plain call of jest, vitest or mocha, which read no such variable,
// and spares go test the linking of other packages' tests.
func (f Focus) Script(script string, earlier Run) string {
	arguments, commands := f.arguments(script, earlier), chain(script)
	if commands == nil {
		return script
	}
	last := strings.TrimSpace(commands[len(commands)-1])
	switch {
	case len(commands) == 1 && strings.HasPrefix(last, "go test ") && strings.HasSuffix(last, " ./...") && !strings.HasSuffix(last, "pkg ./..."):
		held := Focus{Tests: slices.DeleteFunc(slices.Clone(f.Tests), func(t Test) bool { return !earlier.MayHold(t) })}
		if packages := held.pick(plainPath(), unit, Go); packages != nil {
			return strings.TrimSuffix(last, "./...") + strings.Join(packages, " ")
		}
		return script
	case len(arguments) == 0:
		return script
	case len(commands) == 1 && hasPrefix(last+" ", "npx vitest ", "npx jest ", "npx mocha "):
		// npx takes about as long to start as a few tests take to run.
		script = `PATH="$PWD/node_modules/.bin:$PATH"; $(command -v ` + program(last)[0] + " >/dev/null || echo npx)" + strings.TrimPrefix(last, "npx")
	case strings.HasPrefix(last, "npm ") && !strings.Contains(last, " -- "):
		arguments = slices.Insert(arguments, 0, "--")
	case !slices.Contains(earlier.Runners, Runner(program(last)[0])) && !hasPrefix(last, "npm ", "pnpm ", "yarn "):
		return script
	}
	return strings.TrimSpace(script) + " " + strings.Join(arguments, " ")
}

func (f Focus) arguments(script string, earlier Run) []string {
	if slices.Equal(earlier.Runners, []Runner{Mocha}) {
		// A failed test may leave a server open, and mocha would wait for it.
		arguments := []string{"--exit"}
		if titles := f.pick(plainTitle(), titlePattern, Mocha); titles != nil {
			arguments = append(arguments, "--grep", "'("+strings.Join(titles, "|")+")$'")
		}
		if f.FailFast {
			arguments = append(arguments, "--bail")
		}
		return arguments
	}
	arguments := slices.DeleteFunc(f.pick(plainPath(), unit, Jest, Vitest), func(file string) bool { return !slices.Contains(earlier.Files, file) })
	if titles := f.pick(plainTitle(), titlePattern, Jest, Vitest); len(arguments) > 0 && titles != nil && !contains(script, " -t", "testNamePattern") {
		arguments = append(arguments, "-t", "'("+strings.Join(titles, "|")+")'")
	}
	if f.FailFast && len(earlier.Files) > 0 && !strings.Contains(script, "--bail") {
		arguments = append(arguments, "--bail=1")
	}
	return arguments
}

func titlePattern(t Test) string { return notWord().ReplaceAllString(t.Name, ".+") }

// Narrows reports whether tests of this runner can be asked for by name or by file.
func (r Runner) Narrows() bool { return slices.Contains([]Runner{Go, Pytest, Jest, Vitest, Mocha}, r) }

// MayHold reports whether t may be among the tests of the run.
func (r Run) MayHold(t Test) bool {
	return slices.Contains(r.Files, t.Unit) || slices.ContainsFunc(r.Tests, func(other Test) bool { return other.ID() == t.ID() })
}
