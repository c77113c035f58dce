package verify

import (
	"context"
	"io/fs"

	"github.com/nomarmy/nomarmy/config"
)

// A Change is the frozen difference between two trees, with the rules that it
// is judged by. Checks share one Change and run side by side, so they only read it.
type Change struct {
	// Files are the changed files, sorted by path.
	Files []*File
	// Old and New are the whole trees. Reading them is slower than reading
	// Files, and Search is slower still.
	Old, New Tree
	// Trusted is where CODEOWNERS and the trust map are read. The change
	// cannot alter it.
	Trusted fs.FS
	// Contract comes from the trusted side. It is never nil.
	Contract *config.Contract
	// Commands are the shell commands that verification may run: those of the
	// contract's profiles and set-up, or of the profile proposed in their place.
	Commands []string
	// Commits are those between the base and the head, newest first.
	Commits []Commit
	// Staged holds the versions in git's index that the working tree has replaced, each compared with HEAD.
	Staged []*File
	// Hidden names files and folders that are left out of New only because the
	// change adds ignore rules for them.
	Hidden []string
	// WorkerReport is what the worker said of its work, if there was one.
	WorkerReport string
}

// A Commit is one commit of a change.
type Commit struct {
	ID      string
	Message string
	// Superseded holds the files that this commit wrote and that a later edit
	// replaced or removed, each compared with the commit's parent. They are not
	// in the frozen tree, but a push would carry them. Past the first 32 MiB of a
	// change's history, only those are listed that may hold a credential.
	Superseded []*File
}

// A Tree is all the files on one side of a change. Symlinks are followed only
// as far as they stay inside it. It is safe for concurrent use.
type Tree interface {
	fs.FS
	// Search lists the text files that hold any of words as a whole word. It reads only
	// those that within accepts, which saves most of its time, or all if that is nil.
	Search(ctx context.Context, within func(path string) bool, words ...string) ([]string, error)
}

// File returns the changed file that has this path on either side, or nil.
func (c *Change) File(path string) *File {
	var movedAway *File
	for _, f := range c.Files {
		if f.Path == path {
			return f
		}
		if f.Old != nil && f.Old.Path == path {
			movedAway = f
		}
	}
	return movedAway
}

// Paths lists the paths of the changed files, and the old ones of those that were renamed.
func (c *Change) Paths() (paths []string) {
	for _, f := range c.Files {
		paths = append(paths, f.Paths()...)
	}
	return paths
}
