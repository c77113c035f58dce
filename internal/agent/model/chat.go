package model

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
)

// chat is the Chat Completions protocol.
type chat struct {
	model, effort string
	// official servers refuse max_tokens, which is all that some others know.
	official bool
}

func (chat) path() string { return "/chat/completions" }

// chatReasoning is what servers add to the protocol: DeepSeek's text, and OpenRouter's signed blocks.
type chatReasoning struct {
	Content string   `json:"reasoning_content"`
	Details []object `json:"reasoning_details"`
}

// add joins a streamed piece. Every block may come with the same index, so a new type or ID starts one.
func (r *chatReasoning) add(piece chatReasoning) {
	r.Content += piece.Content
	for _, detail := range piece.Details {
		field, streams := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[textOf(detail, "type")]
		if !streams || len(r.Details) == 0 || !continues(r.Details[len(r.Details)-1], detail) {
			r.Details = append(r.Details, detail)
			continue
		}
		last := r.Details[len(r.Details)-1]
		last[field] = textOf(last, field) + textOf(detail, field)
		for key, value := range detail {
			if key != field && (last[key] == nil || last[key] == "") {
				last[key] = value
			}
		}
	}
}

func textOf(o object, key string) string {
	text, _ := o[key].(string)
	return text
}

func continues(block, piece object) bool {
	sameID := textOf(piece, "id") == "" || textOf(block, "id") == "" || textOf(piece, "id") == textOf(block, "id")
	return textOf(block, "type") == textOf(piece, "type") && sameID && textOf(block, "signature") == ""
}

func (p chat) body(request Request) any {
	// DeepSeek wants the field in each of the model's messages, and servers that do not know it may refuse it.
	reasons := strings.Contains(strings.ToLower(p.model), "deepseek") ||
		slices.ContainsFunc(request.Messages, func(m Message) bool { return m.Reasoning.Content != "" })
	messages := []object{{"role": "system", "content": request.System}}
	for _, m := range request.Messages {
		messages = append(messages, chatMessages(m, reasons)...)
	}
	body := object{"model": p.model, "messages": messages, "stream": true, "stream_options": object{"include_usage": true}}
	if p.official {
		body["max_completion_tokens"] = request.MaxTokens
	} else {
		body["max_tokens"] = request.MaxTokens
	}
	var tools []object
	for _, tool := range request.Tools {
		function := object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}
		tools = append(tools, object{"type": "function", "function": function})
		body["tools"] = tools
	}
	if p.effort != "" {
		body["reasoning_effort"] = p.effort
	}
	return body
}

func chatMessages(m Message, reasons bool) (messages []object) {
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
	if m.FromModel && reasons {
		message["reasoning_content"] = cmp.Or(m.Reasoning.Content, " ")
	}
	if m.Reasoning.Details != nil {
		message["reasoning_details"] = m.Reasoning.Details
	}
	return append(messages, message)
}

type chatChunk struct {
	Error   *wireError
	Choices []struct {
		// Message stands in for Delta in an answer that is not streamed.
		Delta, Message chatDelta
		FinishReason   string `json:"finish_reason"`
	}
	Usage *struct {
		Prompt     int         `json:"prompt_tokens"`
		Completion int         `json:"completion_tokens"`
		Total      int         `json:"total_tokens"`
		Details    cacheCounts `json:"prompt_tokens_details"`
	}
}

type chatDelta struct {
	Content string
	chatReasoning
	Calls []chatCall `json:"tool_calls"`
}

type chatCall struct {
	Index    int
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
	Extra     json.RawMessage `json:"extra_content"`
	arguments []byte
}

type chatDecoder struct {
	text      strings.Builder
	reasoning chatReasoning
	calls     []chatCall
	spent     tokens
	finish    string
}

func (chat) newDecoder() decoder { return &chatDecoder{} }

func (d *chatDecoder) event(data []byte) error {
	if string(data) == "[DONE]" {
		return io.EOF
	}
	var chunk chatChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return broken(err)
	}
	if chunk.Error != nil {
		return chunk.Error.fault()
	}
	if u := chunk.Usage; u != nil {
		// Some servers count reasoning in the total alone.
		d.spent = u.Details.split(u.Prompt, max(u.Completion, u.Total-u.Prompt))
	}
	for _, choice := range chunk.Choices {
		if choice.FinishReason == "content_filter" {
			return errDeclined
		}
		d.finish = cmp.Or(choice.FinishReason, d.finish)
		d.text.WriteString(choice.Delta.Content + choice.Message.Content)
		d.reasoning.add(choice.Delta.chatReasoning)
		d.reasoning.add(choice.Message.chatReasoning)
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
func (d *chatDecoder) add(part chatCall) {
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

func (d *chatDecoder) result() (Reply, tokens, bool) {
	reply := Reply{Message: Message{Text: d.text.String(), Reasoning: d.reasoning}, Cut: d.finish == "length"}
	for _, call := range d.calls {
		reply.Calls = append(reply.Calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: string(call.arguments), Extra: call.Extra})
	}
	return reply, d.spent, d.finish != "" && d.finish != "error"
}
