// Package model calls language models over the Anthropic Messages and the
// OpenAI Chat Completions protocols.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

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
	// Reasoning has to go back to the model as it came.
	Reasoning []Thought
}

// A Thought is one block of a model's reasoning, in Anthropic's form.
type Thought struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`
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
	tariff
}

var baseURLs = map[string]string{
	"anthropic": "https://api.anthropic.com",
	"openai":    "https://api.openai.com/v1",
	"xai":       "https://api.x.ai/v1",
	"deepinfra": "https://api.deepinfra.com/v1/openai",
}

// New returns a client for a local or an API agent, with the key that its variable holds now.
func New(agent config.Agent, model string) (*Client, error) {
	base := cmp.Or(agent.BaseURL, baseURLs[agent.Provider])
	if agent.Kind == config.AgentLocal {
		base = cmp.Or(agent.BaseURL, "http://127.0.0.1:8080/v1")
	}
	if base = strings.TrimRight(base, "/"); base == "" {
		return nil, fmt.Errorf("the provider %q has no built-in address: give the agent a base_url", agent.Provider)
	}
	key := strings.TrimSpace(os.Getenv(agent.AuthEnv))
	if key == "" && agent.AuthEnv != "" {
		return nil, fmt.Errorf("the variable %s, which holds the agent's key, is not set", agent.AuthEnv)
	}
	c := &Client{tariff: tariffOf(agent, model)}
	var err error
	if effort := agent.Thinking.Effort(); agent.Provider == "anthropic" {
		c.protocol = anthropic{model, effort}
		c.endpoint, err = NewEndpoint(strings.TrimSuffix(base, "/v1")+"/v1/messages", key)
		if err == nil {
			c.endpoint.header.Del("Authorization")
			c.endpoint.header.Set("X-Api-Key", key)
			c.endpoint.header.Set("Anthropic-Version", "2023-06-01")
		}
	} else {
		c.protocol = openAI{model, effort, agent.Provider == "openai" || agent.Provider == "azure-openai"}
		c.endpoint, err = NewEndpoint(base+"/chat/completions", key)
	}
	return c, err
}

// Complete makes one attempt, for [Retry] to repeat. It adds what was spent to
// usage, since a stream that is cut short is paid for too.
func (c *Client) Complete(ctx context.Context, request Request, usage *Usage) (Reply, error) {
	decoder, began := c.protocol.newDecoder(), false
	err := c.endpoint.Post(ctx, c.protocol.body(request), func(data []byte) error {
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
