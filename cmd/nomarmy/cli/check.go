package cli

import (
	"context"
	"io"
	"os"
	"runtime/debug"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/verify"
)

// target holds the flags that name a change.
type target struct {
	Base     string `placeholder:"REF" help:"What to compare with, and where the rules are read. Default: the default branch."`
	Head     string `xor:"head" placeholder:"REF" help:"The change's last commit. Default: the working tree."`
	Approved string `xor:"patch" placeholder:"REF" help:"A commit or tree that a person has approved."`
	Staged   bool   `xor:"head" help:"Take exactly what git commit would record. The default base is then HEAD."`
}

func (t target) resolve() nomarmy.Target {
	// git commit -a, or with paths, stages into an index of its own and names it to the hook.
	return nomarmy.Target{Base: t.Base, Head: t.Head, Approved: t.Approved, Staged: t.Staged, Index: os.Getenv("GIT_INDEX_FILE")}
}

type checkVerb struct {
	Patch  string `xor:"head,patch" placeholder:"FILE" help:"A unified diff to read, or - for standard input. It needs no repository."`
	Target target `embed:""`
	Output output `embed:""`
}

func (v *checkVerb) Run(ctx context.Context, c *common) error {
	// A check is short, so collecting garbage pays only once a large change nears the limit.
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(800)
		debug.SetMemoryLimit(320 << 20)
	}
	report, err := v.check(ctx, c)
	if err != nil {
		return err
	}
	return v.Output.finish(c, report)
}

func (v *checkVerb) check(ctx context.Context, c *common) (*verify.Report, error) {
	if v.Patch == "" {
		return nomarmy.Check(ctx, c.Repo, v.Output.options(c), v.Target.resolve())
	}
	source := os.Stdin
	if v.Patch != "-" {
		var err error
		if source, err = os.Open(v.Patch); err != nil {
			return nil, err
		}
		defer source.Close()
	}
	diff, err := io.ReadAll(io.LimitReader(source, verify.MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	return nomarmy.CheckPatch(ctx, c.Repo, v.Output.options(c), diff, v.Target.Base)
}
