package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// UnscopedKey is a key that spans workspaces, so that a request has to name one.
const UnscopedKey = "unscoped"

// messages is a request in Anthropic's protocol.
type messages struct {
	Model, System string
	MaxTokens     int `json:"max_tokens"`
	Stream        bool
	Tools         json.RawMessage
	Thinking      json.RawMessage
	OutputConfig  json.RawMessage `json:"output_config"`
	Messages      []struct {
		Role    string
		Content []block
	}
}

type block struct {
	Type, ID, Name, Text, Signature, Content string
	Thinking                                 *string
	Input                                    map[string]any
	CallID                                   string          `json:"tool_use_id"`
	IsError                                  bool            `json:"is_error"`
	Cache                                    json.RawMessage `json:"cache_control"`
}

// signature binds a thought to its place, and to all that came before its message.
func (r *messages) signature(message, place int) string {
	past := sha256.New()
	fmt.Fprint(past, r.System, string(r.Tools), place)
	for _, m := range r.Messages[:message] {
		for _, b := range m.Content {
			fmt.Fprint(past, m.Role, b.Type, b.ID, b.Text, b.Signature, b.Content, b.Input)
		}
	}
	return fmt.Sprintf("%.8x", past.Sum(nil))
}

func (r *messages) check(header http.Header) error {
	var p pairing
	p.require(r.Model != "" && r.MaxTokens > 0 && len(r.Messages) > 0, "it needs a model, max_tokens and messages")
	p.require(header.Get("Anthropic-Version") == "2026-10-21", "it lacks the current version")
	p.require(header.Get("X-Api-Key") != UnscopedKey || header.Get("Anthropic-Workspace-Id") != "", "this key needs a workspace")
	for i, m := range r.Messages {
		p.require(len(m.Content) > 0, "a message is empty")
		if m.Role == "assistant" && p.settled() != nil {
			break
		}
		for place, b := range m.Content {
			switch b.Type {
			case "tool_use":
				p.calls = append(p.calls, b.ID)
			case "tool_result":
				p.results = append(p.results, b.CallID)
			case "thinking":
				p.require(b.Thinking != nil && b.Signature == r.signature(i, place), "a thinking block was moved, or what came before it has changed")
			default:
				p.require(b.Type == "text" && strings.TrimSpace(b.Text) != "", "a block is empty or unknown")
			}
		}
	}
	return p.settled()
}

func (r *messages) answer(t Turn, n int) (content, ending []string) {
	const usage = `{"input_tokens":320,"cache_creation_input_tokens":80,"cache_read_input_tokens":600,"output_tokens":1}`
	content = []string{`{"type":"message_start","message":{"usage":` + usage + `}}`, `{"type":"ping"}`}
	index := 0
	add := func(start, delta string, parts ...[]byte) {
		content = append(content, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start))
		for _, part := range parts {
			content = append(content, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%s:%s}}`, index, delta, part))
		}
		content = append(content, fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index))
		index++
	}
	think := func() {
		add(`{"type":"thinking","thinking":""}`, `"type":"signature_delta","signature"`, quote(r.signature(len(r.Messages), index)))
	}
	if text := halves(t.Text); t.Text != "" || t.Calls == nil {
		think()
		add(`{"type":"text","text":""}`, `"type":"text_delta","text"`, text[:]...)
	}
	for i, call := range t.Calls {
		think()
		arguments := halves(call[1])
		start := fmt.Sprintf(`{"type":"tool_use","id":"c%d_%d","name":%q,"input":{}}`, n, i, call[0])
		add(start, `"type":"input_json_delta","partial_json"`, arguments[:]...)
	}
	return content, []string{
		fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":100}}`, t.stop("end_turn", "tool_use", "max_tokens")),
		`{"type":"message_stop"}`,
	}
}
