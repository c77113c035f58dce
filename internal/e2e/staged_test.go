package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestStagedIsTheTreeThatGitWouldCommit(t *testing.T) {
	r := repotest.New(t, repotest.Files{"folder/a": "1", "file": "1", "gone": "1", "run": "1", "same": "1"})
	r.Git("rm", "-rq", "folder", "file", "gone")
	r.Write(repotest.Files{"folder": "2", "file/a": "2", "-odd name\n": "2"})
	r.Must(os.Symlink("same", r.Path("link")))
	r.Git("add", "--all")
	r.Git("update-index", "--chmod=+x", "run")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",module")
	r.Write(repotest.Files{"same": "not staged", "intended": "not staged"})
	r.Git("add", "--intent-to-add", "intended")
	r.Git("update-index", "--split-index")
	repo, err := nomarmy.Open(t.Context(), r.Dir, nomarmy.Options{})
	r.Must(err)

	state := func() string {
		index, err := os.ReadFile(r.Path(".git/index"))
		r.Must(err)
		return string(index) + r.Git("count-objects")
	}
	before := state()
	report, err := repo.Check(t.Context(), nomarmy.Target{Staged: true})
	r.Must(err)
	if state() != before {
		t.Error("the repository was written to")
	}
	if want := r.Git("write-tree"); report.Tree != want {
		t.Errorf("judged %s, and git would commit %s", report.Tree, want)
	}
	if _, err := repo.Check(t.Context(), nomarmy.Target{Staged: true, Index: r.Path("no-index")}); err == nil {
		t.Error("a missing index was taken for an empty one")
	}
}
