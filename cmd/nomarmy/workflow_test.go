package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/manual"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

// documentedYAML is the n-th such block of a page.
func documentedYAML(t *testing.T, page string, n int) string {
	pages := manual.Pages(t, moduleRoot)
	return pages[slices.IndexFunc(pages, func(p manual.Page) bool { return filepath.Base(p.Path) == page })].Blocks("yaml")[n]
}

func TestWorkflowsPassActionlint(t *testing.T) {
	enginetest.NeedProgram(t, "actionlint")
	dir := repotest.At(t, t.TempDir())
	dir.Write(repotest.Files{"0.yml": documentedYAML(t, "ci.md", 0), "1.yml": documentedYAML(t, "ci.md", 1)})
	own, _ := filepath.Glob(moduleRoot + "/.github/workflows/*.yml")
	if out, err := exec.Command("actionlint", append(own, dir.Path("0.yml"), dir.Path("1.yml"))...).CombinedOutput(); err != nil || len(own) == 0 {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestWorkflowAndHookEditsNeedAPerson(t *testing.T) {
	workflow, gitlab, hooks := documentedYAML(t, "ci.md", 0), documentedYAML(t, "ci.md", 2), documentedYAML(t, "hooks.md", 0)
	for _, edit := range []struct{ file, text, old, new string }{
		{".github/workflows/nomarmy.yml", workflow, "gate@main", "gate@mine"},
		{".github/workflows/nomarmy.yml", workflow, "workflows: [changed]", "workflows: [other]"},
		{".gitlab-ci.yml", gitlab, "[3, 4]", "[1, 3, 4]"},
		{".pre-commit-config.yaml", hooks, "      - id: nomarmy\n", ""},
	} {
		r := repotest.New(t, repotest.Files{edit.file: edit.text})
		r.Write(repotest.Files{edit.file: strings.Replace(edit.text, edit.old, edit.new, 1)})
		if out, _ := exec.Command("nomarmy", "check", "--repo", r.Dir).CombinedOutput(); !strings.Contains(string(out), "human trust-config") {
			t.Errorf("replacing %q gave:\n%s", edit.old, out)
		}
	}
}

// standInGH answers as GitHub does for one repository, in which all but stranger may write.
const standInGH = `#!/bin/sh
case ${2#repos/acme/shop/} in
"pulls?state=open"*) echo "[$PULL]" ;;
pulls/7) echo "$PULL" ;;
pulls/7/reviews) echo "$REVIEWS" ;;
issues/7/events) echo "$EVENTS" ;;
collaborators/stranger/permission) echo '{"permission": "read"}' ;;
collaborators/*/permission) echo '{"permission": "write"}' ;;
statuses/*) echo "$*" > ../posted ;;
*) exit 1 ;;
esac`

// A gate runs the action's steps, with each step's outputs as the next one's variables.
type gate struct {
	*repotest.Repo
	env []string
}

func (g *gate) step(name string, env ...string) string {
	script, _ := filepath.Abs(moduleRoot + "/.github/actions/gate/gate.sh")
	g.Write(repotest.Files{"output": ""})
	shell := exec.Command("bash", script, name)
	shell.Dir, shell.Env = g.Path("clone"), slices.Concat(g.env, env)
	if out, err := shell.CombinedOutput(); err != nil {
		g.T.Fatalf("%s: %v\n%s", name, err, out)
	}
	outputs, _ := os.ReadFile(g.Path("output"))
	for line := range strings.Lines(string(outputs)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		g.env = append(g.env, strings.ToUpper(name)+"="+value)
	}
	return string(outputs)
}

func TestTheActionTakesOnlyAnotherWritersWord(t *testing.T) {
	t.Parallel()
	enginetest.NeedProgram(t, "jq")
	origin := repotest.New(t, repotest.Files{
		".nomarmy.yml": "verification: {quick: {commands: ['false']}, full: {commands: [test -e rate.txt]}}\n" +
			"trust: {sensitive: [{paths: [rate.txt], reason: money}]}\n",
	})
	g, base := &gate{Repo: repotest.At(t, t.TempDir())}, origin.Git("rev-parse", "HEAD")
	g.Git("clone", "--quiet", origin.Dir, "clone")
	origin.Git("switch", "--quiet", "--detach")
	head := origin.Commit("refactor: rate", repotest.Files{"rate.txt": "2\n"})
	g.Write(repotest.Files{"bin/gh": standInGH})
	g.env = []string{
		"PATH=" + g.Path("bin") + ":" + os.Getenv("PATH"), "HOME=" + g.Dir, "DOCKER_HOST=unix://" + g.Path("no-engine.sock"), "RUNNER_TEMP=" + g.Dir,
		"GITHUB_REPOSITORY=acme/shop", "GITHUB_SERVER_URL=https://forge.test", "GITHUB_RUN_ID=1", "GITHUB_OUTPUT=" + g.Path("output"),
		"GITHUB_STEP_SUMMARY=" + g.Path("summary"), "EVENT=pull_request", "HEAD=" + head,
		"DEFAULT_BRANCH=main", "LABEL=refactor", "REVIEWS=[]", "EVENTS=[]",
		fmt.Sprintf(`PULL={"number":7,"user":{"login":"author"},"head":{"sha":%q},"base":{"ref":"main"}}`, head),
	}
	review := func(login, state, commit string, day int) string {
		return fmt.Sprintf(`[{"user":{"login":%q,"type":"User"},"state":%q,"commit_id":%q,"submitted_at":"2026-01-0%dT00:00:00Z"}]`,
			login, state, commit, day)
	}
	label := func(login, event string) string {
		return fmt.Sprintf(`[{"event":%q,"label":{"name":"refactor"},"actor":{"login":%q,"type":"User"}}]`, event, login)
	}
	approval := "REVIEWS=" + review("owner", "APPROVED", head, 1)
	for given, want := range map[string]string{
		"REVIEWS=" + review("author", "APPROVED", head, 1):              "",
		"REVIEWS=" + review("stranger", "APPROVED", head, 1):            "",
		"REVIEWS=" + review("owner", "APPROVED", "older", 1):            "",
		approval + review("owner", "CHANGES_REQUESTED", head, 2):        "",
		approval + review("owner", "COMMENTED", head, 2):                " --approved=" + head,
		"EVENTS=" + label("author", "labeled"):                          "",
		"EVENTS=" + label("owner", "labeled") + label("x", "unlabeled"): "",
		"EVENTS=" + label("owner", "labeled"):                           " --refactor",
	} {
		if got := g.step("find", given); !strings.HasSuffix(got, "flags="+want+"\n") {
			t.Errorf("%s gave %q", given, got)
		}
	}
	queued := []string{approval, "EVENT=merge_group", "BRANCH=gh-readonly-queue/main/pr-7-" + base}
	for i, given := range [][]string{nil, {approval}, queued} {
		g.step("find", given...)
		g.step("verify")
		g.step("post")
		posted, _ := os.ReadFile(g.Path("posted"))
		if !strings.Contains(string(posted), "context=nomarmy/main") || strings.Contains(string(posted), "state=success") != (i > 0) {
			t.Errorf("%q posted %s", given, posted)
		}
	}
}
