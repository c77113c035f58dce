package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy"

	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
)

type sweepVerb struct {
	OlderThan   time.Duration `default:"168h" help:"Take the jobs that ended at least this long ago."`
	Interrupted bool          `help:"Take only the jobs that were interrupted or that failed."`
	Force       bool          `help:"Also take those whose work is on no other branch."`
	DryRun      bool          `help:"Remove nothing."`
}

func (v *sweepVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	result, err := repo.Sweep(ctx, job.SweepOptions(*v))
	if c.JSON {
		return errors.Join(printJSON(result), err)
	}
	verb := "Removed"
	if v.DryRun {
		verb = "Would remove"
	}
	for _, id := range result.Removed {
		fmt.Println(verb, plain.Line(id))
	}
	for _, id := range slices.Sorted(maps.Keys(result.Kept)) {
		fmt.Println(plain.Line(result.Kept[id]))
	}
	if len(result.Removed)+len(result.Kept) == 0 {
		fmt.Println("There is no such job older than", v.OlderThan)
	}
	return err
}
