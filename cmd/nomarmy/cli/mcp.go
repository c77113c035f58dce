package cli

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nomarmy/nomarmy/cmd/nomarmy/internal/mcpserver"
)

type mcpVerb struct{}

func (mcpVerb) Run(ctx context.Context, c *common) error {
	return mcpserver.Serve(ctx, &mcp.StdioTransport{}, c.Repo, c.options())
}
