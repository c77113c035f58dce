package frozen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/text/patch"
	"github.com/nomarmy/nomarmy/verify"
)

// Shown is the change as far as a patch alone shows it, with a finding for each file of which that is not enough.
func Shown(ctx context.Context, files []patch.File) (*verify.Change, []verify.Finding, error) {
	before, after := verify.FileSet{}, verify.FileSet{}
	series := verify.Commit{ID: "the patch"}
	var findings []verify.Finding
	var pairs []verify.Pair
	for _, file := range files {
		series.Message += file.Preamble + "\n"
		name := cmp.Or(file.NewPath, file.OldPath)
		if _, again := after[name]; again {
			return nil, nil, fmt.Errorf("the patch changes %s twice: check a series inside its repository", name)
		}
		oldText, newText, whole := file.Shown()
		var pair verify.Pair
		if file.OldPath != "" && !file.Copied {
			before[file.OldPath], pair.Old = oldText, verify.NewVersion(file.OldPath, 0o644, oldText)
		}
		if file.NewPath != "" {
			after[file.NewPath], pair.New = newText, verify.NewVersion(file.NewPath, cmp.Or(file.Mode, 0o644), newText)
		}
		pairs = append(pairs, pair)
		switch {
		case file.Opaque:
			findings = append(findings, Unshown(file))
		case !whole && (project.IsCode(name) || verify.Classify(name) == verify.Configuration && !project.IsLockfile(name)):
			findings = append(findings, verify.Finding{
				Kind: verify.KindUnchecked, Level: verify.Review, Path: name,
				Message: "the patch shows only a part of this file: check it inside its repository, or make it with git diff -U999999",
			})
		}
	}
	// A contract that the patch shows is a part of the change, and no rule for it.
	change := &verify.Change{Old: before.Tree(), New: after.Tree(), Trusted: fstest.MapFS{}, Commits: []verify.Commit{series}}
	var err error
	change.Files, err = verify.ComparePairs(ctx, pairs)
	slices.SortFunc(change.Files, func(a, b *verify.File) int { return cmp.Compare(a.Path, b.Path) })
	return change, findings, err
}
