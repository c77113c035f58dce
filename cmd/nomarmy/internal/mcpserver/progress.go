package mcpserver

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nomarmy/nomarmy/internal/secrets"
)

// progress tells every call in flight of each long step, since calls share
// environments and queues and so wait on each other's steps.
type progress struct {
	mu    sync.Mutex
	calls map[*mcp.CallToolRequest]func(step string)
}

func (p *progress) report(step string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, notify := range p.calls {
		notify(secrets.Redact(step))
	}
}

// watch reports to a call that asked for progress, until stop.
func (p *progress) watch(ctx context.Context, request *mcp.CallToolRequest) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls == nil {
		p.calls = map[*mcp.CallToolRequest]func(string){}
	}
	var steps float64
	p.calls[request] = func(step string) {
		steps++
		// A client that has left misses nothing by it.
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: steps, Message: step})
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.calls, request)
	}
}
