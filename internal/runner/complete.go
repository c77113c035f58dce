package runner

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// StartedBy names the runner that a call starts.
func StartedBy(call shell.Call) (ID, bool) {
	i := slices.IndexFunc(all(), func(r *Runner) bool { return r.starts(call.Program()) })
	if i < 0 {
		return "", false
	}
	return all()[i].ID, true
}

// BailWords are the settings by which a project has its runner stop at a failure.
func BailWords() []string {
	return []string{"bail", "failfast", "fail_fast", "failFast", "maxfail", "exitfirst", "stopOnFailure", "stopOnDefect", "skipAfterFailureCount"}
}

var (
	bailOption = pattern(`^(-[a-z]*x[a-z]*|-b|-f|-(test\.)?failfast|--(bail|maxfail|exitfirst|fail-?fast|stop-on-\w+|sw|stepwise))(=.*)?$`)
	bailNotice = pattern(`stopping after \d+ failures?|(?m)^Test Suites: .* \d+ of \d+ total|Reactor Summary[^\x00]*\bSKIPPED\b`)
)

// Finished reports whether a command that failed still ran all of its tests, and had nothing else left to
// do. calls are all that it runs, in order, and output is what it printed.
func (r Run) Finished(calls []shell.Call, output []byte) bool {
	if !r.Known() || r.Broken || r.Early || bailNotice().Match(output) {
		return false
	}
	calls = slices.DeleteFunc(slices.Clone(calls), func(c shell.Call) bool { return naming.Among(c.Words[0], "cd export set source . echo") })
	first := slices.IndexFunc(calls, func(c shell.Call) bool {
		_, starts := StartedBy(c)
		return starts
	})
	// A runner that is started by a script of the project's own is known only by its output.
	if first < 0 && len(calls) != 1 || first >= 0 && first != len(calls)-1 {
		return false
	}
	last := calls[len(calls)-1]
	if slices.ContainsFunc(last.Program()[1:], bailOption().MatchString) || strings.Contains(last.Text, "failfast") {
		return false
	}
	return !slices.ContainsFunc(r.Failures(), func(t Test) bool { return t.hidesOthers(last, output) })
}

func (t Test) hidesOthers(call shell.Call, output []byte) bool {
	switch t.Runner.runner().stops {
	case crashStopsUnit:
		return t.Status != Asserted
	case stopsLaterUnits:
		// Maven says which modules it skipped. The others say nothing of what they left out.
		return !call.Has("--no-fail-fast --continue -fae --fail-at-end") && !strings.Contains(string(output), "[INFO] BUILD FAILURE")
	case stopsNothing:
	}
	return false
}

// MayBeIn reports whether the test may be declared in a file of the tree.
func (t Test) MayBeIn(file string) bool {
	switch t.Runner.runner().unit {
	case countedFile, namedFile:
		return strings.HasSuffix("/"+file, "/"+strings.TrimLeft(t.Unit, "./"))
	case packageUnit:
		return path.Dir(file) == "." || strings.HasSuffix("/"+t.Unit, "/"+path.Base(path.Dir(file)))
	case classUnit:
		return slices.Contains(strings.FieldsFunc(t.Unit, isUnitSeparator), strings.TrimSuffix(path.Base(file), path.Ext(file)))
	case noUnit:
	}
	return true
}

func isUnitSeparator(r rune) bool { return strings.ContainsRune(`.$\/:+`, r) }

// Units gives a test without a name for each file, package or class that the run reported.
func (r Run) Units() (units []Test) {
	seen := map[string]bool{}
	for _, t := range r.Tests {
		if !seen[t.Unit] {
			seen[t.Unit], units = true, append(units, Test{Runner: t.Runner, Unit: t.Unit})
		}
	}
	for _, file := range r.Files {
		if !seen[file] {
			seen[file], units = true, append(units, r.InFile(file, "")...)
		}
	}
	return units
}

var offlineError = pattern(`ENOTFOUND|EAI_AGAIN|ENETUNREACH|Temporary failure in name resolution|Name or service not known|` +
	`[Nn]etwork is unreachable|` +
	`UnknownHostException|dial (tcp|udp)[^\n]*lookup |lookup \S+ on \S+:53|Could not resolve host|NameResolutionError|failed to lookup address`)

// WantedNetwork reports whether output shows an attempt to reach another machine.
func WantedNetwork(output string) bool { return offlineError().MatchString(output) }
