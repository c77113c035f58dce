package frozen_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/testkit/boxtest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
)

// checkOut returns what starts a sandbox of the change.
func checkOut(t testing.TB, change *frozen.Change) func() sandbox.Sandbox {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	plain, err := local.New(local.Options{CacheDir: t.TempDir()}).Prepare(t.Context(), sandbox.Recipe{})
	must(err)
	layout, err := change.Layout(t.Context())
	must(err)
	environment, err := frozen.CheckOut(t.Context(), plain, change.Store, change.Base)
	must(err)
	return func() sandbox.Sandbox {
		box, err := environment.Start(t.Context(), sandbox.Spec{Base: layout.Base, Diff: layout.Diff(change.Files)})
		must(err)
		t.Cleanup(func() { _ = box.Close() })
		return box
	}
}

func wantOutput(t *testing.T, box sandbox.Sandbox, script, want string) {
	t.Helper()
	if got := boxtest.Output(t, box, "set -e; "+script+"; echo end"); got != want+"end\n" {
		t.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

func TestSandboxIsACleanCheckoutWithNothingOfTheHost(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, files{"history": "old secret"})
	r.Git("tag", "v1.2.0")
	r.Git("remote", "add", "origin", "https://example.invalid/private.git")
	r.Must(os.Remove(r.Path("history")))
	r.Must(os.Symlink("kept", r.Path("link")))
	r.Commit("base", files{"kept": "1", "edited": "1", "gone/file": "1", "a.b": "", "a/b": "", "becomes": "file"})
	r.Must(os.RemoveAll(r.Path("gone")))
	r.Must(os.Remove(r.Path("becomes")))
	r.Write(files{"edited": "2", "new/deep/ж file": "3", "becomes/folder": "4"})
	change := freeze(t, r.Dir, "", "")
	box := checkOut(t, change)()
	wantOutput(t, box, `git diff-index --quiet HEAD; git status --porcelain; git fsck --strict --no-progress; git remote
		git rev-parse HEAD^{tree} HEAD~^{tree}; git rev-list --all --count; git describe --abbrev=0
		git cat-file --batch-all-objects --batch | grep -ac 'old secret' || true`,
		fmt.Sprintf("%s\n%s\n2\nv1.2.0\n0\n", change.Tree, change.BaseTree))

	// Each edit keeps the size, and comes at once.
	box = checkOut(t, change)()
	wantOutput(t, box, "printf 7 >kept; printf 7 >edited; git status --porcelain; git commit -qam more", " M edited\n M kept\n")
	if changes, err := box.Changes(t.Context()); err != nil || len(changes.Written) != 2 || len(changes.Removed) != 0 {
		t.Errorf("got %+v, %v", changes, err)
	}
	if _, ok := box.(sandbox.Network); !ok {
		t.Error("the sandbox lost its loopback")
	}
}

func TestAttributesApplyInTheSandboxAndAreUndoneInWork(t *testing.T) {
	t.Parallel()
	const rules = "*.csv text eol=crlf\n*.ps1 text working-tree-encoding=UTF-16LE\n"
	r := repotest.New(t, files{".gitattributes": rules + "was eol=crlf\n", "old.csv": "a\r\n", "s.ps1": "a\x00", "was": "a\r\n", "will": "a\n"})
	r.Write(files{".gitattributes": rules + "will eol=crlf\n", "new.csv": "b\r\n", "was": "a\n"})
	change := freeze(t, r.Dir, "", "")
	box := checkOut(t, change)()
	wantOutput(t, box, "git diff-index --quiet HEAD; git status --porcelain; cat old.csv new.csv s.ps1 was will", "a\r\nb\r\na\x00a\na\r\n")

	wantOutput(t, box, `printf 'c\r\n' >>old.csv; printf 'b\0' >>s.ps1`, "")
	work, err := frozen.Work(t.Context(), change.Store, change.Base, change.Tree, box, frozen.Leftovers{})
	if err != nil {
		t.Fatal(err)
	}
	if got := string(work.File("old.csv").New.Data) + string(work.File("s.ps1").New.Data); got != "a\nc\nab" {
		t.Errorf("the work holds %q", got)
	}
}

// BenchmarkCheckoutOf100000Files times one more run's start, once the base is cached.
func BenchmarkCheckoutOf100000Files(b *testing.B) {
	many := files{}
	for i := range 100_000 {
		many[fmt.Sprintf("src/%d/file%d.txt", i/100, i)] = strings.Repeat(fmt.Sprintln(i), 20)
	}
	r := repotest.New(b, many)
	r.Write(files{"src/1/file100.txt": "edited"})
	start := checkOut(b, freeze(b, r.Dir, "", ""))
	_ = start().Close()
	for b.Loop() {
		_ = start().Close()
	}
}
