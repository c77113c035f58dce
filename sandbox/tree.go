package sandbox

import (
	"context"
	"io/fs"
	"time"
)

// A File is a regular file or a symlink. An empty folder, which stands for a
// submodule that is not checked out, has [fs.ModeDir].
type File struct {
	// Path is relative to WorkDir, with slashes.
	Path string
	// Mode is 0o644, 0o755, [fs.ModeSymlink] or [fs.ModeDir].
	Mode fs.FileMode
	// Data is the content, or the symlink's target.
	Data []byte
}

// A Snapshot is an immutable tree of files.
type Snapshot interface {
	// ID is equal for two snapshots only if their files are. It is safe as a file name.
	ID() string
	// Walk calls visit with each file.
	Walk(ctx context.Context, visit func(File) error) error
}

// A Diff turns one tree into another: first Remove, then Write.
type Diff struct {
	Remove []string
	Write  []File
}

// Changes names the regular files and symlinks that a sandbox's commands
// touched. A file that was written again with the same bytes may be listed.
type Changes struct {
	Written []Entry
	// Removed may name a folder in place of all that was below it.
	Removed []string
}

// An Entry is a [File] without its content.
type Entry struct {
	Path string
	Mode fs.FileMode
	Size int64
	// Modified changes with each write, so that a caller need not read a file again. It is zero where a backend cannot tell.
	Modified time.Time
}
