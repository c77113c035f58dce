package trust

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
)

// Diff writes files as a [Judge] is shown them: hunks with their context,
// without lockfiles or credentials. It reports false where they are past
// [MaxEvidence] or could not be read.
func Diff(files []*verify.File) (diff string, whole bool) {
	return diffOf(slices.DeleteFunc(slices.Clone(files), func(f *verify.File) bool { return project.IsLockfile(f.Path) }))
}
