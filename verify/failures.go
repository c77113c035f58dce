package verify

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A Failure is one test that failed on the change.
type Failure struct {
	// Test is its name, as known_failures takes it.
	Test string `json:"test"`
	// Path and Line are where it failed, if the runner says so.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Message is the assertion or the error, with its root cause.
	Message string `json:"message,omitempty"`
	// Crashed is true for an error or a time limit, and false for an assertion.
	Crashed bool `json:"crashed,omitempty"`
	// Excuse is [KindBaseFailing] or [KindTestFlaky] where the base has the failure too.
	Excuse Kind `json:"excuse,omitempty"`
	// Known is the reason that the contract's known_failures give for it.
	Known string `json:"known,omitempty"`
}

// maxFailures is how many new failures a report lists.
const maxFailures = 100

const offlineNote = "a test tried to reach another machine, and runs are offline: give it a fake or a service, " +
	"or allow the host in verification_network"

// listFailures quotes the tests that stopped the run on the change.
func (r *prover) listFailures(v *Verification) {
	failures, stop := r.first.results.Failures(), r.first.failed()
	offline := runner.WantedNetwork(stop.Output)
	for _, t := range failures[:min(len(failures), maxFailures)] {
		// A test that fails only because its subtest did has nothing of its own to say.
		if t.Failure != "" || !slices.ContainsFunc(failures, func(other runner.Test) bool { return other.ID() != t.ID() && other.Root().ID() == t.ID() }) {
			v.Failures, offline = append(v.Failures, r.describe(t)), offline || runner.WantedNetwork(t.Failure)
		}
	}
	if offline && r.Surroundings.Access == nil {
		v.Notes = append(v.Notes, offlineNote)
	}
}

func (r *prover) describe(t runner.Test) Failure {
	failure := Failure{Test: t.Label(), Message: strings.ToValidUTF8(t.Failure, "\uFFFD"), Crashed: t.Status != runner.Asserted}
	if site, ok := t.Place(); ok {
		if failure.Path = r.locate(t, site.Path); failure.Path != "" {
			failure.Line = site.Line
		}
	}
	return failure
}

// locate finds the file that a runner names, which may lack its leading folders.
func (r *prover) locate(t runner.Test, name string) string {
	name = path.Clean(strings.TrimPrefix(name, sandbox.WorkDir+"/"))
	if _, err := fs.Stat(r.change.New, name); err == nil {
		return name
	}
	var best string
	for _, file := range r.testFiles() {
		if strings.HasSuffix(file, "/"+name) && t.MayBeIn(file) {
			best = cmp.Or(best, file)
		}
	}
	return best
}
