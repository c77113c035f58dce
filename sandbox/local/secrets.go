package local

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/nomarmy/nomarmy/internal/secrets/canary"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/secretstep"
)

// secretsDir lies on the jail's root, which is read-only and in memory.
const secretsDir = "/run/nomarmy-secrets"

// entrust gives a step's machine its secrets, and only the two folders that are searched afterwards.
func (b *Backend) entrust(p *plan, fetched conda.Fetched, secrets []sandbox.Secret) {
	p.sources = map[string]string{sandbox.WorkDir: p.sources[sandbox.WorkDir], sandbox.DepsDir: p.sources[sandbox.DepsDir]}
	p.env["PATH"], p.env[sandbox.SecretsVar] = strings.Join(append(fetched.Path(), b.view().Path...), ":"), secretsDir
	for _, secret := range secrets {
		p.files[path.Join(secretsDir, secret.Name)] = string(secret.Data)
	}
}

// searchSite looks for the secrets of steps that have ended, before any other step can read what they left.
func searchSite(ctx context.Context, sources map[string]string, steps []sandbox.Step) error {
	return secretstep.Search(steps, func(finder *canary.Finder) error {
		if err := finder.Folder(ctx, sources[sandbox.WorkDir]); err != nil {
			return err
		}
		return finder.Folder(ctx, sources[sandbox.DepsDir])
	})
}

// CheckHidden returns an error if sandboxes could read the host's file, as they
// can read those that lie among the toolchains.
func (b *Backend) CheckHidden(file string) error {
	if b.view().Shows(file) {
		return fmt.Errorf("%s lies among the programs that sandboxes can read: move it, for example to your home folder", file)
	}
	return nil
}
