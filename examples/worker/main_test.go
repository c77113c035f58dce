package main

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestARenameIsCommittedUnlessItTouchesTheTests(t *testing.T) {
	r := repotest.New(t, repotest.Files{
		".nomarmy.yml":      "verification:\n  quick:\n    commands: [sh tests/sum_test.sh]\n",
		"sum.sh":            "add() { tmp=$(($1 + $2)); echo $tmp; }\n",
		"tests/sum_test.sh": ". ./sum.sh; test $(add 2 3) = 5\n",
	})
	repo, err := nomarmy.Open(t.Context(), r.Dir, nomarmy.Options{StateDir: t.TempDir(), CacheDir: t.TempDir(), ConfigDir: t.TempDir()})
	r.Must(err)
	for worker, want := range map[renamer]string{{"tmp", "total"}: "Committed to agent/", {"add", "plus"}: "BLOCKED"} {
		var out strings.Builder
		r.Must(run(t.Context(), repo, worker, &out))
		if !strings.HasPrefix(out.String(), want) {
			t.Errorf("%v gave:\n%s", worker, out.String())
		}
	}
	if got := r.Git("show", r.Git("branch", "--list", "agent/*")+":sum.sh"); !strings.Contains(got, "echo $total") {
		t.Errorf("the branch holds %q", got)
	}
}
