package frozen_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
)

type files = repotest.Files

func tryFreeze(t testing.TB, dir, base, head string) (*frozen.Change, error) {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	store, err := repo.NewStore(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return frozen.Range(t.Context(), repo, store, base, head)
}

func freeze(t testing.TB, dir, base, head string) *frozen.Change {
	t.Helper()
	change, err := tryFreeze(t, dir, base, head)
	if err != nil {
		t.Fatal(err)
	}
	return change
}

func wantFiles(t *testing.T, change *frozen.Change, want ...string) {
	t.Helper()
	var got []string
	for _, f := range change.Files {
		got = append(got, string(f.Status)+" "+strings.Join(f.Paths(), ">"))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("changed files (-want +got):\n%s", diff)
	}
}

// laidOut returns what a run of the change would find.
func laidOut(t *testing.T, change *frozen.Change) files {
	t.Helper()
	layout, err := change.Layout(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	tree := files{}
	put := func(f sandbox.File) error { tree[f.Path] = string(f.Data); return nil }
	if err := layout.Base.Walk(t.Context(), put); err != nil {
		t.Fatal(err)
	}
	diff := layout.Diff(change.Files)
	for _, removed := range diff.Remove {
		maps.DeleteFunc(tree, func(path, _ string) bool { return strings.HasPrefix(path+"/", removed+"/") })
	}
	for _, f := range diff.Write {
		_ = put(f)
	}
	return tree
}

// state is every byte of a checkout and its git folder.
func state(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			all[path] = fmt.Sprintf("%x", sha256.Sum256(data))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// wantGitsTree holds the freeze to git add, and to leaving no trace.
func wantGitsTree(t *testing.T, r *repotest.Repo) *frozen.Change {
	t.Helper()
	before := state(t, r.Dir)
	change := freeze(t, r.Dir, "main", "")
	if diff := cmp.Diff(before, state(t, r.Dir)); diff != "" {
		t.Errorf("the freeze altered the repository:\n%s", diff)
	}
	r.Git("add", "--all")
	if want := r.Git("write-tree"); string(change.Tree) != want {
		t.Errorf("tree %s, but git stages %s:\n%s", change.Tree, want, r.Git("status", "--short"))
	}
	return change
}

func TestEveryKindOfEdit(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line that makes the rename plain\n", 20)
	r := repotest.New(t, files{
		".gitignore": "*.log\n", "staged": "1", "unstaged": "1", "both": "1", "gone": "gone", "old": long, "mode": "m",
		"becomes-dir": "f", "becomes-file/x": "d", "becomes-link": "l", "untracked-again": "u",
	})
	r.Write(files{"staged": "2", "both": "2"})
	r.Git("add", "staged", "both")
	r.Git("rm", "--quiet", "--cached", "untracked-again")
	for _, name := range []string{"gone", "old", "becomes-dir", "becomes-file", "becomes-link"} {
		r.Must(os.RemoveAll(r.Path(name)))
	}
	r.Write(files{
		"unstaged": "2", "both": "3", "new": long, "image": "\x00\x01\xff", "debug.log": "ignored", "becomes-dir/x": "f2", "becomes-file": "d2",
		"a b": "s", `q"uo'te`: "q", "new\nline": "n", "-rf": "dash", "日本語": "j", ":(glob)*": "magic", "latin\xe9": "not UTF-8",
	})
	r.Must(os.Chmod(r.Path("mode"), 0o755))
	r.Must(os.Symlink("/etc/hostname", r.Path("becomes-link")))
	change := wantGitsTree(t, r)
	wantFiles(t, change, "added -rf", "added :(glob)*", "added a b", "deleted becomes-dir",
		"added becomes-dir/x", "added becomes-file", "deleted becomes-file/x",
		"modified becomes-link", "modified both", "deleted gone", "added image", "added latin\xe9", "modified mode", "renamed old>new", "added new\nline",
		`added q"uo'te`, "modified staged", "modified unstaged", "added 日本語")
	if got := laidOut(t, change); got["both"] != "3" || got["becomes-link"] != "/etc/hostname" || got["becomes-file"] != "d2" || got["old"] != "" {
		t.Errorf("laid out %q", got)
	}
	if data, err := fs.ReadFile(change.New, "becomes-link"); err == nil {
		t.Errorf("followed a symlink out of the tree, to %q", data)
	}
}

func TestRandomEditsFreezeAsGitAddsThem(t *testing.T) {
	t.Parallel()
	names := rapid.SampledFrom([]string{"a", "a.txt", "a/b", "a/b/c", "a-b", "d/e f", "d/x.log", "d/.gitignore"})
	texts := rapid.SampledFrom([]string{"", "one\n", "two\r\n", "*.log\n", "#!/bin/sh\n"})
	for seed := range 12 {
		r := repotest.New(t, files{"a/b/c": "one\n", "a.txt": "two\r\n", "d/x.log": "tracked"})
		for step := range 8 {
			draw := seed*100 + step
			name := names.Example(draw)
			for path := name; path != "."; path = filepath.Dir(path) {
				if info, err := os.Lstat(r.Path(path)); err == nil && (path == name || !info.IsDir()) {
					r.Must(os.RemoveAll(r.Path(path)))
				}
			}
			switch rapid.IntRange(0, 4).Example(draw + 7) {
			case 0:
				r.Git("add", "--all")
			case 1:
				r.Must(os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
				r.Must(os.Symlink("nowhere", r.Path(name)))
			default:
				r.Write(files{name: texts.Example(draw + 13)})
			}
		}
		wantGitsTree(t, r)
	}
}

func TestAutocrlfAgreesWithGit(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, files{"lf": "a\nb\n", "crlf": "a\r\nb\r\n", "touched": "a\n"})
	r.Git("config", "core.autocrlf", "true")
	r.Write(files{"lf": "a\r\nc\r\n", "crlf": "a\r\nc\r\n", "touched": "a\r\n"})
	change := wantGitsTree(t, r)
	wantFiles(t, change, "modified crlf", "modified lf")
	for _, f := range change.Files {
		if lines := slices.Collect(f.AddedLines()); len(lines) != 1 || string(lines[0].Text) != "c" || lines[0].Number != 2 {
			t.Errorf("%s adds %v", f.Path, lines)
		}
	}
}

func TestEditsThatStatusIsToldToMiss(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, files{"assumed": "1", "skipped": "1", "same": "1"})
	r.Git("update-index", "--assume-unchanged", "assumed", "same")
	r.Git("update-index", "--skip-worktree", "skipped")
	r.Write(files{"assumed": "2", "skipped": "2"})
	wantFiles(t, freeze(t, r.Dir, "", ""), "modified assumed", "modified skipped")
}

func TestPlacesToStartFrom(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, files{"in/a": "1", "out/b": "1"})
	r.Git("switch", "--quiet", "--create", "work")
	r.Commit("edit", files{"in/a": "2"})
	r.Git("switch", "--quiet", "main")
	r.Commit("main moves on", files{"later": "1"})
	r.Git("switch", "--quiet", "--detach", "work")
	linked, bare, sparse := t.TempDir(), t.TempDir(), t.TempDir()
	r.Git("worktree", "add", "--quiet", linked, "work")
	r.Git("clone", "--quiet", "--bare", ".", bare)
	r.Git("clone", "--quiet", "--branch", "work", ".", sparse)
	repotest.At(t, sparse).Git("sparse-checkout", "set", "--sparse-index", "in")
	for name, place := range map[string][2]string{
		"detached": {r.Dir}, "subfolder": {r.Path("out")}, "linked": {linked}, "bare": {bare, "work"}, "sparse": {sparse},
	} {
		t.Run(name, func(t *testing.T) {
			base := "main"
			if name == "sparse" {
				base = "origin/main"
			}
			change := freeze(t, place[0], base, place[1])
			wantFiles(t, change, "modified in/a")
			if _, err := fs.Stat(change.Trusted, "later"); err != nil || laidOut(t, change)["out/b"] != "1" {
				t.Errorf("the trusted side is not the tip of the base (%v), or a file is missing", err)
			}
		})
	}
}

func TestSHA256Repository(t *testing.T) {
	t.Parallel()
	r := repotest.At(t, t.TempDir())
	r.Git("init", "--quiet", "--initial-branch=main", "--object-format=sha256")
	r.Commit("base", files{"d/a": "1"})
	r.Write(files{"d/b": "2"})
	wantFiles(t, wantGitsTree(t, r), "added d/b")
}

func TestNothingFromTheChangeRunsOrHidesText(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, files{"code": "old\n", "exported": "kept"})
	canary := filepath.Join(t.TempDir(), "ran")
	r.Write(files{
		"trap":           "#!/bin/sh\ntouch " + canary + "\n",
		".gitattributes": "* filter=trap diff=trap\ncode binary\nexported export-ignore\nid ident\nwide working-tree-encoding=UTF-16LE\n",
		"code":           "new\n", "id": "$Id: hidden $\n", "wide": "hidden!\n", "nested/file": "seen\n", "hooks/post-index-change": "#!/bin/sh\n./trap\n",
	})
	nested := repotest.At(t, r.Path("nested"))
	nested.Git("init", "--quiet")
	nested.Git("config", "core.fsmonitor", r.Path("trap"))
	for _, key := range []string{"filter.trap.clean", "filter.trap.process", "diff.trap.textconv", "diff.external", "core.fsmonitor"} {
		r.Git("config", key, r.Path("trap"))
	}
	r.Git("config", "filter.trap.required", "true")
	r.Git("config", "core.hooksPath", "hooks")
	change := freeze(t, r.Dir, "", "")
	for path, want := range map[string]string{"code": "new", "id": "$Id: hidden $", "wide": "hidden!", "nested/file": "seen"} {
		if lines := slices.Collect(change.File(path).AddedLines()); len(lines) != 1 || string(lines[0].Text) != want {
			t.Errorf("%s adds %v", path, lines)
		}
	}
	if laidOut(t, change)["exported"] != "kept" {
		t.Error("export-ignore took a file out of the run")
	}
	if _, err := os.Stat(canary); err == nil {
		t.Error("a program of the change ran on the host")
	}
}

func TestNewIgnoreRulesAreNamed(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, files{".gitignore": "*.log\nbuild/\n"})
	r.Write(files{
		".gitignore": "*.log\nbuild/\nhelper.py\n", "a.log": "", "build/x": "", "helper.py": "", "env/.gitignore": "*", "env/a": "", "env/b": "",
	})
	if diff := cmp.Diff([]string{"env/", "helper.py"}, freeze(t, r.Dir, "", "").Hidden); diff != "" {
		t.Error(diff)
	}
}

func TestLFSContentIsReadAndLaidOut(t *testing.T) {
	t.Parallel()
	enginetest.NeedProgram(t, "git-lfs")
	r := repotest.New(t, files{".gitattributes": "*.bin filter=lfs -text\n"})
	r.Git("lfs", "install", "--local")
	r.Commit("data", files{"touched.bin": "same", "edited.bin": "old"})
	r.Write(files{"edited.bin": "new"})
	r.Must(os.Chtimes(r.Path("touched.bin"), time.Time{}, time.Now().Add(time.Hour)))
	change := wantGitsTree(t, r)
	wantFiles(t, change, "modified edited.bin")
	if got := laidOut(t, change); got["touched.bin"] != "same" || got["edited.bin"] != "new" || string(change.Files[0].New.Text) != "new" {
		t.Errorf("laid out %q", got)
	}
}

func TestAbsentBlobsAreNeverFetched(t *testing.T) {
	t.Parallel()
	origin := repotest.New(t, files{"big": "word, unchanged", "small": "1"})
	origin.Git("config", "uploadpack.allowFilter", "true")
	r := repotest.At(t, t.TempDir())
	r.Git("clone", "--quiet", "--filter=blob:none", "--no-checkout", "file://"+origin.Dir, ".")
	r.Git("sparse-checkout", "set", "--no-cone", "/small")
	r.Git("checkout", "--quiet", "main")
	r.Write(files{"small": "word"})
	before := state(t, r.Dir)
	change := freeze(t, r.Dir, "", "")
	wantFiles(t, change, "modified small")
	if hits, err := change.New.Search(t.Context(), nil, "word"); err != nil || !slices.Equal(hits, []string{"small"}) {
		t.Errorf("search gave %v, %v", hits, err)
	}
	if !maps.Equal(before, state(t, r.Dir)) {
		t.Error("a blob was fetched")
	}
}

func TestShallowCloneNamesTheFetch(t *testing.T) {
	t.Parallel()
	origin := repotest.New(t, files{"a": "1"})
	origin.Git("switch", "--quiet", "--create", "work")
	origin.Commit("edit", files{"a": "2"})
	origin.Commit("edit again", files{"a": "3"})
	for _, flag := range []string{"--single-branch", "--no-single-branch"} {
		r := repotest.At(t, t.TempDir())
		r.Git("clone", "--quiet", "--depth=1", flag, "file://"+origin.Dir, ".")
		_, err := tryFreeze(t, r.Dir, "origin/main", "")
		if err == nil || !strings.Contains(err.Error(), "`git fetch") {
			t.Fatalf("%s: %v", flag, err)
		}
		r.Git(strings.Fields(strings.ReplaceAll(strings.Split(err.Error(), "`")[1], "'", ""))[1:]...)
		wantFiles(t, freeze(t, r.Dir, "origin/main", ""), "modified a")
	}
}

func TestCommitsKeepWhatLaterOnesReplace(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, files{"a": "base\n"})
	r.Git("switch", "--quiet", "--create", "work")
	r.Commit("first\n\nwith a body", files{"a": "base\npassing\n", "kept": "1"})
	r.Commit("empty", nil)
	r.Git("switch", "--quiet", "main")
	r.Commit("not ours", files{"b": "1"})
	r.Git("switch", "--quiet", "work")
	r.Git("merge", "--quiet", "--no-commit", "main")
	r.Commit("merge", files{"slipped-in": "merged\n"})
	r.Git("rm", "--quiet", "slipped-in")
	r.Commit("last", files{"a": "base\n"})
	var got []string
	for _, commit := range freeze(t, r.Dir, "main", "work").Commits {
		summary := strings.TrimSpace(commit.Message)
		for _, f := range commit.Superseded {
			for line := range f.AddedLines() {
				summary += " +" + string(line.Text)
			}
		}
		got = append(got, summary)
	}
	if diff := cmp.Diff([]string{"last", "merge +merged", "empty", "first\n\nwith a body +passing"}, got); diff != "" {
		t.Error(diff)
	}
}
