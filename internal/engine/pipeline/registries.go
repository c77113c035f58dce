package pipeline

import (
	"context"
	"io/fs"
	"os"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/registry"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// A registryGrant is the operator's credentials, and the tree whose dependencies they are for.
// Its zero value grants nothing.
type registryGrant struct {
	credentials *registry.Credentials
	trusted     fs.FS
}

// grantFor reads the declared credentials, for the dependencies of a trusted tree.
func (p *Pipeline) grantFor(local rules.Local, trusted fs.FS) (registryGrant, error) {
	credentials, err := p.Rules.Credentials(local)
	if credentials == nil {
		return registryGrant{}, err
	}
	return registryGrant{credentials: credentials, trusted: trusted}, p.Machine.CheckHidden(credentials.Paths())
}

// checkoutGrant trusts the operator's checkout as it is now, with its uncommitted
// edits and without what git ignores. A bare repository has only base.
func (p *Pipeline) checkoutGrant(ctx context.Context, local rules.Local, store *git.Store, base fs.FS) (registryGrant, error) {
	if local.DeclaresRegistries() && p.Rules.Git.WorkTree != "" {
		work, err := store.FreezeWorkTree(ctx)
		if err != nil {
			return registryGrant{}, err
		}
		base = store.FS(work.Tree)
	}
	return p.grantFor(local, base)
}

// compose works out what a tree's commands need. $NOMARMY_AGENT_IMAGE names an
// image that has it all already.
func (p *Pipeline) compose(tree fs.FS, contract *config.Contract, grant registryGrant) (needs *harness.Plan, err error) {
	catalogue, err := p.Harnesses()
	if err != nil {
		return nil, err
	}
	image := os.Getenv("NOMARMY_AGENT_IMAGE")
	if grant.credentials != nil && image == "" {
		return catalogue.ComposePrivate(tree, contract, grant.credentials, grant.trusted)
	}
	if needs, err = catalogue.Compose(tree, contract); err != nil {
		return nil, err
	}
	if image != "" {
		needs.Recipe, needs.Setup, needs.Warm = sandbox.Recipe{Image: image}, nil, nil
	}
	return needs, nil
}

func (v *Verification) noteUncredentialed(install string, needs *harness.Plan) {
	if needs.Uncredentialed != "" {
		v.Issues = append(v.Issues, verify.Finding{Kind: verify.KindCredentialsUnused, Level: verify.Info, Message: install + ", " + needs.Uncredentialed})
	}
}
