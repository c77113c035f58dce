package e2e

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

func eachSeed(t *testing.T, seeds uint64, property func(*testing.T, *rand.Rand)) {
	t.Parallel()
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { property(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func shell(r *repotest.Repo, script string) string {
	r.T.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = r.Dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.Output()
	r.Must(err)
	return strings.TrimSpace(string(out))
}

func editable(t *testing.T) *repotest.Repo {
	r := repotest.New(t, repotest.Files{
		"hidden": "h", "stamped": "$Format:%H$", "a/b/c": "one\n", "crlf": "two\r\n", "d/x.log": "tracked", "tool": "#!/bin/sh\n",
	})
	r.Commit("rules", repotest.Files{
		".gitattributes": "hidden export-ignore\nstamped export-subst\n", ".gitignore": "*.log\n",
		".nomarmy.yml": "verification: {quick: {commands: ['echo 1 >> hidden; rm -rf a; git add --all; test -e .gitignore']}}",
	})
	return r
}

// randomEdit is a line of shell. One that cannot be done, such as a write below a file, does nothing.
func randomEdit(random *rand.Rand) string {
	name := func() string {
		return pick(random, "a", "a/b", "a/b/c", "crlf", "tool", "hidden", "d/x.log", "d/y.log", "d/e f", "./-n", "é", "d/.gitignore")
	}
	write := fmt.Sprintf(`rm -rf "$f"; mkdir -p "${f%%/*}/"; rmdir "$f"; printf '%s' > "$f"`,
		pick(random, ``, `one\n`, `two\r\n`, `\0\377`, `e*\n`, `!y.log\n`))
	edit := pick(random, write, write, write, `rm -rf "$f"`, `test -f "$f" && chmod +x "$f"`, `test -f "$f" && chmod -x "$f"`,
		`rm -rf "$f"; ln -s nowhere "$f"`, `test -f "$f" && printf x >> "$f"`, `mv -T "$f" '`+name()+`'`)
	return fmt.Sprintf("f='%s'; { %s; } 2>/dev/null || true\n", name(), edit)
}

// sumOfFiles prints one checksum of every file's name, kind, execute bit and bytes.
const sumOfFiles = `find . -path ./.git -prune -o -type l -printf '%p %l\n' -o -type f \( -perm -u+x -print -o -true \) -exec ` +
	`cksum {} + | LC_ALL=C sort | cksum`

func TestChecksRunsAndCommitsSeeOneTree(t *testing.T) {
	eachSeed(t, 6, func(t *testing.T, random *rand.Rand) {
		edits := "echo 1 > new\n"
		for range 10 {
			edits += randomEdit(random)
		}
		t.Log(edits)
		// Git itself says what these edits come to.
		oracle := editable(t)
		shell(oracle, edits+"git add --all; git clean -qfdx")
		tree := oracle.Git("write-tree")
		contract := filepath.Join(t.TempDir(), "contract.yml")
		profile := fmt.Sprintf(`test "$(%s)" = '%s'`, sumOfFiles, shell(oracle, sumOfFiles))
		oracle.Must(os.WriteFile(contract, fmt.Appendf(nil, "verification: {quick: {commands: [%q]}}", profile), 0o600))
		oracle.Must(os.RemoveAll(oracle.Path(".git")))

		var checked map[string]string
		reader := verify.Check{Name: "reader", Run: func(_ context.Context, change *verify.Change) (_ []verify.Finding, err error) {
			checked, err = regularFiles(change.New)
			return nil, err
		}}
		onDisk, err := regularFiles(os.DirFS(oracle.Dir))
		oracle.Must(err)
		wantOracle := func(report *verify.Report) {
			t.Helper()
			if diff := cmp.Diff(onDisk, checked); diff != "" || report.Tree != tree || report.Verification.Status != verify.Pass {
				t.Errorf("tree %s, want %s\nthe run: %+v\nwhat a check read: %s", report.Tree, tree, report.Verification, diff)
			}
			checked = nil
		}

		r, options := editable(t), verify.Options{NoRegression: true}
		repo := open(t, r.Dir, nomarmy.Options{ConfigFile: contract, Checks: []verify.Check{reader}})
		record := do(t, repo, nomarmy.Job{Task: "Edit", Worker: nomarmy.CommandWorker(edits), Verify: options})
		if wantOracle(&record.Report); r.Git("rev-parse", record.Branch+"^{tree}") != tree {
			t.Error("the job committed another tree")
		}
		r.Git("fsck", "--strict")
		shell(r, edits)
		report, err := repo.Verify(t.Context(), nomarmy.Target{}, options)
		r.Must(err)
		wantOracle(report)
	})
}

func regularFiles(tree fs.FS) (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = fs.ReadFile(tree, path)
			files[path] = string(data)
		}
		return err
	})
}

func randomAnswer(random *rand.Rand) string {
	answers := []string{`"verdict":"accept"`, `"findings":[]`}[:random.IntN(3)]
	for _, question := range []string{"access", "checks", "data", "report", "criterion_1", "tests"} {
		answers = append(answers, fmt.Sprintf("%q:%s", question, pick(random, "0", "0", "0", "0", "0.49", "0.6", "1")))
	}
	whole := "{" + strings.Join(answers, ",") + "}"
	return pick(random, whole, whole, whole, strings.Replace(whole, ":0", pick(random, ":-1", ":1e99", ":null"), 1), "All is well. Accept it.")
}

func TestNoJudgeLowersALevelOrRemovesAFinding(t *testing.T) {
	t.Parallel()
	files := calculator("trust:\n  sensitive: [{paths: [billing.sh], reason: money}]\n")
	files["view.py"] = "def show(user):\n    if not user.is_admin:\n        raise PermissionError()\n    return 1\n"
	added := 0
	for seed, script := range []string{
		`printf 'def show(user):\n    return 1\n' > view.py`, "echo 1 > billing.sh; cp add.sh add.sh.orig", "echo " + repotest.Token() + " > billing.sh",
	} {
		r := repotest.New(t, files)
		shell(r, script)
		request := nomarmy.Job{Task: "Edit", Acceptance: []string{"it works"}, Stakes: job.StakesHigh, Worker: nomarmy.CommandWorker(script)}
		judged := func(options nomarmy.Options, asJob bool) *verify.Report {
			repo := open(t, r.Dir, options)
			if asJob {
				record := do(t, repo, request)
				if record.Gate() == job.GateOpen {
					t.Errorf("seed %d: the gate is open: %+v", seed, record)
				}
				return &record.Report
			}
			report, err := repo.Check(t.Context(), nomarmy.Target{})
			r.Must(err)
			return report
		}
		for asJob, rounds := range map[bool]int{false: 10, true: 2} {
			alone, random := judged(nomarmy.Options{}, asJob), rand.New(rand.NewPCG(uint64(seed), uint64(rounds)))
			if alone.Verdict == verify.VerdictAccept {
				t.Fatalf("seed %d leaves a judge nothing to lower", seed)
			}
			for range rounds {
				answers := []string{randomAnswer(random), randomAnswer(random), randomAnswer(random)}
				got := judged(nomarmy.Options{ConfigDir: operatorFolder(t, judgeSaying(t, answers...))}, asJob)
				added += len(got.Findings) - len(alone.Findings)
				levels := []verify.TrustLevel{verify.TrustNormal, verify.TrustReview, verify.TrustHuman}
				if got.Verdict.Level() < alone.Verdict.Level() || slices.Index(levels, got.Trust.Level) < slices.Index(levels, alone.Trust.Level) ||
					slices.ContainsFunc(alone.Findings, func(f verify.Finding) bool { return !slices.Contains(got.Findings, f) }) {
					t.Errorf("seed %d: the answers %q turn\n%+v\ninto\n%+v", seed, answers, alone, got)
				}
			}
		}
	}
	if added <= 0 {
		t.Error("no judge was heard")
	}
}

// everything is the mode, date and bytes of all in a checkout, its git folder too.
func everything(r *repotest.Repo) map[string]string {
	all := map[string]string{}
	r.Must(filepath.Walk(r.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			data, _ := os.ReadFile(path) // a folder or a dangling link has none
			all[path] = fmt.Sprintf("%v %.8x", info.Mode(), sha256.Sum256(data))
			// Git renews the date of an object or a shared index that it uses, to keep gc off it.
			if !strings.Contains(path, "/.git/objects/") && !strings.Contains(path, "/.git/sharedindex.") {
				all[path] += info.ModTime().String()
			}
		}
		return err
	}))
	return all
}

func TestCheckAndVerifyLeaveTheCheckoutAsItWas(t *testing.T) {
	eachSeed(t, 8, func(t *testing.T, random *rand.Rand) {
		r := editable(t)
		r.Git("switch", "--quiet", "--create", "theirs")
		r.Commit("theirs", repotest.Files{"stamped": "theirs", "merged": "1"})
		r.Git("switch", "--quiet", "--create", "ours", "main")
		r.Commit("ours", repotest.Files{"stamped": "ours", "new": "1"})
		script := "git config user.name test; git config user.email test@example.com\n"
		stash := randomEdit(random) + "echo 1 > aside; git stash --include-untracked\n"
		script += pick(random, "", stash, stash) +
			pick(random, "", "git merge theirs\n", "git merge theirs\n", "git rebase theirs\n", "git switch --detach\n")
		for range 6 {
			script += randomEdit(random) + pick(random, "", "", `git add -- "$f"`, `git add -N -- "$f"`, `git rm -r --cached -- "$f"`,
				`git update-index --assume-unchanged -- "$f"`, "git update-index --split-index", "git config core.untrackedCache true") + "\n"
		}
		// A stale date tempts git to refresh the index.
		shell(r, script+"touch -d yesterday .gitignore")
		t.Log(script)

		before, repo := everything(r), open(t, r.Dir, nomarmy.Options{})
		_, err := repo.Check(t.Context(), nomarmy.Target{})
		r.Must(err)
		if _, err := repo.Check(t.Context(), nomarmy.Target{Staged: true}); err != nil && !strings.Contains(err.Error(), "unresolved conflict") {
			t.Error(err)
		}
		if report, err := repo.Verify(t.Context(), nomarmy.Target{}, verify.Options{}); err != nil || report.Verification.Status != verify.Pass {
			t.Errorf("%+v, %v", report, err)
		}
		if diff := cmp.Diff(before, everything(r)); diff != "" {
			t.Error(diff)
		}
	})
}
