package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// chat is a request in the Chat Completions protocol. It is held to the demands of OpenAI, OpenRouter and DeepSeek at once.
type chat struct {
	Model         string
	Stream        bool
	StreamOptions json.RawMessage `json:"stream_options"`
	MaxTokens     int             `json:"max_tokens"`
	MaxCompletion int             `json:"max_completion_tokens"`
	Effort        string          `json:"reasoning_effort"`
	Tools         []json.RawMessage
	Messages      []struct {
		Role, Content string
		CallID        string   `json:"tool_call_id"`
		Reasoning     *string  `json:"reasoning_content"`
		Details       []detail `json:"reasoning_details"`
		Calls         []struct {
			ID, Type string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
}

type detail struct {
	Type, Text, Signature, Data string
	Index                       int
}

func (r *chat) check(http.Header) error {
	var p pairing
	p.require(r.Model != "" && len(r.Messages) > 0, "it needs a model and messages")
	p.require(r.Tools == nil || !strings.HasPrefix(r.Model, "gpt-"), "this model takes function tools only on /v1/responses")
	details := []detail{{Type: "reasoning.text", Text: "hm", Signature: "signed"}, {Type: "reasoning.encrypted", Data: "sealed"}}
	for _, m := range r.Messages {
		if m.Role == "tool" {
			p.results = append(p.results, m.CallID)
		}
		if m.Role != "assistant" || p.settled() != nil {
			continue
		}
		p.require(m.Reasoning != nil, "a message of the model's lacks reasoning_content")
		p.require(slices.Equal(m.Details, details), "reasoning_details are lost, or in pieces")
		for _, call := range m.Calls {
			p.calls = append(p.calls, call.ID)
			p.require(json.Valid([]byte(call.Function.Arguments)), "a call's arguments are not JSON")
		}
	}
	return p.settled()
}

func (r *chat) answer(t Turn, n int) (content, ending []string) {
	delta := func(fields string) {
		content = append(content, `{"choices":[{"index":0,"delta":{`+fields+`},"finish_reason":null}],"usage":null}`)
	}
	// Some later replies have no reasoning as text.
	if len(r.Messages) <= 2 || n%3 != 1 {
		delta(`"reasoning_content":"hm"`)
	}
	for _, piece := range []string{`text","text":"h"`, `text","text":"m"`, `text","signature":"signed"`, `encrypted","data":"sealed"`} {
		delta(`"reasoning_details":[{"index":0,"type":"reasoning.` + piece + `}]`)
	}
	for _, part := range halves(t.Text) {
		delta(fmt.Sprintf(`"content":%s`, part))
	}
	for i, call := range t.Calls {
		delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"id":"c%d_%d","type":"function","function":{"name":%q,"arguments":""}}]`, i, n, i, call[0]))
		for _, part := range halves(call[1]) {
			delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, part))
		}
	}
	const details = `"prompt_tokens_details":{"cached_tokens":600,"cache_write_tokens":80}`
	return content, []string{
		fmt.Sprintf(`{"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, t.stop("stop", "tool_calls", "length")),
		`{"choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":100,"total_tokens":1100,` + details + `}}`,
		"[DONE]",
	}
}
