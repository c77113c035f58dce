package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestANewcomerGetsToAVerifiedJob(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{
		".nomarmy.yml": "verification: {quick: {commands: [sh tests/refund_test.sh]}}\n", "refund.sh": "echo $1\n", "tests/refund_test.sh": "true\n",
	})
	home, key := repotest.At(t, t.TempDir()), repotest.Token()
	const before = "# mine\nagents:\n  old: {kind: local, model: m} # keep\n"
	home.Write(repotest.Files{".config/nomarmy/agents.yml": before})
	call, err := json.Marshal(map[string]string{"command": mend})
	r.Must(err)
	server := modeltest.Start(t, modeltest.Turn{Status: 401, Text: "wrong key"}, modeltest.Turn{Text: "ready"},
		modeltest.Use("run", string(call)), modeltest.Turn{Text: "STATUS: done"})
	add := "agents add openai --model gpt-6 --base-url " + server.URL
	for _, step := range [][2]string{
		{"agents add anthropic --model m", "ANTHROPIC_API_KEY, which holds the agent's key, is not set"},
		{add, "nothing was written"}, {add, "Next: nomarmy run 'TASK' --role builder"}, {add, "--force"},
		{"run Mend --role builder --sandbox local", "proven"}, {"jobs 2 --transcript", "call run\n  | command: echo"}, {"jobs 2 --watch", "was committed"},
	} {
		cmd := exec.CommandContext(t.Context(), "nomarmy", strings.Fields(step[0])...)
		cmd.Dir, cmd.Env = r.Dir, append(isolated(home.Dir), "OPENAI_API_KEY="+key)
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), step[1]) {
			t.Fatalf("nomarmy %s did not print %q:\n%s", step[0], step[1], out)
		}
	}
	text, err := os.ReadFile(home.Path(".config/nomarmy/agents.yml"))
	if err != nil || !strings.HasPrefix(string(text), before) || strings.Contains(string(text), key) {
		t.Errorf("agents.yml is now:\n%s%v", text, err)
	}
}
