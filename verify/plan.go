package verify

import (
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A Plan is all that [Run] needs beside the change.
type Plan struct {
	// ProfileName and Profile say what to run.
	ProfileName string
	Profile     config.Profile
	// Refactor declares that behaviour is unchanged. The tests then have to be
	// unchanged too, and stand in for the revert check.
	Refactor bool
	// NoRegression leaves out the proof.
	NoRegression bool
	// MustPass lists the files whose tests are never excused as failing on the base, flaky or known.
	MustPass []string
	// Frozen tests have to run and pass. List their files in MustPass too.
	Frozen []TestName
	// TestsFirst is for a change of tests alone, which have to fail until their code is written, while the older ones pass.
	TestsFirst bool
	// Criteria, if set, are run in the profile's place, and give [Evidence.Criteria].
	Criteria []*config.Acceptance

	Environment sandbox.Environment
	Layout      Layout
	// Spec is the pattern of each run's sandbox. Run fills in the tree.
	Spec sandbox.Spec
	// Setup runs before the profile, in each sandbox.
	Setup []string
	// Artifacts are the globs of the files to keep from the run on the change.
	// They go to artifacts/ in ArtifactDir.
	Artifacts   []string
	ArtifactDir string
	// CacheDir, if set, is where the base's test results are remembered.
	CacheDir string
	// Parallel caps the sandboxes that run at once. The default is half the
	// cores, from 2 to 6. Runs that share ports or an outside service need 1.
	Parallel int
	// Capacity, if set, caps the sandboxes of all the plans that share it.
	Capacity *sandbox.Capacity
	// Surroundings are what the commands can talk to. The zero value leaves them offline and alone.
	Surroundings Surroundings
	// Obstacle, if set, says why nothing can run. Run then only reports that, and needs no Environment.
	Obstacle error
	// Progress, if set, is told of each step as it starts. Calls may overlap.
	Progress func(step string)

	runContext *runContext
}

// A Layout holds what the runs need to lay a change out.
type Layout struct {
	Base sandbox.Snapshot
	// Unread holds the content of each changed file whose new version was not
	// read for the checks. A submodule's is all its files.
	Unread map[*File][]sandbox.File
}

// Diff returns what turns the base into the base with these changed files.
func (l Layout) Diff(files []*File) sandbox.Diff {
	var diff sandbox.Diff
	for _, f := range files {
		if f.Old != nil && (f.Status != Modified || f.Old.Mode.Type() != f.New.Mode.Type() || f.Old.Mode.IsDir()) {
			diff.Remove = append(diff.Remove, f.Old.Path)
		}
		switch {
		case f.New == nil:
		case f.New.Unread != nil:
			diff.Write = append(diff.Write, l.Unread[f]...)
		default:
			diff.Write = append(diff.Write, sandbox.File{Path: f.Path, Mode: f.New.Mode, Data: f.New.Data})
		}
	}
	return diff
}
