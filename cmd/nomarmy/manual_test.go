package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/manual"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

const moduleRoot = "../.."

// notRun lists, by their start, the commands that no test can run as they stand.
// Each names a file, and the text in it that comes nearest to doing the same.
var notRun = map[string][2]string{
	// They build or start the tests themselves.
	"go test ./...":      {".ci/run", "go test ./..."},
	`eval "$(sudo env`:   {".ci/run", ".ci/engines"},
	"sudo -E env":        {".ci/run", `eval "$engines"`},
	"go run ./examples/": {"examples/quickstart/main_test.go", "run(t.Context()"},
	// Benchmarks take minutes and a quiet machine, so the suite only compiles them.
	"go test ./... -run '^$' -bench": {"internal/e2e/projecttest/bench_linux_test.go", "func Benchmark"},
	"go test -run '^$' -bench":       {"internal/e2e/proof_bench_test.go", "func Benchmark"},
	"export NOMARMY_BENCH_":          {"internal/e2e/proof_bench_test.go", "NOMARMY_BENCH_CLONE"},
	// They need the public repository, or an image registry.
	"go install ":  {"internal/e2e/projecttest/install_test.go", `"go install "`},
	"go get ":      {"internal/e2e/projecttest/install_test.go", "go get "},
	"docker build": {"examples/prbot/main_test.go", "func TestEachHeadGetsItsCheckRun"},
	"docker run":   {"examples/prbot/main_test.go", "func TestEachHeadGetsItsCheckRun"},
	// They would alter the machine, or remove the images of other tests.
	"sudo sysctl":        {"sandbox/local/internal/jail/spawn_linux_test.go", "apparmor_restrict_unprivileged_userns"},
	"docker image prune": {"sandbox/container/lifetime_test.go", "dev.nomarmy.store"},
}

func byStart[T any](table map[string]T, command string) (start string, found T) {
	for key, value := range table {
		if strings.HasPrefix(command, key) && len(key) > len(start) {
			start, found = key, value
		}
	}
	return start, found
}

func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	for start, instead := range notRun {
		if text, err := os.ReadFile(filepath.Join(moduleRoot, instead[0])); !strings.Contains(string(text), instead[1]) {
			t.Errorf("%s no longer stands in for %s (%v)", instead[0], start, err)
		}
	}
	for _, page := range manual.Pages(t, moduleRoot) {
		commands := slices.DeleteFunc(page.Commands(t), func(command string) bool {
			start, _ := byStart(notRun, command)
			return start != ""
		})
		if name := filepath.Base(page.Path); len(commands) > 0 {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				play(t, scenes[name], page, commands)
			})
		}
	}
}

// play runs a page's commands in order in one shell, as a reader would.
func play(t *testing.T, s scene, page manual.Page, commands []string) {
	script := "newest() { nomarmy jobs | grep -v 'Review job' | head -1 | cut -d' ' -f1; }\n(set -e; " + cmp.Or(s.before, ":") + ") || exit\n"
	unused := maps.Clone(s.steps)
	for _, command := range commands {
		start, step := byStart(s.steps, command)
		if delete(unused, start); start == "" {
			t.Fatalf("say in scenes what is to come of: %s", command)
		}
		if program, _, _ := strings.Cut(command, " "); program == "openssl" {
			enginetest.NeedProgram(t, program)
		}
		typed := strings.NewReplacer("JOB...", "$(newest)", "JOB", "$(newest)", "BRANCH", "main").Replace(command)
		script += fmt.Sprintf("echo %s\n{ %s\n} >~/out 2>&1 <<<y; status=$?; cat ~/out\n", quoted("$ "+command), typed)
		script += fmt.Sprintf("[ $status = %d ] || { echo its status is $status; exit 1; }\n", step.exits)
		if step.prints != "" {
			script += fmt.Sprintf("grep -qF -- %s ~/out || { echo it did not print %[1]s; exit 1; }\n", quoted(step.prints))
		}
		script += "(set -e; " + cmp.Or(step.after, ":") + ") || exit\n"
	}
	if len(unused) > 0 {
		t.Errorf("the page no longer has %q", slices.Sorted(maps.Keys(unused)))
	}
	if out, err := stage(t, s, page, script).CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func TestTheDocumentedPreCommitHooksRun(t *testing.T) {
	t.Parallel()
	var offered []struct{ ID, Entry string }
	var settings struct {
		Repos []struct {
			Hooks []struct {
				ID   string
				Args []string
			}
		}
	}
	r := repotest.New(t, repotest.Files{"a.txt": "a\n"})
	manifest, err := os.ReadFile(filepath.Join(moduleRoot, ".pre-commit-hooks.yaml"))
	r.Must(err)
	r.Must(yaml.Unmarshal(manifest, &offered))
	r.Must(yaml.Unmarshal([]byte(documentedYAML(t, "hooks.md", 0)), &settings))
	base, head := r.Git("rev-parse", "HEAD"), r.Commit("leak", repotest.Files{"a.txt": repotest.Token()})
	r.Write(repotest.Files{"b.txt": repotest.Token()})
	r.Git("add", "b.txt")
	for _, hook := range settings.Repos[0].Hooks {
		i := slices.IndexFunc(offered, func(o struct{ ID, Entry string }) bool { return o.ID == hook.ID })
		if i < 0 {
			t.Fatalf("no hook %s is offered", hook.ID)
		}
		run := exec.Command("nomarmy", append(strings.Fields(offered[i].Entry)[1:], hook.Args...)...)
		run.Dir, run.Env = r.Dir,
			append(isolated(t.TempDir()), "PRE_COMMIT=1", "PRE_COMMIT_REMOTE_NAME=origin", "PRE_COMMIT_FROM_REF="+base, "PRE_COMMIT_TO_REF="+head)
		if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "secret") {
			t.Errorf("%s let a secret through:\n%s", hook.ID, out)
		}
	}
}
