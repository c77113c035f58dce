package mcpserver

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/verify"
)

type listenerKey struct{}

// withProgress tells a call that asked for progress of its own steps.
func withProgress(ctx context.Context, request *mcp.CallToolRequest) context.Context {
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx
	}
	var mu sync.Mutex
	var steps float64
	notify := func(step string) {
		mu.Lock()
		defer mu.Unlock()
		steps++
		// A client that has left misses nothing by it.
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: steps, Message: secrets.Redact(step)})
	}
	return verify.WithProgress(context.WithValue(ctx, listenerKey{}, notify), func(p verify.Progress) { notify(p.Step) })
}

// tell passes on a step of work that another call started.
func tell(ctx context.Context, step string) {
	if notify, ok := ctx.Value(listenerKey{}).(func(string)); ok {
		notify(step)
	}
}
