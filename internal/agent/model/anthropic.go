package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
)

// object is a JSON object on its way out.
type object = map[string]any

// anthropic is the Messages protocol.
type anthropic struct{ model, effort string }

func (anthropic) path() string { return "/v1/messages" }

func anthropicHeader(header http.Header, key, workspace string) {
	header.Del("Authorization")
	header.Set("X-Api-Key", key)
	header.Set("Anthropic-Version", "2026-10-21")
	if workspace != "" {
		header.Set("Anthropic-Workspace-Id", workspace)
	}
}

func (p anthropic) body(request Request) any {
	var messages, tools []object
	for i, m := range request.Messages {
		// The mark lets the next turn read all of this one from the cache.
		messages = append(messages, anthropicMessage(m, i == len(request.Messages)-1 && request.Tools != nil))
	}
	body := object{"model": p.model, "max_tokens": request.MaxTokens, "stream": true, "system": request.System, "messages": messages}
	for _, tool := range request.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema})
		body["tools"] = tools
	}
	if p.effort != "" {
		body["thinking"], body["output_config"] = object{"type": "adaptive"}, object{"effort": p.effort}
	}
	return body
}

func anthropicMessage(m Message, cached bool) object {
	var content []any
	for _, result := range m.Results {
		content = append(content, object{"type": "tool_result", "tool_use_id": result.ID, "content": result.Text, "is_error": result.Failed})
	}
	content = append(content, m.replay(object{"type": "text", "text": m.Text}, func(call Call) any {
		return object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.replayed()}
	})...)
	if cached && len(content) > 0 {
		if last, ours := content[len(content)-1].(object); ours {
			last["cache_control"] = object{"type": "ephemeral"}
		}
	}
	return object{"role": m.role(), "content": content}
}

type anthropicBlock struct {
	Type, ID, Name, Text, Thinking, Signature, Data string
	Input                                           json.RawMessage
	// streamed is the text, thinking or input that came in deltas.
	streamed []byte
}

// AnthropicUsage is the usage object of the Messages protocol.
type AnthropicUsage struct {
	Input        int `json:"input_tokens"`
	CacheRead    int `json:"cache_read_input_tokens"`
	CacheWritten int `json:"cache_creation_input_tokens"`
	Output       int `json:"output_tokens"`
}

func (u AnthropicUsage) tokens() tokens {
	return tokens{u.Input, u.CacheRead, u.CacheWritten, u.Output}
}

type anthropicEvent struct {
	Type    string
	Index   int
	Error   *wireError
	Usage   AnthropicUsage
	Message struct{ Usage AnthropicUsage }
	Block   anthropicBlock `json:"content_block"`
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
	// These two belong to an answer that is not streamed.
	Content    []anthropicBlock
	StopReason string `json:"stop_reason"`
}

type anthropicDecoder struct {
	blocks []anthropicBlock
	spent  tokens
	stop   string
	whole  bool
}

func (anthropic) newDecoder() decoder { return &anthropicDecoder{} }

func (d *anthropicDecoder) event(data []byte) error {
	var e anthropicEvent
	if err := json.Unmarshal(data, &e); err != nil {
		return broken(err)
	}
	if e.Error != nil {
		return e.Error.fault()
	}
	// Counts are running totals, and an event may leave some out.
	for _, u := range []AnthropicUsage{e.Message.Usage, e.Usage} {
		s := d.spent
		d.spent = tokens{max(s.input, u.Input), max(s.cacheRead, u.CacheRead), max(s.cacheWritten, u.CacheWritten), max(s.output, u.Output)}
	}
	d.stop = cmp.Or(e.StopReason, e.Delta.StopReason, d.stop)
	switch e.Type {
	case "content_block_start":
		d.blocks = append(d.blocks, e.Block)
	case "content_block_delta":
		if e.Index < 0 || e.Index >= len(d.blocks) {
			return broken(errors.New("it continues a block that never began"))
		}
		block := &d.blocks[e.Index]
		block.streamed = append(block.streamed, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON...)
		block.Signature = cmp.Or(e.Delta.Signature, block.Signature)
	case "message", "message_stop":
		if d.stop == "refusal" {
			return errDeclined
		}
		d.blocks, d.whole = append(d.blocks, e.Content...), true
		return io.EOF
	}
	return nil
}

var errDeclined = errors.New("the model declined to answer")

func (d *anthropicDecoder) result() (Reply, tokens, bool) {
	reply := Reply{Cut: d.stop == "max_tokens" || d.stop == "model_context_window_exceeded"}
	var text strings.Builder
	keep := func(block object) {
		raw, _ := json.Marshal(block) // strings always encode
		reply.Parts = append(reply.Parts, Part{Raw: raw})
	}
	// An empty text is refused, and so is a thought that was cut off before its signature.
	for _, b := range d.blocks {
		switch streamed := string(b.streamed); {
		case b.Type == "text":
			text.WriteString(b.Text + streamed)
			if strings.TrimSpace(b.Text+streamed) != "" {
				keep(object{"type": b.Type, "text": b.Text + streamed})
			}
		case b.Type == "tool_use":
			reply.Calls = append(reply.Calls, Call{ID: b.ID, Name: b.Name, Arguments: cmp.Or(streamed, string(b.Input))})
			reply.Parts = append(reply.Parts, Part{})
		case b.Type == "thinking" && b.Signature != "":
			keep(object{"type": b.Type, "thinking": b.Thinking + streamed, "signature": b.Signature})
		case b.Type == "redacted_thinking":
			keep(object{"type": b.Type, "data": b.Data})
		}
	}
	reply.Text = text.String()
	return reply, d.spent, d.whole
}
