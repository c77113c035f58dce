package node

import (
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// keepStore is needed because a download with credentials loses its home folder,
// and pnpm runs install scripts only beside the store that it installed from.
const keepStore = `export npm_config_store_dir="$NOMARMY_DEPS/node/pnpm-store" pnpm_config_store_dir="$NOMARMY_DEPS/node/pnpm-store"` + "\n"

// fit adapts the manager's steps to a download with credentials, where it has them. Without, they share their caches.
func (m manager) fit(r install.Request, steps ...install.Step) []install.Step {
	if !r.Credentials.Covers(m.name) {
		for i, step := range steps {
			// Yarn Berry's packages stay in its cache, so that belongs to the environment.
			if m.name != install.YarnBerry {
				steps[i].Script = caches + step.Script
			}
		}
		return steps
	}
	for i, step := range steps {
		if step.Phase == install.Tooling {
			// The manager itself comes without credentials, which the machine's mirror may ask for.
			steps[i].Script += " ||\n" + allowScripts + "npm install --prefix . --registry https://registry.npmjs.org " + shell.Quote(m.pkg+"@"+m.version)
		} else if m.name == install.PNPM {
			steps[i].Script = keepStore + step.Script
		}
	}
	return steps
}
