package frozen

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// findLeftOut names the encrypted files and the submodules whose uncommitted work no tree can hold.
func (c *Change) findLeftOut(ctx context.Context, work git.WorkTree) error {
	for _, file := range work.Sealed {
		c.LeftOut = append(c.LeftOut, verify.Finding{
			Kind: verify.KindUnchecked, Level: verify.Review, Path: file, Unscanned: true,
			Message: "this file was touched, and is stored through a filter that is never run, so any edit to it is unread: git add it to settle that",
		})
	}
	submodules, err := c.Store.DirtySubmodules(ctx, work.Submodules)
	for _, submodule := range submodules {
		const leftOut = "no check or run sees this submodule's uncommitted work (files edited: %d, new: %d): check it with --repo, or commit it"
		finding := verify.Finding{
			Kind: verify.KindUnchecked, Level: verify.Review, Path: submodule.Path, Unscanned: true,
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

// leftOut names the submodules in which a worker edited or removed a tracked file.
func (w *work) leftOut(ctx context.Context, removed, written []string) (findings []verify.Finding, err error) {
	type original struct {
		submodule string
		git.Entry
	}
	originals, edited := map[string]original{}, map[string]bool{}
	for i, file := range slices.Concat(removed, written) {
		switch submodule, entry, err := w.inSubmodule(file); {
		case err != nil:
			return nil, err
		case submodule == "" || entry.Mode == 0:
		case i < len(removed):
			edited[submodule] = true
		default:
			originals[file] = original{submodule, entry}
		}
	}
	if len(originals) > 0 {
		err = w.box.Read(ctx, slices.Sorted(maps.Keys(originals)), func(file sandbox.File) error {
			old := originals[file.Path]
			data, err := w.store.Content(old.Entry, git.MaxStored)
			if same := err == nil && bytes.Equal(data, file.Data); !same && !w.leftovers.wrote(file) {
				edited[old.submodule] = true
			}
			return nil
		})
	}
	for _, submodule := range slices.Sorted(maps.Keys(edited)) {
		findings = append(findings, verify.Finding{
			Kind: verify.KindUnchecked, Level: verify.Review, Path: submodule,
			Message: "the worker edited this submodule's files, and a job cannot check, keep or commit such edits",
		})
	}
	return findings, err
}

// inSubmodule gives the outermost submodule above a file, if any, and what its commit has there.
func (w *work) inSubmodule(file string) (submodule string, entry git.Entry, err error) {
	names := strings.Split(file, "/")
	entry = git.Entry{Mode: git.ModeTree, ID: w.start}
	for i, name := range names {
		if entry.Mode == git.ModeSubmodule {
			submodule = cmp.Or(submodule, path.Join(names[:i]...))
			if entry.ID, err = w.store.TreeOf(entry.ID); errors.Is(err, git.ErrAbsent) {
				return "", git.Entry{}, nil
			}
		} else if entry.Mode != git.ModeTree {
			return "", git.Entry{}, nil
		}
		if err == nil {
			entry, err = w.store.Lookup(entry.ID, name)
		}
		if err != nil {
			return "", git.Entry{}, err
		}
	}
	return submodule, entry, nil
}
