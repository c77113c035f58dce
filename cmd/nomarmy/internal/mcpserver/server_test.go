package mcpserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/cmd/nomarmy/internal/mcpserver"
	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
)

const contract = `verification:
  quick:
    commands: ['for t in tests/*_test.sh; do sh "$t" || exit 1; done']
trust:
  sensitive: [{paths: [billing.sh], reason: money}]
army:
  roles:
    builder: {agent: stand-in, description: builds}
`

type client struct {
	*mcp.ClientSession
	t        *testing.T
	repo     *nomarmy.Repo
	state    string
	progress atomic.Int32
	// leave ends the session, and waits for the server to end.
	leave func()
}

// connect serves a repository whose one agent runs each script in turn, as a job's whole work.
func connect(t *testing.T, scripts ...string) *client {
	turns := []modeltest.Turn{}
	for _, script := range scripts {
		arguments, _ := json.Marshal(map[string]string{"command": script})
		turns = append(turns, modeltest.Use("run", string(arguments)), modeltest.Turn{Text: "Done."})
	}
	r := repotest.New(t, repotest.Files{".nomarmy.yml": contract, "tests/base_test.sh": "true\n", "lib.py": "def total():\n    return 1\n"})
	options := nomarmy.Options{StateDir: t.TempDir(), CacheDir: t.TempDir(), ConfigDir: t.TempDir(), Sandbox: nomarmy.SandboxLocal}
	repotest.At(t, options.ConfigDir).Write(repotest.Files{
		"agents.yml": fmt.Sprintf("agents:\n  stand-in: {kind: local, base_url: %q, model: m}\n",
			modeltest.Start(t, append(turns, modeltest.Turn{})...).URL),
	})
	ours, theirs := mcp.NewInMemoryTransports()
	served := make(chan struct{})
	go func() {
		defer close(served)
		if err := mcpserver.Serve(t.Context(), theirs, r.Dir, options); err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
	}()
	c := &client{t: t, state: options.StateDir}
	var err error
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { c.progress.Add(1) },
	}).Connect(t.Context(), ours, nil)
	r.Must(err)
	c.repo, err = nomarmy.Open(t.Context(), r.Dir, options)
	r.Must(err)
	c.leave = func() { c.Close(); <-served }
	t.Cleanup(c.leave)
	return c
}

// call fails unless the reply holds each of wants, and returns the reply's id.
func (c *client) call(tool, arguments string, wants ...string) string {
	c.t.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken(tool)
	result, err := c.CallTool(c.t.Context(), params)
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		text = "error: " + text
	}
	for _, want := range wants {
		if !strings.Contains(text, want) {
			c.t.Fatalf("%s %s: no %s in %s", tool, arguments, want, text)
		}
	}
	var reply struct{ ID string }
	_ = json.Unmarshal([]byte(text), &reply) // not every reply has an id
	return reply.ID
}

func program(name, output string) string {
	return fmt.Sprintf(`echo 'echo %s' > %s.sh; echo 'test "$(sh %[2]s.sh)" = right' > tests/%[2]s_test.sh`, output, name)
}

func TestAFeatureOfThreeJobs(t *testing.T) {
	t.Parallel()
	c := connect(t, program("cart", "wrong"), "echo 'echo right' > cart.sh", program("billing", "right"), program("search", "right"))
	c.call("army", `{}`, `"builder"`)
	c.call("local_worker_config", `{}`, `"quick"`, `"money"`)
	c.call("local_worker_capacity", `{}`, `"slots":1`)
	c.call("repo_evidence", `{"op": "definitions", "query": "total"}`, "lib.py:1: def total():")
	run := c.call("run_start", `{"name": "shop", "max_jobs": 4}`, `"max_jobs":4`)
	rec := func(fields string) string {
		return fmt.Sprintf(`{"army_role": "builder", "run_id": %q, %s}`, run, fields)
	}

	blocked := c.call("local_worker", rec(`"task": "Add a cart", "repair": 0`), `"verdict":"blocked"`, `"remedies":{"verification-failed"`)
	cart := c.call("local_worker_start", rec(`"continue_from": "`+blocked+`"`), `"state"`)
	c.call("local_worker_status", `{"job_id": "`+cart+`", "wait_seconds": 600, "patch": true}`, `"verdict":"accept"`, "cart_test.sh")
	billing := c.call("local_worker", rec(`"task": "Add billing"`), `"verdict":"human"`, `"gate":"awaits-person"`)
	c.call("integrate", `{"job_ids": ["`+billing+`"], "into": "main"}`, `"integrated":false`, "needs a person")
	c.call("local_workers", `{"jobs": [`+rec(`"task": "Add search"`)+`, {"task": "x", "agent": "nobody"}]}`, `"verdict":"accept"`, `"state":"failed"`)
	c.call("local_worker", rec(`"task": "One too many"`), "error: ", "limit")

	c.call("check", `{"head": "agent/`+billing+`"}`, `"verdict":"human"`)
	c.call("verify", `{"head": "agent/`+cart+`"}`, `"status":"proven"`)
	c.call("run_status", `{"run_id": "`+run+`"}`, `"level":"human"`)
	c.call("run_finish", `{"run_id": "`+run+`"}`, `"gated":["`+billing+`"]`, `"pullRequest"`)
	c.call("local_worker_jobs", `{"limit": 1}`, `"total":4`)
	c.call("local_worker_sweep", `{"dry_run": true, "older_than_hours": 0}`, `"kept"`, billing)
	c.call("local_worker_sweep", `{}`, `"removed":[]`)
	c.call("local_worker_cleanup", `{"job_id": "`+billing+`"}`, "error: ", "no other branch")
	repotest.At(t, c.state).Write(repotest.Files{"jobs/" + cart + "/record.json": "{"})
	c.call("local_worker_jobs", `{}`, `"total":3`, "is damaged")
	c.call("local_worker_status", `{"job_id": "`+cart+`"}`, "error: ", "is damaged")
	c.call("local_worker_sweep", `{"dry_run": true, "older_than_hours": 0}`, billing, "is damaged")
	if c.progress.Load() == 0 {
		t.Error("no progress was reported")
	}
}

func TestNoToolTakesAPersonsDecision(t *testing.T) {
	t.Parallel()
	c := connect(t)
	for tool, err := range c.Tools(t.Context(), nil) {
		schema, _ := json.Marshal(tool.InputSchema)
		if reply, _ := json.Marshal(tool.OutputSchema); !strings.HasSuffix(string(reply), `"type":"object"}`) {
			t.Errorf("%s replies with %s", tool.Name, reply)
		}
		for _, word := range []string{"_ack", "acknowledg", "approve", "sandbox", "config_file"} {
			if err != nil || strings.Contains(tool.Name+string(schema), word) {
				t.Errorf("%s takes %s (%v)", tool.Name, word, err)
			}
		}
	}
	c.call("check", `{"approved": "HEAD"}`, "error: ")
}

func TestJobsEndWhenCancelledOrLeft(t *testing.T) {
	t.Parallel()
	c := connect(t, "sleep 600", "sleep 600")
	left := c.call("local_worker_start", `{"task": "Wait", "agent": "stand-in"}`)
	cancelled := c.call("local_worker_start", `{"task": "Wait", "agent": "stand-in"}`)
	c.call("local_worker_status", `{"job_id": "`+cancelled+`"}`, `"state":"queued"`)
	c.call("local_worker_cancel", `{"job_id": "`+cancelled+`"}`, `"state":"interrupted"`)
	c.leave()
	if record, err := c.repo.Job(left); err != nil || record.State != job.Interrupted || strings.Contains(record.Error, "died") {
		t.Errorf("%+v, %v", record, err)
	}
}
