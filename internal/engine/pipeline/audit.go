package pipeline

import (
	"context"
	"errors"

	"github.com/nomarmy/nomarmy/config"
)

// Audit installs the checkout's dependencies, and gives [sandbox.ErrLeak] if a credential is then anywhere that is kept.
func (p *Pipeline) Audit(ctx context.Context, images []string) error {
	store, err := p.Rules.Git.NewStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	local, err := p.Rules.Local(ctx, true)
	if err != nil {
		return err
	}
	if !local.DeclaresRegistries() || p.Rules.Git.WorkTree == "" {
		return errors.New("an audit needs a checkout, and registries in " + config.LocalFile + " or --local-config")
	}
	grant, err := p.checkoutGrant(ctx, local, store, nil)
	if err != nil {
		return err
	}
	auditor, err := grant.credentials.Auditor()
	if err != nil {
		return err
	}
	// A leak outranks a part that could not be done, so every part has its turn.
	return errors.Join(p.installTrusted(ctx, grant), auditor.Folder(ctx, p.StateDir),
		auditor.Folder(ctx, p.CacheDir), p.Machine.Export(ctx, images, auditor.Stream))
}

// installTrusted takes a failed login for no fault: what it leaves is searched too.
func (p *Pipeline) installTrusted(ctx context.Context, grant registryGrant) error {
	rules, err := p.Rules.Read(grant.trusted)
	if err != nil {
		return err
	}
	needs, err := p.compose(grant.trusted, rules.Contract, grant)
	if err != nil {
		return err
	}
	environment, err := p.Machine.Prepare(ctx, needs.Recipe)
	if err == nil {
		environment.Release()
	}
	return err
}
