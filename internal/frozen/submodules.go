package frozen

import (
	"context"
	"fmt"

	"github.com/nomarmy/nomarmy/verify"
)

// findLeftOut names the submodules whose uncommitted work no tree can hold.
func (c *Change) findLeftOut(ctx context.Context) error {
	submodules, err := c.Store.DirtySubmodules(ctx, c.Tree, c.BaseTree)
	for _, submodule := range submodules {
		const leftOut = "no check or run sees this submodule's uncommitted work (files edited: %d, new: %d): check it with --repo, or commit it"
		finding := verify.Finding{
			Kind: verify.KindUnchecked, Level: verify.Review, Path: submodule.Path,
			Message: fmt.Sprintf(leftOut, submodule.Edited, submodule.Added),
		}
		if submodule.Err != nil {
			finding.Message = "this submodule could not be searched for uncommitted work: " + submodule.Err.Error()
		} else if submodule.Edited == 0 {
			finding.Level = verify.Info
		}
		c.LeftOut = append(c.LeftOut, finding)
	}
	return err
}
