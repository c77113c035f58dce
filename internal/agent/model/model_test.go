package model_test

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
)

func client(t testing.TB, agent config.Agent) *model.Client {
	t.Helper()
	c, err := model.New(agent, "m")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheKeyGoesOnlyInItsHeader(t *testing.T) {
	key := rand.Text()
	t.Setenv("TEST_MODEL_KEY", key+"\n")
	elsewhere := modeltest.Start(t, modeltest.Turn{Text: "hello"})
	for provider, header := range map[string]string{"anthropic": "X-Api-Key", "openai": "Authorization"} {
		server := modeltest.Start(t,
			modeltest.Turn{Status: 401, Text: "wrong key " + key},
			modeltest.Turn{Status: 307, Header: http.Header{"Location": {elsewhere.URL + "/chat/completions"}}})
		agent := server.Agent(provider)
		agent.AuthEnv = "TEST_MODEL_KEY"
		for _, want := range []string{"401: wrong key [redacted]", "redirect is never followed"} {
			if _, err := client(t, agent).Ask(t.Context(), "s", "it is "+key, new(model.Usage)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: want %q, got %v", provider, want, err)
			}
		}
		if got := server.Requests(); len(got) != 2 || !strings.HasSuffix(got[0].Header.Get(header), key) || strings.Contains(got[0].Body, key) {
			t.Errorf("%s received %v", provider, got)
		}
	}
	if got := elsewhere.Requests(); got != nil {
		t.Errorf("a redirect was followed: %v", got)
	}
}

func TestAnAgentThatCannotWorkIsRefused(t *testing.T) {
	t.Setenv("TEST_MODEL_KEY", rand.Text())
	for want, agent := range map[string]config.Agent{
		"TEST_UNSET_KEY": {Provider: "openai", AuthEnv: "TEST_UNSET_KEY"},
		"base_url":       {Provider: "unheard-of", AuthEnv: "TEST_MODEL_KEY"},
		"only over http": {BaseURL: "http://models.invalid/v1", AuthEnv: "TEST_MODEL_KEY"},
	} {
		if _, err := model.New(agent, "m"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for _, header := range []http.Header{
		{"Retry-After": {"7200"}}, {"Retry-After-Ms": {"7200000"}}, {"Retry-After": {time.Now().Add(2 * time.Hour).UTC().Format(http.TimeFormat)}},
	} {
		server := modeltest.Start(t, modeltest.Turn{Status: 429, Header: header}, modeltest.Turn{Text: "too early"})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		text, err := client(t, server.Agent("openai")).Ask(ctx, "s", "q", new(model.Usage))
		if err == nil || !strings.Contains(err.Error(), "no time is left") {
			t.Errorf("%v: got %q, %v", header, text, err)
		}
	}
}

func TestOnlyWhatMayPassIsTriedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		first    modeltest.Turn
		requests int
	}{
		"a spending limit": {modeltest.Turn{Status: 429, Code: "enforced_spend_limit_reached"}, 1},
		"no quota":         {modeltest.Turn{Status: 429, Code: "insufficient_quota"}, 1},
		"told not to":      {modeltest.Turn{Status: 500, Header: http.Header{"X-Should-Retry": {"false"}}}, 1},
		"told to":          {modeltest.Turn{Status: 400, Header: http.Header{"X-Should-Retry": {"true"}, "Retry-After-Ms": {"1"}}}, 2},
	} {
		server := modeltest.Start(t, c.first, modeltest.Turn{Text: "hello"})
		_, err := client(t, server.Agent("anthropic")).Ask(t.Context(), "s", "q", new(model.Usage))
		if got := len(server.Requests()); got != c.requests || (err == nil) != (got == 2) {
			t.Errorf("%s: %d requests, %v", name, got, err)
		}
	}
}

func TestAGatewayWithoutResponsesGetsChatCompletions(t *testing.T) {
	server := modeltest.Start(t, modeltest.Turn{Status: 404}, modeltest.Turn{Text: "hello"})
	c := client(t, server.Agent("openai"))
	for range 2 {
		if _, err := c.Ask(t.Context(), "s", "q", new(model.Usage)); err != nil {
			t.Fatal(err)
		}
	}
	if got := server.Requests(); len(got) != 3 || got[0].Path != "/v1/responses" || got[2].Path != "/v1/chat/completions" {
		t.Errorf("got %v", got)
	}
}

func TestAKeyForManyWorkspacesNamesOne(t *testing.T) {
	t.Setenv("TEST_MODEL_KEY", modeltest.UnscopedKey)
	agent := modeltest.Start(t, modeltest.Turn{Text: "hello"}).Agent("anthropic")
	agent.AuthEnv, agent.WorkspaceID = "TEST_MODEL_KEY", "wrkspc_1"
	if _, err := client(t, agent).Ask(t.Context(), "s", "q", new(model.Usage)); err != nil {
		t.Error(err)
	}
}

// replay returns a function that has a client read a given response.
func replay(t testing.TB) func(provider, body string) (model.Reply, model.Usage, error) {
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		body := <-bodies
		if strings.HasPrefix(body, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return func(provider, body string) (reply model.Reply, usage model.Usage, err error) {
		bodies <- body
		c, err := model.New(config.Agent{Provider: provider, BaseURL: server.URL}, "m")
		if err == nil {
			reply, err = c.Complete(context.Background(), model.Request{Messages: []model.Message{{Text: "q"}}}, &usage)
		}
		return reply, usage, err
	}
}

var oddAnswers = []struct {
	name, provider, body string
	calls                []model.Call
	fault                string
}{
	{"no stream, no IDs, object arguments", "xai",
		`{"choices":[{"message":{"tool_calls":[{"function":{"name":"a","arguments":{"x":1}}},
			{"function":{"name":"b","arguments":"{}"}}]},"finish_reason":"stop"}]}`,
		[]model.Call{{ID: "call_1_0", Name: "a", Arguments: `{"x":1}`}, {ID: "call_1_1", Name: "b", Arguments: "{}"}}, ""},
	{"one index for all", "xai",
		`data: {"choices":[{"delta":{"tool_calls":[{"id":"1","function":{"name":"a"}},` +
			`{"id":"2","function":{"name":"b"}}]},"finish_reason":"stop"}]}` + "\n\n",
		[]model.Call{{ID: "1", Name: "a"}, {ID: "2", Name: "b"}}, ""},
	{"no stream", "anthropic", `{"type":"message","content":[{"type":"tool_use","id":"1","name":"a","input":{}}],"stop_reason":"tool_use"}`,
		[]model.Call{{ID: "1", Name: "a", Arguments: "{}"}}, ""},
	{"an error in the stream", "anthropic", `data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}` + "\n\n",
		nil, "Overloaded"},
	{"a refusal", "anthropic", `{"type":"message","stop_reason":"refusal"}`, nil, "declined"},
	{"no reason to stop", "xai", `data: {"choices":[{"delta":{"content":"half"}}]}` + "\n\ndata: [DONE]\n\n", nil, "cut short"},
	{"no stream", "openai", `{"status":"completed","output":[{"type":"function_call","call_id":"1","name":"a","arguments":"{}"}]}`,
		[]model.Call{{ID: "1", Name: "a", Arguments: "{}"}}, ""},
	{"a refusal", "openai", `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal"}]}]}`, nil, "declined"},
	{"a failure", "openai", `data: {"type":"response.failed","response":{"error":{"code":"server_error","message":"Oops"}}}` + "\n\n", nil, "Oops"},
	{"a web page", "openai", "<html>", nil, "could not be read"},
}

func TestOddAnswers(t *testing.T) {
	read := replay(t)
	for _, c := range oddAnswers {
		reply, usage, err := read(c.provider, c.body)
		if diff := cmp.Diff(c.calls, reply.Calls); diff != "" || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: %v\n%s", c.name, err, diff)
		}
		if usage.InputTokens == 0 || usage.OutputTokens == 0 {
			t.Errorf("%s was free: %+v", c.name, usage)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	read := replay(f)
	for _, c := range oddAnswers {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, provider := range modeltest.Providers() {
			reply, _, _ := read(provider, body)
			for _, call := range reply.Calls {
				if call.ID == "" || call.Name == "" {
					t.Errorf("a call cannot be answered: %+v", call)
				}
			}
		}
	})
}
