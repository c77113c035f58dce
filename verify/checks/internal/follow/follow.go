// Package follow compares what the same shell commands would run in two trees.
package follow

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

// A Difference is a step that differs between two trees. One side may be nil.
type Difference struct {
	Old, New *shell.Step
}

// Files lists the files that may have caused the difference, the likeliest first.
func (d Difference) Files() []string {
	var files []string
	for _, step := range []*shell.Step{d.New, d.Old} {
		if step != nil {
			files = append(files, step.Files()...)
		}
	}
	return files
}

// Compare follows the commands through both trees and returns the steps that differ.
func Compare(ctx context.Context, before, after fs.FS, commands []string) ([]Difference, error) {
	parsed := parsedScripts{}
	was := shell.Follow(ctx, before, commands, parsed.reader(ctx, before))
	is := shell.Follow(ctx, after, commands, parsed.reader(ctx, after))
	var differences []Difference
	all := maps.Clone(was.Steps)
	maps.Copy(all, is.Steps)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old, now := was.Steps[name], is.Steps[name]
		switch {
		case old != nil && now != nil && old.Body == now.Body:
		case old == nil && now.Member != "" && !was.Ran[now.Member]: // a member gains checks of its own
		case now == nil && old.Member != "" && !source.Exists(after, old.Member): // a member is removed whole
		default:
			differences = append(differences, Difference{old, now})
		}
	}
	return differences, errors.Join(was.Err, is.Err)
}
