// Package jail runs commands in Linux namespaces.
//
// [Start] re-executes the running binary as the first process of new
// namespaces. That process, the warden, builds the root folder and then serves
// requests until its socket closes. The kernel ends all other processes with it.
//
// The warden takes over while packages initialise, so this package imports
// little: the less it needs, the sooner its turn comes.
package jail

import (
	"os"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
)

// Config describes a jail. It sees nothing of the host that is not named here.
type Config struct {
	// Folders are the writable places.
	Folders []Folder
	// Binds are the host's files and folders, shown read-only at their own paths.
	Binds []string
	// Shown maps further paths to the host's folders that appear there, read-only.
	Shown map[string]string
	// Links maps the paths of symlinks to their targets.
	Links map[string]string
	// Files maps the paths of read-only files to their content. They cover what Binds show.
	Files map[string]string
	// Masks are folders within Binds that appear empty.
	Masks []string
	// Diff is laid over WorkDir, with its files dated Date.
	Diff sandbox.Diff
	Date time.Time
	// Limits has its defaults filled in.
	Limits sandbox.Limits
}

// A Folder is a writable place. With neither Layers nor Source it starts empty.
type Folder struct {
	Path string
	// Layers are host folders, topmost first, of which it is a copy-on-write view.
	// Each of WorkDir's has that name, and lies alone in its parent.
	Layers []string
	// Source is a host folder that it writes through to.
	Source string
}

// rootStandIn is the id that root's commands run as. Root itself would still
// own the host's files, and escapes the process limit. Distributions leave this
// id unassigned, and it lies within the range that a container has.
const rootStandIn = 65533

// User returns who commands run as, inside the jail and on the host alike. That
// user has to own Layers and Source.
func User() tree.Owner {
	if owner := Owner(); owner != nil {
		return *owner
	}
	return tree.Owner{UID: os.Geteuid(), GID: os.Getegid()}
}

// Owner returns [User] where files have to be given to it, and otherwise nil.
func Owner() *tree.Owner {
	if os.Geteuid() == 0 {
		return &tree.Owner{UID: rootStandIn, GID: rootStandIn}
	}
	return nil
}
