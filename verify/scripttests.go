package verify

import (
	"context"
	"io/fs"
	"slices"

	"github.com/nomarmy/nomarmy/sandbox"
)

// passedCleanly is false where a failure was excused.
func (r profileRun) passedCleanly() bool {
	return r.status == Pass && !slices.ContainsFunc(r.commands, func(c CommandResult) bool { return c.ExitCode != 0 })
}

// confirmScripts clears a script that fails alone only for want of what the profile gives it. The profile's
// pass stands for a script once the profile is seen to fail with one that fails in its place.
func (r *prover) confirmScripts(ctx context.Context, proofs []*criterionProof) {
	heeded := map[string]bool{}
	for _, p := range proofs {
		if !p.isScript() || p.outcome != Fail || !r.first.passedCleanly() {
			continue
		}
		file := p.test.source.Path
		if _, tried := heeded[file]; !tried {
			heeded[file] = r.heeds(ctx, file)
		}
		if heeded[file] {
			p.outcome = Pass
		}
	}
}

func (r *prover) heeds(ctx context.Context, script string) bool {
	failing := sandbox.File{Path: script, Mode: 0o644, Data: []byte("#!/bin/sh\nexit 1\n")}
	if info, err := fs.Stat(r.change.New, script); err == nil && info.Mode()&0o111 != 0 {
		failing.Mode = 0o755
	}
	diff := r.whole
	diff.Write = append(slices.DeleteFunc(slices.Clone(diff.Write), func(f sandbox.File) bool { return f.Path == script }), failing)
	run := r.try(ctx, trial{diff: diff, testsOnly: true})
	return run.status == Fail && !run.failed().Setup && !run.failed().TimedOut
}
