package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// responses is a request in OpenAI's Responses protocol.
type responses struct {
	Model, Instructions string
	MaxTokens           int `json:"max_output_tokens"`
	Stream              bool
	Store               *bool
	Reasoning           struct{ Effort string }
	Tools               []struct {
		Type, Name, Description string
		Parameters              json.RawMessage
		Strict                  *bool
	}
	Input []struct {
		Type, ID, Role, Name, Arguments, Status, Phase string
		Output                                         *string
		Content, Summary                               json.RawMessage
		CallID                                         string `json:"call_id"`
		Encrypted                                      string `json:"encrypted_content"`
	}
}

func (r *responses) check(http.Header) error {
	const leastTokens = 16
	var p pairing
	p.require(r.Model != "" && r.MaxTokens >= leastTokens && len(r.Input) > 0, "it needs a model, input and at least 16 tokens")
	p.require(r.Store != nil && !*r.Store, "the conversation would be stored")
	for _, tool := range r.Tools {
		p.require(tool.Type == "function" && tool.Name != "" && tool.Strict != nil && !*tool.Strict, "a tool with optional arguments cannot be strict")
	}
	reasoned := map[string]bool{}
	for i, item := range r.Input {
		// An ID ends in the number of its reply.
		reply := item.ID[strings.LastIndex(item.ID, "_")+1:]
		switch item.Type {
		case "reasoning":
			reasoned[reply] = true
			p.require(item.Encrypted == "sealed"+reply && item.Summary != nil, "reasoning is not stored, so it needs its content")
			p.require(i+1 < len(r.Input) && strings.HasSuffix(r.Input[i+1].ID, "_"+reply), "reasoning lacks the item that followed it")
		case "function_call":
			p.calls = append(p.calls, item.CallID)
			p.require(json.Valid([]byte(item.Arguments)), "a call's arguments are not JSON")
		case "function_call_output":
			p.results = append(p.results, item.CallID)
			p.require(item.Output != nil, "a result has no output")
		default:
			p.require(item.Role != "" && item.Content != nil, "a message needs a role and content")
		}
		p.require(item.ID == "" || reasoned[reply], "an item lacks the reasoning that led to it")
	}
	return p.settled()
}

func (r *responses) answer(t Turn, n int) (content, ending []string) {
	items := []string{fmt.Sprintf(`{"type":"reasoning","id":"rs_%d","summary":[],"encrypted_content":"sealed%[1]d"}`, n)}
	if t.Text != "" {
		const message = `{"type":"message","id":"msg_%d","role":"assistant","status":"completed","phase":"commentary","content":[%s]}`
		items = append(items, fmt.Sprintf(message, n, fmt.Sprintf(`{"type":"output_text","text":%s,"annotations":[]}`, quote(t.Text))))
	}
	for i, call := range t.Calls {
		const item = `{"type":"function_call","id":"fc%[2]d_%[1]d","call_id":"c%[1]d_%[2]d","name":%[3]q,"arguments":%[4]s,"status":"completed"}`
		items = append(items, fmt.Sprintf(item, n, i, call[0], quote(call[1])))
	}
	content = []string{`{"type":"response.created","response":{"status":"in_progress","output":[],"usage":null,"error":null}}`}
	for i, item := range items {
		content = append(content, fmt.Sprintf(`{"type":"response.output_item.done","output_index":%d,"item":%s}`, i, item))
	}
	const usage = `{"input_tokens":1000,"output_tokens":100,"input_tokens_details":{"cached_tokens":600,"cache_write_tokens":80}}`
	return content, []string{fmt.Sprintf(`{"type":"response.%s","response":{"status":%[1]q,"incomplete_details":%s,"output":[%s],"usage":%s}}`,
		t.stop("completed", "completed", "incomplete"), t.stop("null", "null", `{"reason":"max_output_tokens"}`), strings.Join(items, ","), usage)}
}
