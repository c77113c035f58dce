// Package model calls language models over Anthropic's Messages, and OpenAI's
// Responses and Chat Completions protocols.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"

	"github.com/nomarmy/nomarmy/config"
)

// A Request is a conversation so far.
type Request struct {
	System    string
	Messages  []Message
	Tools     []Tool
	MaxTokens int
}

// A Tool is something that the model may call.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
}

// A Message is one side's turn. Only the model makes Calls, and only we give Results.
type Message struct {
	FromModel bool
	Text      string
	Calls     []Call
	Results   []Result
	// Parts are the model's answer as it came, with its reasoning, which vendors want back unchanged and in order.
	// Where there are none, Text and Calls stand for it.
	Parts []Part
	// Reasoning is what Chat Completions has in their place.
	Reasoning chatReasoning `json:",omitzero"`
}

// A Part is one block of an answer in the vendor's form, or with no Raw, the place of the next of the Calls.
type Part struct {
	Raw json.RawMessage `json:",omitempty"`
}

// replay gives the message's own blocks: its Parts, or else text and then its calls.
func (m Message) replay(text any, encode func(Call) any) (blocks []any) {
	calls := m.Calls
	if len(m.Parts) == 0 && strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, text)
	}
	for _, part := range m.Parts {
		if part.Raw != nil {
			blocks = append(blocks, part.Raw)
		} else {
			blocks, calls = append(blocks, encode(calls[0])), calls[1:]
		}
	}
	for _, call := range calls {
		blocks = append(blocks, encode(call))
	}
	return blocks
}

func (m Message) role() string {
	if m.FromModel {
		return "assistant"
	}
	return "user"
}

// A Call asks for a tool. Its Arguments are as the model wrote them, valid or not.
type Call struct {
	ID, Name, Arguments string
	// Extra is the vendor's own, and goes back as it came.
	Extra json.RawMessage `json:",omitempty"`
}

// replayed is what later requests show of the arguments, since servers refuse all but an object.
func (c Call) replayed() json.RawMessage {
	if strings.HasPrefix(strings.TrimSpace(c.Arguments), "{") && json.Valid([]byte(c.Arguments)) {
		return json.RawMessage(c.Arguments)
	}
	return json.RawMessage("{}")
}

// A Result answers a [Call].
type Result struct {
	ID, Text string
	Failed   bool
}

// A Reply is a whole answer.
type Reply struct {
	Message
	// Cut is true when the model ran out of tokens.
	Cut bool
}

// A protocol is one wire format.
type protocol interface {
	path() string
	body(Request) any
	newDecoder() decoder
}

// A decoder builds a reply from the events of one response.
type decoder interface {
	// event returns io.EOF for the event that ends a stream.
	event(data []byte) error
	// result gives what has come so far, and whether that is all.
	result() (reply Reply, spent tokens, whole bool)
}

// A Client calls one model. It is safe for concurrent use.
type Client struct {
	endpoint *Endpoint
	protocol protocol
	// older is the protocol for a gateway that turns out to lack the first, and useOlder says that it does.
	older    protocol
	useOlder atomic.Bool
	tariff
}

var baseURLs = map[string]string{
	"anthropic":  "https://api.anthropic.com",
	"openai":     "https://api.openai.com/v1",
	"google":     "https://generativelanguage.googleapis.com/v1beta/openai",
	"openrouter": "https://openrouter.ai/api/v1",
	"deepseek":   "https://api.deepseek.com/v1",
	"xai":        "https://api.x.ai/v1",
	"deepinfra":  "https://api.deepinfra.com/v1/openai",
}

// New returns a client for a local or an API agent, with the key that its variable holds now.
func New(agent config.Agent, model string) (*Client, error) {
	base := cmp.Or(agent.BaseURL, baseURLs[agent.Provider])
	if agent.Kind == config.AgentLocal {
		base = cmp.Or(agent.BaseURL, "http://127.0.0.1:8080/v1")
	}
	base = strings.TrimRight(base, "/")
	if base == "" {
		return nil, fmt.Errorf("the provider %q has no built-in address: give the agent a base_url", agent.Provider)
	}
	key := strings.TrimSpace(os.Getenv(agent.AuthEnv))
	if key == "" && agent.AuthEnv != "" {
		return nil, fmt.Errorf("the variable %s, which holds the agent's key, is not set", agent.AuthEnv)
	}
	if agent.Provider == "anthropic" {
		base = strings.TrimSuffix(base, "/v1")
	}
	endpoint, err := NewEndpoint(base, key)
	if err != nil {
		return nil, err
	}
	c, effort := &Client{endpoint: endpoint, tariff: tariffOf(agent, model)}, agent.Thinking.Effort()
	switch agent.Provider {
	case "anthropic":
		c.protocol = anthropic{model, effort}
		anthropicHeader(endpoint.header, key, agent.WorkspaceID)
	case "openai", "azure-openai":
		c.protocol = responses{model, effort}
		if agent.BaseURL != "" {
			c.older = chat{model, effort, true}
		}
	default:
		c.protocol = chat{model, effort, false}
	}
	return c, nil
}

// Rewritten prepares a conversation whose past was edited. Anthropic signs each thought
// together with all that came before it, and refuses one whose past has changed.
func (c *Client) Rewritten(messages []Message) {
	if _, signed := c.protocol.(anthropic); signed {
		for i := range messages {
			messages[i].Parts = nil
		}
	}
}

// Complete makes one attempt, for [Retry] to repeat. It adds what was spent to
// usage, since a stream that is cut short is paid for too.
func (c *Client) Complete(ctx context.Context, request Request, usage *Usage) (Reply, error) {
	if !c.useOlder.Load() {
		reply, err := c.complete(ctx, c.protocol, request, usage)
		fault, _ := errors.AsType[*Fault](err)
		noRoute := fault != nil && (fault.Status == http.StatusNotFound || fault.Status == http.StatusMethodNotAllowed) && fault.code != "model_not_found"
		if !noRoute || c.older == nil || len(request.Messages) > 1 {
			return reply, err
		}
	}
	reply, err := c.complete(ctx, c.older, request, usage)
	if err == nil {
		c.useOlder.Store(true)
	}
	return reply, err
}

func (c *Client) complete(ctx context.Context, p protocol, request Request, usage *Usage) (Reply, error) {
	decoder, began := p.newDecoder(), false
	err := c.endpoint.postTo(ctx, p.path(), p.body(request), func(data []byte) error {
		began = true
		return decoder.event(data)
	})
	reply, spent, whole := decoder.result()
	if began {
		c.charge(usage, spent.orEstimate(request, reply.Message, whole))
	}
	if _, lost := errors.AsType[*Fault](err); whole && (err == nil || lost || errors.Is(err, io.EOF)) {
		usage.Turns++
		return c.finish(reply, len(request.Messages)), nil
	}
	if err == nil || errors.Is(err, io.EOF) {
		err = &Fault{Message: "the model's answer was cut short", Passing: true}
	}
	return Reply{}, err
}

// finish gives each call a name and an ID of its own, which some servers leave out.
func (c *Client) finish(reply Reply, turn int) Reply {
	reply.FromModel, reply.Text = true, c.endpoint.scrub(reply.Text)
	taken := map[string]bool{"": true}
	for i := range reply.Calls {
		call := &reply.Calls[i]
		if taken[call.ID] {
			call.ID = fmt.Sprintf("call_%d_%d", turn, i)
		}
		call.Name, taken[call.ID] = cmp.Or(call.Name, "unnamed"), true
	}
	return reply
}

// Ask puts one question, without tools, and returns the whole answer. It adds what was spent to usage.
func (c *Client) Ask(ctx context.Context, system, question string, usage *Usage) (string, error) {
	var reply Reply
	err := Retry(ctx, 3, func() (err error) {
		reply, err = c.Complete(ctx, Request{System: system, Messages: []Message{{Text: question}}, MaxTokens: 8192}, usage)
		return err
	})
	if reply.Cut {
		return "", errors.New("the model ran out of tokens")
	}
	return reply.Text, err
}
