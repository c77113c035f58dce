package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/registry"
)

// A Local is the operator's local file, or the defaults where there is none.
type Local struct {
	*config.Local
	Path string
}

// Local reads the file that the operator names. Only where the checkout is
// the operator's, and not the change, may it fall back to the checkout's own.
func (s Source) Local(ctx context.Context, trustCheckout bool) (Local, error) {
	none := Local{Local: &config.Local{}}
	named := s.LocalFile
	if named == "" && (!trustCheckout || s.Git.WorkTree == "") {
		return none, nil
	}
	path := cmp.Or(named, filepath.Join(s.Git.WorkTree, config.LocalFile))
	local, err := config.ReadLocal(path)
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return none, nil
	}
	if err == nil {
		err = requirePrivate(ctx, s.Git, path)
	}
	return Local{local, path}, err
}

// requirePrivate refuses a file that a change could have supplied, itself or
// through a symlink on the way to it.
func requirePrivate(ctx context.Context, repo *git.Repo, path string) error {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	real, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return err
	}
	steps := []string{real}
	for step := absolute; step != filepath.Dir(step); step = filepath.Dir(step) {
		if _, err := os.Readlink(step); err == nil {
			steps = append(steps, step)
		}
	}
	for _, step := range steps {
		checkout, name := checkoutOf(ctx, repo, step)
		if checkout == nil {
			continue
		}
		if private, err := checkout.Private(ctx, name); err != nil {
			return err
		} else if !private {
			return fmt.Errorf("%s:1: the local file has to be untracked and ignored: add %s to .gitignore, and git rm --cached it if it is tracked",
				path, name)
		}
		if step != real {
			continue
		}
		if commit, err := checkout.Carrier(ctx, name); err != nil {
			return err
		} else if commit != "" {
			return fmt.Errorf("%s:1: commit %.10s carries this very file, so a change may have supplied its grants: write your own, "+
				"best outside the repository", path, commit)
		}
	}
	return nil
}

// checkoutOf finds the work tree of repo that holds a file, a linked one too,
// and the file's name there. It gives nil for a file outside them all.
func checkoutOf(ctx context.Context, repo *git.Repo, file string) (*git.Repo, string) {
	dir, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		return nil, ""
	}
	if around, err := git.Open(ctx, dir); err == nil && around.CommonDir == repo.CommonDir {
		repo = around
	}
	name, _ := filepath.Rel(repo.WorkTree, filepath.Join(dir, filepath.Base(file)))
	if repo.WorkTree == "" || !filepath.IsLocal(name) {
		return nil, ""
	}
	return repo, filepath.ToSlash(name)
}

// UnreadGrants tells of grants in the checkout's local file, which Verify passes
// over since the checkout may be the change.
func (s Source) UnreadGrants(ctx context.Context) []string {
	if s.LocalFile != "" {
		return nil
	}
	unread, err := s.Local(ctx, true)
	if err != nil || len(unread.VerificationNetwork.Allow) == 0 && !unread.DeclaresRegistries() {
		return nil
	}
	return []string{fmt.Sprintf("the grants in %s were not used, since a change can write that file; if it is yours, pass --local-config %s",
		config.LocalFile, unread.Path)}
}

// Credentials reads the files that the operator declares for private registries. It gives nil where there are none.
func (s Source) Credentials(local Local) (*registry.Credentials, error) {
	if !local.DeclaresRegistries() {
		return nil, nil
	}
	credentials, err := registry.Open(local.Registries, s.Dir())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", local.Path, err)
	}
	return credentials, nil
}

// DeclaresRegistries reports whether the file names any such file.
func (l Local) DeclaresRegistries() bool {
	return l.Local != nil && l.Registries != config.Registries{}
}
