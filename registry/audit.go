package registry

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/nomarmy/nomarmy/internal/secrets/canary"
	"github.com/nomarmy/nomarmy/sandbox"
)

// An Auditor searches for the declared credentials, in their usual encodings
// and inside archives. A search that finds one returns [sandbox.ErrLeak], and
// nothing about which or where.
type Auditor struct{ finder *canary.Finder }

// Auditor returns an error if a declared file has nothing that a search could find.
func (c *Credentials) Auditor() (*Auditor, error) {
	var values []string
	for _, f := range c.files {
		if canary.New(f.secret.Values...).Empty() {
			return nil, fmt.Errorf("%s has no token or password of %d characters or more to search for", f.path, canary.MinLength)
		}
		values = append(values, f.secret.Values...)
	}
	if values == nil {
		return nil, errors.New("no registries are declared, so there is no credential to search for")
	}
	return &Auditor{canary.New(values...)}, nil
}

// Stream searches all that r gives.
func (a *Auditor) Stream(r io.Reader) error { return asLeak(a.finder.Stream(r)) }

// Folder searches the files, names and symlinks below dir.
func (a *Auditor) Folder(ctx context.Context, dir string) error {
	return asLeak(a.finder.Folder(ctx, dir))
}

func asLeak(err error) error {
	if errors.Is(err, canary.ErrFound) {
		return sandbox.ErrLeak
	}
	return err
}
