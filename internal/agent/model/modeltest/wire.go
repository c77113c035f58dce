package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

// halves splits text as a stream would.
func halves(text string) [2][]byte {
	runes := []rune(text)
	return [2][]byte{quote(string(runes[:len(runes)/2])), quote(string(runes[len(runes)/2:]))}
}

func (t Turn) stop(plain, calls, length string) string {
	switch {
	case t.OutOfTokens:
		return length
	case t.Calls != nil:
		return calls
	}
	return plain
}

func (t Turn) anthropic(n int) (content, ending []string) {
	content = []string{`{"type":"message_start","message":{"usage":{"input_tokens":400,"cache_read_input_tokens":600,"output_tokens":1}}}`, `{"type":"ping"}`}
	block := func(index int, start, delta string, parts ...[]byte) {
		content = append(content, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start))
		for _, part := range parts {
			content = append(content, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%s:%s}}`, index, delta, part))
		}
		content = append(content, fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index))
	}
	text := halves(t.Text)
	block(0, `{"type":"thinking","thinking":""}`, `"type":"signature_delta","signature"`, quote("signed"))
	block(1, `{"type":"text","text":""}`, `"type":"text_delta","text"`, text[:]...)
	for i, call := range t.Calls {
		arguments := halves(call[1])
		block(i+2, fmt.Sprintf(`{"type":"tool_use","id":"c%d_%d","name":%q,"input":{}}`, n, i, call[0]), `"type":"input_json_delta","partial_json"`, arguments[:]...)
	}
	return content, []string{
		fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":100}}`, t.stop("end_turn", "tool_use", "max_tokens")),
		`{"type":"message_stop"}`,
	}
}

func (t Turn) openAI(n int) (content, ending []string) {
	delta := func(fields string) {
		content = append(content, `{"choices":[{"index":0,"delta":{`+fields+`},"finish_reason":null}],"usage":null}`)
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
	return content, []string{
		fmt.Sprintf(`{"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, t.stop("stop", "tool_calls", "length")),
		`{"choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":100,"total_tokens":1100,"prompt_tokens_details":{"cached_tokens":600}}}`,
		"[DONE]",
	}
}

type message struct {
	Role    string
	Content json.RawMessage
	CallID  string `json:"tool_call_id"`
	Calls   []struct {
		ID       string
		Function struct{ Arguments string }
	} `json:"tool_calls"`
}

// checkRequest wants each call answered at once and in order, and no empty text or unsigned thinking.
func checkRequest(r *http.Request, body []byte) error {
	var request struct {
		Model    string
		Messages []message
	}
	if err := json.Unmarshal(body, &request); err != nil || request.Model == "" || request.Messages == nil {
		return errors.New("it needs a model and messages")
	}
	if r.URL.Path != "/v1/chat/completions" && (r.URL.Path != "/v1/messages" || r.Header.Get("Anthropic-Version") == "") {
		return fmt.Errorf("%s is no endpoint, or lacks its version", r.URL.Path)
	}
	var calls, results []string
	for _, m := range request.Messages {
		if m.Role == "assistant" && !slices.Equal(calls, results) {
			break
		}
		made, answered, err := m.ids()
		if err != nil {
			return err
		}
		calls, results = append(calls, made...), append(results, answered...)
	}
	if !slices.Equal(calls, results) {
		return fmt.Errorf("the calls %v have the results %v", calls, results)
	}
	return nil
}

func (m message) ids() (calls, results []string, _ error) {
	if m.Role == "tool" {
		results = append(results, m.CallID)
	}
	for _, call := range m.Calls {
		if calls = append(calls, call.ID); !json.Valid([]byte(call.Function.Arguments)) {
			return nil, nil, errors.New("a call's arguments are not JSON")
		}
	}
	var blocks []struct {
		Type, ID, Text, Signature string
		Thinking                  *string
		CallID                    string `json:"tool_use_id"`
	}
	_ = json.Unmarshal(m.Content, &blocks) // plain text has no blocks
	for _, b := range blocks {
		switch {
		case b.Type == "tool_use" && blocks[0].Type == "thinking":
			calls = append(calls, b.ID)
		case b.Type == "tool_result":
			results = append(results, b.CallID)
		case b.Type == "text" && strings.TrimSpace(b.Text) != "", b.Type == "thinking" && b.Thinking != nil && b.Signature == "signed":
		default:
			return nil, nil, fmt.Errorf("a %s block is empty, or has lost its thinking", b.Type)
		}
	}
	return calls, results, nil
}
