package subscription

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/agent/toolbox"
)

// serverName differs from that of the server which the operator may have registered.
const serverName = "nomarmy-sandbox"

// callTimeout is how long a program is told to wait for a tool.
const callTimeout = toolbox.MaxCommand + time.Minute

// A toolServer serves a toolbox over MCP, on loopback, to whoever has its token.
type toolServer struct {
	url, authorization string
	names              []string
	reached            atomic.Bool
	http               http.Server
	stop               context.CancelFunc
	// calls is held for reading by each call, so that close can wait for them.
	calls sync.RWMutex
}

// serve tells fail of a fault of the sandbox.
func serve(ctx context.Context, tools *toolbox.Toolbox, fail func(error)) (*toolServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &toolServer{url: "http://" + listener.Addr().String() + "/mcp", authorization: "Bearer " + rand.Text()}
	ctx, s.stop = context.WithCancel(ctx)
	server := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, nil)
	for _, tool := range tools.Tools() {
		s.names = append(s.names, tool.Name)
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema},
			func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				s.calls.RLock()
				defer s.calls.RUnlock()
				if ctx.Err() != nil {
					return nil, ctx.Err()
				}
				result, err := tools.Call(ctx, model.Call{Name: tool.Name, Arguments: string(request.Params.Arguments)})
				if err != nil {
					fail(err)
					return nil, err
				}
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.Failed}, nil
			})
	}
	s.http.ReadHeaderTimeout = time.Minute
	options := &mcp.StreamableHTTPOptions{Stateless: true}
	s.http.Handler = s.guard(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options))
	go func() { _ = s.http.Serve(listener) }() // it ends only with close
	return s, nil
}

func (s *toolServer) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(s.authorization)) != 1 {
			http.Error(w, "this job's token is required", http.StatusForbidden)
			return
		}
		s.reached.Store(true)
		next.ServeHTTP(w, r)
	})
}

// close returns once no tool is running, so that the work can be frozen.
func (s *toolServer) close() {
	s.stop()
	s.http.Close()
	s.calls.Lock()
	defer s.calls.Unlock()
}

// object is a JSON object on its way out.
type object = map[string]any

// writeSettings puts settings in a private file, since any user can read a command line.
func writeSettings(file string, settings object) error {
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}
