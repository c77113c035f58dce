package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/sandbox"
)

// WithSandbox gives use a worker's sandbox, after its set-up: the commit base, with start laid over it.
func (v *Verification) WithSandbox(ctx context.Context, store *git.Store, base git.ID, start frozen.Start, use func(sandbox.Sandbox) error) error {
	baseTree, err := store.TreeOf(base)
	if err != nil {
		return err
	}
	needs, err := v.pipeline.compose(store.FS(start.Tree), v.chosen(), v.grant)
	if err != nil {
		return err
	}
	v.noteUncredentialed("for the worker", needs)
	spec := v.vouch(needs, store.FS(baseTree))
	environment, err := v.pipeline.Machine.Prepare(ctx, needs.Recipe)
	if err != nil {
		return fmt.Errorf("a worker needs a sandbox: %w", err)
	}
	defer environment.Release()
	spec.Diff = start.Diff
	if spec.Base, err = frozen.Snapshot(ctx, store, baseTree); err != nil {
		return err
	}
	checkout, err := frozen.CheckOut(ctx, environment, store, base)
	if err != nil {
		return err
	}
	release, err := v.pipeline.Capacity.Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	box, err := checkout.Start(ctx, spec)
	if err != nil {
		return err
	}
	defer box.Close()
	// The worker may be there to mend a set-up that fails, so its status is left to verification.
	for _, script := range slices.Concat(needs.Setup, v.Contract.Environment.Setup) {
		if _, err := box.Run(ctx, sandbox.Command{Script: script, Timeout: v.Plan.Profile.CommandTimeout()}); err != nil {
			return err
		}
	}
	return use(box)
}
