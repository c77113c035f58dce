package model

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
)

// responses is OpenAI's Responses protocol. The vendor stores nothing, so each request carries the whole conversation.
type responses struct{ model, effort string }

func (responses) path() string { return "/responses" }

func (p responses) body(request Request) any {
	var input []any
	for _, m := range request.Messages {
		input = append(input, responsesItems(m)...)
	}
	body := object{
		"model": p.model, "instructions": request.System, "input": input, "max_output_tokens": request.MaxTokens, "stream": true, "store": false,
	}
	var tools []object
	for _, tool := range request.Tools {
		// A strict tool could have no optional argument.
		tools = append(tools, object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Schema, "strict": false})
		body["tools"] = tools
	}
	if p.effort != "" {
		body["reasoning"] = object{"effort": p.effort}
	}
	return body
}

func responsesItems(m Message) (items []any) {
	for _, result := range m.Results {
		items = append(items, object{"type": "function_call_output", "call_id": result.ID, "output": result.Text})
	}
	return append(items, m.replay(object{"role": m.role(), "content": m.Text}, func(call Call) any {
		item := object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": string(call.replayed())}
		// An item's ID is refused without the reasoning that led to it.
		if m.Parts != nil && call.Extra != nil {
			item["id"] = call.Extra
		}
		return item
	})...)
}

type responsesEvent struct {
	Type string
	// Code and Message belong to an error event, and Item to a finished item.
	Code, Message string
	Item          json.RawMessage
	Response      *responsesAnswer
	// An answer that is not streamed stands alone.
	responsesAnswer
}

type responsesAnswer struct {
	Status     string
	Error      *wireError
	Output     []json.RawMessage
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input   int         `json:"input_tokens"`
		Output  int         `json:"output_tokens"`
		Details cacheCounts `json:"input_tokens_details"`
	}
}

type responsesItem struct {
	Type, Name, Arguments string
	ID                    json.RawMessage
	CallID                string `json:"call_id"`
	Encrypted             string `json:"encrypted_content"`
	Content               []struct{ Type, Text string }
}

type responsesDecoder struct {
	items  []json.RawMessage
	answer responsesAnswer
	whole  bool
}

func (responses) newDecoder() decoder { return &responsesDecoder{} }

func (d *responsesDecoder) event(data []byte) error {
	var e responsesEvent
	if err := json.Unmarshal(data, &e); err != nil {
		return broken(err)
	}
	switch e.Type {
	case "error":
		return cmp.Or(e.Error, &wireError{Code: e.Code, Message: e.Message}).fault()
	case "response.output_item.done":
		d.items = append(d.items, e.Item)
	case "", "response.completed", "response.incomplete", "response.failed":
		d.answer = *cmp.Or(e.Response, &e.responsesAnswer)
		return d.end()
	}
	return nil
}

func (d *responsesDecoder) end() error {
	if len(d.answer.Output) > 0 {
		d.items = d.answer.Output
	}
	if d.answer.Error != nil {
		return d.answer.Error.fault()
	}
	if _, declined := d.reply(); declined || d.answer.Incomplete.Reason == "content_filter" {
		return errDeclined
	}
	d.whole = d.answer.Status == "completed" || d.answer.Status == "incomplete"
	return io.EOF
}

func (d *responsesDecoder) reply() (reply Reply, declined bool) {
	var texts []string
	answered, replayable := 0, true
	for _, raw := range d.items {
		var item responsesItem
		_ = json.Unmarshal(raw, &item) // an item of another shape is none of these
		switch item.Type {
		case "reasoning":
			reply.Parts, replayable = append(reply.Parts, Part{Raw: raw}), replayable && item.Encrypted != ""
		case "message":
			for _, content := range item.Content {
				texts, declined = append(texts, content.Text), declined || content.Type == "refusal"
			}
			reply.Parts, answered = append(reply.Parts, Part{Raw: raw}), len(reply.Parts)+1
		case "function_call":
			reply.Calls = append(reply.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments, Extra: item.ID})
			reply.Parts, answered = append(reply.Parts, Part{}), len(reply.Parts)+1
		}
	}
	// Reasoning is refused if nothing follows it, or if the vendor would have to look it up.
	reply.Text, reply.Parts, reply.Cut = strings.Join(texts, "\n"), reply.Parts[:answered], d.answer.Status == "incomplete"
	if !replayable {
		reply.Parts = nil
	}
	return reply, declined
}

func (d *responsesDecoder) result() (Reply, tokens, bool) {
	reply, _ := d.reply()
	return reply, d.answer.Usage.Details.split(d.answer.Usage.Input, d.answer.Usage.Output), d.whole
}
