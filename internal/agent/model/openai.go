package model

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
)

// openAI is the Chat Completions protocol.
type openAI struct {
	model, effort string
	// official servers refuse max_tokens, which is all that some others know.
	official bool
}

func (p openAI) body(request Request) any {
	messages := []object{{"role": "system", "content": request.System}}
	for _, m := range request.Messages {
		messages = append(messages, openAIMessages(m)...)
	}
	body := object{"model": p.model, "messages": messages, "stream": true, "stream_options": object{"include_usage": true}}
	if p.official {
		body["max_completion_tokens"] = request.MaxTokens
	} else {
		body["max_tokens"] = request.MaxTokens
	}
	var tools []object
	for _, tool := range request.Tools {
		tools = append(tools, object{"type": "function", "function": object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}})
		body["tools"] = tools
	}
	if p.effort != "" {
		body["reasoning_effort"] = p.effort
	}
	return body
}

func openAIMessages(m Message) (messages []object) {
	for _, result := range m.Results {
		messages = append(messages, object{"role": "tool", "tool_call_id": result.ID, "content": result.Text})
	}
	if m.Text == "" && !m.FromModel {
		return messages
	}
	message := object{"role": m.role(), "content": m.Text}
	var calls []object
	for _, call := range m.Calls {
		wire := object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": string(call.replayed())}}
		if call.Extra != nil {
			wire["extra_content"] = call.Extra
		}
		calls = append(calls, wire)
		message["tool_calls"] = calls
	}
	if m.Reasoning != nil {
		message["reasoning_content"] = m.Reasoning[0].Thinking
	}
	return append(messages, message)
}

type openAIChunk struct {
	Error   *wireError
	Choices []struct {
		// Message stands in for Delta in an answer that is not streamed.
		Delta, Message openAIDelta
		FinishReason   string `json:"finish_reason"`
	}
	Usage *struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Total      int `json:"total_tokens"`
		Details    struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	}
}

type openAIDelta struct {
	Content   string
	Reasoning string       `json:"reasoning_content"`
	Calls     []openAICall `json:"tool_calls"`
}

type openAICall struct {
	Index    int
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
	Extra     json.RawMessage `json:"extra_content"`
	arguments []byte
}

type openAIDecoder struct {
	text, reasoning strings.Builder
	calls           []openAICall
	spent           tokens
	finish          string
}

func (openAI) newDecoder() decoder { return &openAIDecoder{} }

func (d *openAIDecoder) event(data []byte) error {
	if string(data) == "[DONE]" {
		return io.EOF
	}
	var chunk openAIChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return broken(err)
	}
	if chunk.Error != nil {
		return chunk.Error.fault()
	}
	if u := chunk.Usage; u != nil {
		// Some servers count reasoning in the total alone.
		d.spent = tokens{input: u.Prompt - u.Details.Cached, cacheRead: u.Details.Cached, output: max(u.Completion, u.Total-u.Prompt)}
	}
	for _, choice := range chunk.Choices {
		if choice.FinishReason == "content_filter" {
			return errDeclined
		}
		d.finish = cmp.Or(choice.FinishReason, d.finish)
		d.text.WriteString(choice.Delta.Content + choice.Message.Content)
		d.reasoning.WriteString(choice.Delta.Reasoning + choice.Message.Reasoning)
		for i := range choice.Message.Calls {
			choice.Message.Calls[i].Index = i
		}
		for _, part := range slices.Concat(choice.Delta.Calls, choice.Message.Calls) {
			d.add(part)
		}
	}
	return nil
}

// add joins part to its call. Some servers give every call the same index, so a new ID starts one too.
func (d *openAIDecoder) add(part openAICall) {
	i := len(d.calls) - 1
	for i >= 0 && d.calls[i].Index != part.Index {
		i--
	}
	if i < 0 || part.ID != "" && part.ID != d.calls[i].ID && part.Function.Name != "" {
		i, d.calls = len(d.calls), append(d.calls, part)
	}
	call := &d.calls[i]
	call.Function.Name = cmp.Or(call.Function.Name, part.Function.Name)
	// Arguments should be JSON within a string, but some servers send the object itself.
	var text string
	if json.Unmarshal(part.Function.Arguments, &text) != nil {
		text = string(part.Function.Arguments)
	}
	call.arguments = append(call.arguments, text...)
}

func (d *openAIDecoder) result() (Reply, tokens, bool) {
	reply := Reply{Message: Message{Text: d.text.String()}, Cut: d.finish == "length"}
	if reasoning := d.reasoning.String(); reasoning != "" {
		reply.Reasoning = []Thought{{Thinking: &reasoning}}
	}
	for _, call := range d.calls {
		reply.Calls = append(reply.Calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: string(call.arguments), Extra: call.Extra})
	}
	return reply, d.spent, d.finish != "" && d.finish != "error"
}
