package cli

import (
	"context"
	"time"

	"github.com/nomarmy/nomarmy"
)

type cleanVerb struct {
	OlderThan time.Duration `default:"168h" help:"Remove the caches and images that were last used this long ago."`
	All       bool          `help:"Remove all that are not in use."`
}

func (v *cleanVerb) Run(ctx context.Context, c *common) error {
	if v.All {
		v.OlderThan = 0
	}
	if c.cluster != nil {
		return c.cluster.Prune(ctx, v.OlderThan)
	}
	return nomarmy.Clean(ctx, c.options(), v.OlderThan)
}
