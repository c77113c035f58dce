package frozen_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestSubmodulesAreLaidOut(t *testing.T) {
	t.Parallel()
	library := repotest.New(t, files{"lib": "1", "dropped": "1"})
	r := repotest.New(t, files{"app": "1"})
	r.Git("submodule", "--quiet", "add", library.Dir, "vendor/lib")
	r.Commit("add the library", nil)
	if got := laidOut(t, freeze(t, r.Dir, "", ""))["vendor/lib/lib"]; got != "1" {
		t.Errorf("the submodule holds %q", got)
	}
	r.Must(os.Remove(r.Path("vendor/lib/dropped")))
	repotest.At(t, r.Path("vendor/lib")).Commit("bump", files{"lib": "2"})
	change := wantGitsTree(t, r)
	got := laidOut(t, change)
	if _, stale := got["vendor/lib/dropped"]; stale || got["vendor/lib/lib"] != "2" || change.File("vendor/lib").New.Unread == nil {
		t.Errorf("after the bump: %q", got)
	}
}

func TestUncommittedWorkInASubmoduleIsNamedAndRunsNothing(t *testing.T) {
	t.Parallel()
	inner, library := repotest.New(t, files{"deep": "1"}), repotest.New(t, files{
		"lib": "1", ".gitignore": "*.log\n", ".gitattributes": "lib filter=own\n",
	})
	library.Git("submodule", "--quiet", "add", inner.Dir, "inner")
	library.Commit("nest", nil)
	r := repotest.New(t, files{"app": "1"})
	r.Git("submodule", "--quiet", "add", library.Dir, "vendor/lib")
	r.Git("config", "--file", ".gitmodules", "submodule.vendor/lib.ignore", "all")
	r.Commit("add the library", nil)
	want := func(want ...string) {
		t.Helper()
		before := state(t, r.Dir)
		var got []string
		for _, finding := range freeze(t, r.Dir, "", "").LeftOut {
			got = append(got, finding.Level.String()+" "+finding.Path)
		}
		if !slices.Equal(got, want) || !maps.Equal(before, state(t, r.Dir)) {
			t.Errorf("got %q, want %q; the checkout: %s", got, want, cmp.Diff(before, state(t, r.Dir)))
		}
	}
	want() // The inner one is not checked out.
	r.Git("submodule", "--quiet", "update", "--init", "--recursive")
	sub, trap := repotest.At(t, r.Path("vendor/lib")), r.Path(".git/traps/post-index-change")
	r.Write(files{".git/traps/post-index-change": "#!/bin/sh\necho ran >> '" + r.Path(".git/ran") + "'\n"})
	for name, value := range map[string]string{"filter.own.clean": trap, "core.fsmonitor": trap, "core.hooksPath": filepath.Dir(trap)} {
		sub.Git("config", name, value)
	}
	sub.Write(files{"lib": "1", "build.log": "ignored"})
	want()
	sub.Write(files{"new": "1"})
	want("info vendor/lib")
	sub.Write(files{"lib": "2", "inner/deep": "2"})
	want("review vendor/lib/inner", "review vendor/lib")
	r.Must(os.Remove(r.Path(".gitmodules")))
	r.Must(os.Remove(sub.Path(".git")))
	want("review vendor/lib")
	if left := freeze(t, r.Dir, "", "HEAD").LeftOut; left != nil {
		t.Errorf("a commit has no work on disk: %+v", left)
	}
}
