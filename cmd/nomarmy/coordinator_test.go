//go:build installs

package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestInstallTheOfficialMCPClientAndBuildAFeature(t *testing.T) {
	enginetest.NeedProgram(t, "python3")
	r := repotest.New(t, repotest.Files{
		".nomarmy.yml": "verification: {quick: {commands: ['for t in tests/*_test.sh; do sh $t || exit 1; done']}}\n" +
			"policy: {require_verification: true}\n",
		"refund.sh": "echo $1\n", "tests/refund_test.sh": "sh refund.sh 1\n",
	})
	run := func(env []string, command ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir, cmd.Env = r.Dir, env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
	python := filepath.Join(t.TempDir(), "bin", "python")
	run(nil, "python3", "-m", "venv", filepath.Dir(filepath.Dir(python)))
	run(nil, python, "-m", "pip", "install", "--quiet", "mcp==2.4.1")

	env, servers := append(isolated(t.TempDir()), "KEY="+repotest.Token()), map[string]*modeltest.Server{}
	for _, agent := range []struct {
		name, provider, model, path string
		scripts                     []string
	}{
		{"anthropic", "anthropic", "claude-fable-5-1", "/v1/messages", []string{"echo '! sh refund.sh -1' > tests/negative_test.sh"}},
		{"router", "openai-compatible", "deepseek-v4", "/v1/chat/completions", []string{
			`echo 'echo ${1:-0}' > refund.sh; echo 'test "$(sh refund.sh)" = 0' > tests/zero_test.sh`,
		}},
		{"openai", "openai", "gpt-6", "/v1/responses", []string{
			"echo true > tests/negative_test.sh",
			"echo '[ $1 -ge -5 ] && echo $1' > refund.sh",
			"sed -i s/-5/0/ refund.sh",
			"grep -q '^<<<<<<<' refund.sh && git diff --quiet HEAD -- tests/zero_test.sh && echo '[ ${1:-0} -ge 0 ] && echo ${1:-0}' > refund.sh",
		}},
	} {
		turns := []modeltest.Turn{{Text: "ready"}}
		for _, script := range agent.scripts {
			arguments, err := json.Marshal(map[string]string{"command": script})
			r.Must(err)
			turns = append(turns, modeltest.Use("run", string(arguments)), modeltest.Turn{Text: "STATUS: done"})
		}
		servers[agent.path] = modeltest.Start(t, turns...)
		run(env, "nomarmy", "agents", "add", agent.name, "--provider", agent.provider, "--model", agent.model,
			"--auth-env", "KEY", "--base-url", servers[agent.path].URL)
	}
	script, err := filepath.Abs("testdata/coordinator.py")
	r.Must(err)
	run(env, python, script)
	for path, server := range servers {
		if requests := server.Requests(); len(requests) < 3 || requests[len(requests)-1].Path != path {
			t.Errorf("%s got %v", path, requests)
		}
	}
	if got := r.Git("show", "--name-only", "--format=%s"); !strings.HasPrefix(got, "Refuse negative refunds\n\nrefund.sh\ntests/negative_test.sh") {
		t.Errorf("main ends in:\n%s", got)
	}
}
