package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/text/plain"
)

type doctorVerb struct{}

func (doctorVerb) Run(ctx context.Context, c *common) error {
	all := nomarmy.Doctor(ctx, c.Repo, c.options())
	if c.cluster != nil {
		all = c.diagnoseCluster(ctx, all)
	}
	var status error
	for _, d := range all {
		mark := "ok"
		if !d.OK && d.Optional {
			mark = "absent"
		} else if !d.OK {
			mark, status = "FAILS", exitBlocked
		}
		if !c.JSON {
			fmt.Printf("%-7s %-17s %s\n", mark, d.Name, strings.Join(plain.Lines(d.Detail), "\n"+strings.Repeat(" ", 26)))
		}
	}
	if c.JSON {
		if err := printJSON(all); err != nil {
			return err
		}
	}
	return status
}
