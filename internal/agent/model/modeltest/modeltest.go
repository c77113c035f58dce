// Package modeltest is a scripted model server on loopback. It speaks all three
// protocols. It refuses a request that a vendor would, and fails the test.
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/nomarmy/nomarmy/config"
)

// Providers names one provider for each protocol.
func Providers() []string { return []string{"anthropic", "openai", "openai-compatible"} }

// A Turn is the answer to one request. It uses 1000 tokens of input and 100 of output.
type Turn struct {
	Text  string
	Calls []Call
	// OutOfTokens ends the reply as a token limit would.
	OutOfTokens bool
	// Drop breaks the connection before the last events, and Short ends the response there.
	Drop, Short bool
	// Status, if set, is sent with Header, and with Text as the error's message.
	Status int
	Header http.Header
	// Code is the error's code.
	Code string
}

// A Call is a tool's name and its arguments, valid or not.
type Call [2]string

// Use is a turn with one call.
func Use(tool, arguments string) Turn { return Turn{Calls: []Call{{tool, arguments}}} }

// A Server answers with its turns in order, and then with the last one again.
type Server struct {
	URL      string
	mu       sync.Mutex
	requests []Request
}

// A Request is what the server received.
type Request struct {
	Path   string
	Header http.Header
	Body   string
}

// Start starts a server that lasts as long as the test.
func Start(t testing.TB, turns ...Turn) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the check below
		s.mu.Lock()
		n := len(s.requests)
		s.requests = append(s.requests, Request{r.URL.Path, r.Header, string(body)})
		s.mu.Unlock()
		turn := turns[min(n, len(turns)-1)]
		protocol, err := accept(r, body)
		if err != nil {
			t.Errorf("request %d: %v\n%s", n, err, body)
			turn = Turn{Status: http.StatusBadRequest, Text: err.Error()}
		}
		turn.send(w, protocol, n)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Agent is an API agent without a key, whose model m this server plays.
func (s *Server) Agent(provider string) config.Agent {
	return config.Agent{Kind: config.AgentAPI, Provider: provider, BaseURL: s.URL, Model: "m"}
}

// Requests lists what has come so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (t Turn) send(w http.ResponseWriter, protocol protocol, n int) {
	if t.Status != 0 {
		for name, values := range t.Header {
			w.Header()[name] = values
		}
		w.WriteHeader(t.Status)
		fmt.Fprintf(w, `{"error":{"type":"error","message":%s,"code":%q,"details":{"error_code":%[2]q}}}`, quote(cmp.Or(t.Text, "try later")), t.Code)
		return
	}
	content, ending := protocol.answer(t, n)
	if !t.Drop && !t.Short {
		content = append(content, ending...)
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	for _, event := range content {
		fmt.Fprintf(w, ": a comment\r\ndata: %s\r\n\r\n", event)
	}
	if t.Drop {
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}
