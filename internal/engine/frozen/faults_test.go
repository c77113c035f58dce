package frozen_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

// wrapGit runs script before each call of the real git, with its arguments.
func wrapGit(t *testing.T, script string) {
	t.Helper()
	real, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	bin := repotest.At(t, t.TempDir())
	bin.Write(files{"git": "#!/bin/sh\n" + script + "\nexec '" + real + "' \"$@\"\n"})
	t.Setenv("PATH", bin.Dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestAFreezeThatGitGivesUpIsTriedAgain(t *testing.T) {
	r := repotest.New(t, files{"a": "1"})
	r.Write(files{"a": "2"})
	wrapGit(t, `case "$*" in *"update-index --add"*) mkdir "$0.failed" 2>/dev/null && kill -KILL $$;; esac`)
	wantFiles(t, freeze(t, r.Dir, "", ""), "modified a")

	wrapGit(t, `case "$*" in *"update-index --add"*) kill -KILL $$;; esac`)
	if _, err := tryFreeze(t, r.Dir, "", ""); err == nil || !strings.Contains(err.Error(), "signal: killed") {
		t.Errorf("got %v", err)
	}
}

func TestFilesThatChangeDuringTheFreezeAreReadOnce(t *testing.T) {
	r := repotest.New(t, files{"a": "1", "b": "1"})
	r.Write(files{"a": "2", "b": "2", "passing": "1"})
	wrapGit(t, `case "$*" in *"update-index --add"*) printf 3 > a; rm b passing;; esac`)
	change := freeze(t, r.Dir, "", "")
	r.Write(files{"a": "4", "b": "4"})
	wantFiles(t, change, "modified a", "deleted b")
	if got := laidOut(t, change); len(got) != 1 || got["a"] != "3" || string(change.Files[0].New.Data) != "3" {
		t.Errorf("a run gets %q, and a check %q", got, change.Files[0].New.Data)
	}
}

func TestARepackDuringTheFreezeLosesNothing(t *testing.T) {
	r := repotest.New(t, files{"dir/a": "1"})
	r.Write(files{"dir/a": "2"})
	change := freeze(t, r.Dir, "", "")
	r.Git("gc", "--quiet", "--prune=now")
	if got := laidOut(t, change)["dir/a"]; got != "2" {
		t.Errorf("got %q", got)
	}
}

func TestAnOldGitIsNamed(t *testing.T) {
	wrapGit(t, `echo git version 2.25.1; exit`)
	if _, err := git.Version(t.Context()); err == nil || !strings.Contains(err.Error(), "2.31") {
		t.Errorf("got %v", err)
	}
}

func TestAHugeFileIsHashedButNeverLoaded(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, files{"a": "1"})
	r.Write(files{"dump": ""})
	r.Must(os.Truncate(r.Path("dump"), git.MaxStored+1))
	change := freeze(t, r.Dir, "", "")
	wantFiles(t, change, "added dump")
	if unread := change.Files[0].New.Unread; unread == nil || !strings.Contains(unread.Error(), "larger") {
		t.Errorf("unread because %v", unread)
	}
	if _, err := change.Layout(t.Context()); err == nil || !strings.Contains(err.Error(), "with dump") {
		t.Errorf("got %v", err)
	}
}
