package e2e

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

const reportOfSuccess = "STATUS: done\nTESTS: pass\nNOT_DONE: none\nNOTE: add adds"

func TestAnAgentCompletesAJobThroughFaults(t *testing.T) {
	key := rand.Text()
	t.Setenv("TEST_AGENT_KEY", key)
	harm := []modeltest.Call{{"run", `{"command":"touch from-a-cut-stream"}`}}
	for _, provider := range modeltest.Providers() {
		t.Run(provider, func(t *testing.T) {
			server := modeltest.Start(t,
				modeltest.Turn{Status: 429, Header: http.Header{"Retry-After": {"0.01"}}},
				modeltest.Turn{Text: "Looking.", Calls: []modeltest.Call{{"search", `{"pattern":"echo"}`}, {"read", `{"path":"add.sh"}`}}},
				modeltest.Turn{Calls: harm, Drop: true},
				modeltest.Turn{Calls: []modeltest.Call{{"edit", `{"path":"add.sh","old":"-`}, {"patch", `{}`}, {"edit", `["add.sh"]`}}},
				modeltest.Turn{Calls: harm, Short: true},
				modeltest.Use("edit", `{"path":"add.sh","old":" - ","new":" + "}`),
				modeltest.Turn{Status: 529},
				modeltest.Use("edit", `{"path":"tests/sum_test.sh","old":"","new":"test \"$(sh add.sh 2 3)\" = 5\n"}`),
				modeltest.Use("run", `{"command":"sh tests/sum_test.sh && echo \"key=<$TEST_AGENT_KEY>\" | tr '<>' '()'"}`),
				modeltest.Turn{Text: reportOfSuccess})
			agent := server.Agent(provider)
			agent.AuthEnv = "TEST_AGENT_KEY"
			worker, err := nomarmy.AgentWorker(agent, "")
			if err != nil {
				t.Fatal(err)
			}
			r := repotest.New(t, calculator(""))
			record, err := open(t, r.Dir, nomarmy.Options{}).Run(t.Context(), nomarmy.Job{Task: "Mend add", Worker: worker})
			if err != nil {
				t.Fatal(err)
			}
			wantKinds(t, &record.Report)
			if got := r.Git("diff", "--name-only", "main", record.Branch); got != "add.sh\ntests/sum_test.sh" {
				t.Errorf("committed:\n%s", got)
			}
			last := server.Requests()[9].Body
			for _, want := range []string{"add.sh:1:echo", "not valid JSON", "there is no tool", "do not fit", "key=()"} {
				if !strings.Contains(last, want) {
					t.Errorf("the model was never told %q:\n%s", want, last)
				}
			}
			// The two cut streams are paid for too.
			if u := record.Usage; u.Turns != 6 || u.InputTokens <= 7000 || u.OutputTokens <= 600 || !u.Unpriced || record.WorkerReport != reportOfSuccess {
				t.Errorf("the record has %+v and the report %q", u, record.WorkerReport)
			}
			if saved, _ := json.Marshal(record); strings.Contains(string(saved), key) {
				t.Error("the record holds the key")
			}
		})
	}
}
