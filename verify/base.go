package verify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/secrets"
)

// A baseRun is the profile's run on the base.
type baseRun struct {
	Status Outcome
	// Stop is the index of the command that failed.
	Stop    int
	Results runner.Run
}

// baseRunLifetime bounds both the folder's size and the age of what is believed.
const baseRunLifetime = 7 * 24 * time.Hour

// base gives the results of the base's tests: remembered, or from a run of as few as it takes.
func (r *prover) base(ctx context.Context) baseRun {
	base := r.findBase(ctx)
	base.Results = withoutExcused(base.Results, r.excused())
	return base
}

func (r *prover) findBase(ctx context.Context) baseRun {
	switch {
	case len(r.change.Files) == 0:
		return baseRun{r.first.status, r.first.stop(), r.first.results}
	case !r.first.results.Known() && r.first.status == Pass && !r.first.opaque:
		return baseRun{Status: NotRun} // nothing in the profile runs tests
	case r.first.status != Pass:
		return r.wholeBase(ctx)
	}
	if base := recall(r.baseFile(ctx)); base.Status == Pass {
		return base
	}
	if base, ok := r.partialBase(ctx); ok {
		return base
	}
	return r.wholeBase(ctx)
}

// wholeBase remembers a run that passed. A failure may be a flake, so it is never remembered.
func (r *prover) wholeBase(ctx context.Context) baseRun {
	// After a failure the linters are run too, since one of them may be what failed.
	t := trial{label: "base", testsOnly: r.first.status == Pass, earlier: r.first.each, goesOn: hasFailures}
	run, ok := r.earlyResult(t)
	if !ok {
		defer r.begin(runningBase)()
		run = r.try(ctx, t)
	}
	base := baseOf(run)
	if file := r.baseFile(ctx); file != "" && base.Status == Pass && r.first.status == Pass && r.excused() == nil {
		remember(file, base)
	}
	return base
}

func hasFailures(results runner.Run) bool { return len(results.Failures()) > 0 }

// baseOf sums up a run that went on past failed tests.
func baseOf(run profileRun) baseRun {
	for i := range run.commands {
		if hasFailures(run.each[i]) && run.commands[i].ExitCode != 0 && run.status != NotRun {
			return baseRun{Fail, i, run.results}
		}
	}
	return baseRun{run.status, run.stop(), run.results}
}

// baseFile names the file for all that the base's run depends on, or gives "".
func (r *prover) baseFile(ctx context.Context) string {
	if r.CacheDir == "" {
		return ""
	}
	env, scripts := maps.Clone(r.env), slices.Concat(r.Setup, r.Profile.Commands)
	name := func() string {
		key := fmt.Sprintf("1 %q %q %q %q %v", r.Layout.Base.ID(), r.Environment.Build().Key, scripts, env, r.Profile.Environment)
		return filepath.Join(r.CacheDir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(key))))
	}
	scoped := name()
	delete(env, changedTestsVar)
	delete(env, changedProductionVar)
	// A run is shared by all changes only where nothing reads those variables, so its file spares the search.
	shared := name()
	if _, err := os.Stat(shared); err == nil {
		return shared
	}
	if !strings.Contains(strings.Join(scripts, " "), "NOMARMY_CHANGED_") {
		if users, err := r.change.Old.Search(ctx, nil, changedTestsVar, changedProductionVar); err == nil && len(users) == 0 {
			return shared
		}
	}
	return scoped
}

func recall(file string) (base baseRun) {
	stored, err := os.ReadFile(file)
	data, _, _ := bytes.Cut(stored, []byte("\n"))
	if err != nil || !bytes.Equal(stored, sealed(data)) || json.Unmarshal(data, &base) != nil {
		return baseRun{}
	}
	return base
}

// sealed adds a checksum, since a damaged list of tests would hide those that vanish.
func sealed(data []byte) []byte { return fmt.Appendf(nil, "%s\n\"%x\"\n", data, sha256.Sum256(data)) }

// remember ignores errors: without the file, the next change runs the base again.
func remember(file string, base baseRun) {
	data, err := json.Marshal(base)
	dir := filepath.Dir(file)
	if err != nil || secrets.Redact(string(data)) != string(data) || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	_ = atomicfile.Write(file, sealed(data), 0o600)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && len(entry.Name()) == len(filepath.Base(file)) && time.Since(info.ModTime()) > baseRunLifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// blame says of a failed profile whether the base fails in the same way.
func (r *prover) blame(ctx context.Context) string {
	if failed := r.first.failed(); failed.TimedOut || len(r.change.Files) == 0 {
		return ""
	}
	failures := r.first.results.Failures()
	base := r.failuresOnBase(ctx, failures)
	onBase := map[string]bool{}
	for _, t := range base.Results.Failures() {
		onBase[t.ID()] = true
	}
	fresh := slices.DeleteFunc(slices.Clone(failures), func(t runner.Test) bool { return onBase[t.ID()] })
	switch {
	case base.Status == NotRun:
		return ""
	case base.Status == Pass && len(fresh) > 0:
		return "; the change fails " + listing(nameTests(fresh)) + ", which the base passes or lacks"
	case base.Status == Pass:
		return "; the base passes"
	case len(failures) > 0 && len(fresh) == 0:
		return "; the base fails the same tests: " + listing(nameTests(failures))
	case len(fresh) > 0:
		return "; the base fails too, but not " + listing(nameTests(fresh))
	case base.Stop == r.first.stop():
		return "; the base fails the same command"
	}
	return "; the base fails too, at another command"
}

// failuresOnBase runs no more of the base than the tests that failed on the change.
func (r *prover) failuresOnBase(ctx context.Context, failures []runner.Test) baseRun {
	if len(failures) == 0 {
		return r.base(ctx)
	}
	stop := r.first.stop()
	if r.baseFailures == nil || !r.baseFailures.each[stop].Known() {
		r.baseFailures = new(r.try(ctx, trial{label: "base", last: &stop, focus: &runner.Focus{Tests: failures}}))
	}
	base := baseOf(*r.baseFailures)
	// A runner that is asked only for tests that the base lacks finds none, and fails for that.
	if results := r.baseFailures.each[stop]; base.Stop == stop && results.Known() && !results.Broken && !hasFailures(results) {
		base.Status = Pass
	}
	return base
}
