package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

// documentedYAML is the first such block of a page.
func documentedYAML(t *testing.T, page string) string {
	text, err := os.ReadFile(filepath.Join("../../docs", page))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(text), "```yaml\n")
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func needProgram(t *testing.T, name string) {
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func TestWorkflowPassesActionlint(t *testing.T) {
	needProgram(t, "actionlint")
	lint := exec.Command("actionlint", "-")
	lint.Stdin = strings.NewReader(documentedYAML(t, "ci.md"))
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestWorkflowAndHookEditsNeedAPerson(t *testing.T) {
	workflow, hooks := documentedYAML(t, "ci.md"), documentedYAML(t, "hooks.md")
	for _, edit := range []struct{ file, text, old, new string }{
		{".github/workflows/nomarmy.yml", workflow, "admin | write", "admin | write | read"},
		{".github/workflows/nomarmy.yml", workflow, "shell: bash", "shell: sh"},
		{".github/workflows/nomarmy.yml", workflow, "github.event_name == 'push' && ", ""},
		{".pre-commit-config.yaml", hooks, "      - id: nomarmy\n", ""},
	} {
		r := repotest.New(t, repotest.Files{edit.file: edit.text})
		r.Write(repotest.Files{edit.file: strings.Replace(edit.text, edit.old, edit.new, 1)})
		if out, _ := exec.Command("nomarmy", "check", "--repo", r.Dir).CombinedOutput(); !strings.Contains(string(out), "human trust-config") {
			t.Errorf("replacing %q gave:\n%s", edit.old, out)
		}
	}
}

func TestWorkflowTakesOnlyAWritersApprovalOfTheHead(t *testing.T) {
	needProgram(t, "jq")
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	origin := repotest.New(t, repotest.Files{".nomarmy.yml": "verification: {quick: {commands: [test -e rate.txt]}}\ntrust: {sensitive: [{paths: [rate.txt], reason: money}]}\n"})
	origin.Must(yaml.Unmarshal([]byte(documentedYAML(t, "ci.md")), &workflow))
	scripts := map[string]string{}
	for _, step := range workflow.Jobs["nomarmy"].Steps {
		scripts[step.Name] = step.Run
	}
	runner := repotest.At(t, t.TempDir())
	runner.Git("clone", "--quiet", origin.Dir, "clone")
	origin.Git("switch", "--quiet", "--detach")
	head := origin.Commit("rate", repotest.Files{"rate.txt": "2\n"})
	runner.Write(repotest.Files{"bin/gh": `#!/bin/sh
case "$*" in
"api --paginate repos/acme/shop/pulls/7/reviews") echo "$REVIEWS" ;;
"api repos/acme/shop/collaborators/stranger/permission") echo '{"permission": "read"}' ;;
"api repos/acme/shop/collaborators/"*/permission) echo '{"permission": "write"}' ;;
*) exit 1 ;;
esac`})
	run := func(step string, env ...string) ([]byte, error) {
		shell := exec.Command("bash", "-eo", "pipefail", "-c", scripts[step])
		shell.Dir, shell.Env = runner.Path("clone"), env
		shell.Env = append(shell.Env, "PATH="+runner.Path("bin")+":"+os.Getenv("PATH"), "HOME="+runner.Dir,
			"DOCKER_HOST=unix://"+runner.Path("no-engine.sock"), "GITHUB_REPOSITORY=acme/shop", "NUMBER=7", "AUTHOR=author", "HEAD="+head,
			"BASE=refs/remotes/origin/main", "GITHUB_OUTPUT="+runner.Path("output"), "GITHUB_STEP_SUMMARY="+runner.Path("summary"))
		return shell.CombinedOutput()
	}
	page := func(login, state, commit string, day int) string {
		return fmt.Sprintf(`[{"user":{"login":%q,"type":"User"},"state":%q,"commit_id":%q,"submitted_at":"2026-01-0%dT00:00:00Z"}]`, login, state, commit, day)
	}
	approval := page("owner", "APPROVED", head, 1)
	for reviews, want := range map[string]bool{
		"[]":                                  false,
		page("author", "APPROVED", head, 1):   false,
		page("stranger", "APPROVED", head, 1): false,
		page("owner", "APPROVED", "older", 1): false,
		approval + page("owner", "CHANGES_REQUESTED", head, 2): false,
		approval + page("owner", "COMMENTED", head, 2):         true,
	} {
		runner.Write(repotest.Files{"output": ""})
		out, failure := run("Fetch the head, and look for its approval", "REVIEWS="+reviews)
		output, err := os.ReadFile(runner.Path("output"))
		if failure != nil || err != nil || (string(output) == "approved="+head+"\n") != want {
			t.Errorf("%s gave %q: %v\n%s", reviews, output, failure, out)
		}
	}
	for _, approved := range []string{"", head} {
		if out, err := run("Verify", "APPROVED="+approved); (err == nil) != (approved != "") || !strings.Contains(string(out), "## nomArmy: human") {
			t.Errorf("approved %q: %v\n%s", approved, err, out)
		}
	}
}
