package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/versions"
	"github.com/nomarmy/nomarmy/sandbox"
)

// ltsMajors resolves nvm's lts/NAME.
var ltsMajors = map[string]string{
	"erbium": "12", "fermium": "14", "gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22", "krypton": "24",
}

// preferredMajors puts the long-term releases first.
var preferredMajors = []int{24, 22, 20, 26, 18, 16}

// toolchain is the Node that a project declares: the major release that it pins, else its engines,
// from the first release that its package manager runs on.
func toolchain(r install.Request, m workspace) sandbox.Tool {
	pin, file := r.Pin(m.dir, "nodejs", ".nvmrc", ".node-version")
	if pin == "" {
		pin, file = m.Volta, "volta"
	}
	major, _, _ := strings.Cut(strings.TrimPrefix(cmp.Or(ltsMajors[strings.ToLower(strings.TrimPrefix(pin, "lts/"))], pin), "v"), ".")
	name, allowed := fmt.Sprintf("node %s (%s)", major, file), versions.Parse(major)
	if allowed == nil {
		name, allowed = fmt.Sprintf("node %s (engines)", m.Engines["node"]), versions.Parse(m.Engines["node"])
	}
	if declared := m.DevEngines["node"]; allowed == nil {
		name, allowed = fmt.Sprintf("node %s (devEngines)", declared), versions.Parse(declared)
	}
	if allowed == nil {
		name, allowed = "node", versions.Parse("*")
	}
	if least := m.manager.leastNode(); least != "" {
		if both := allowed.And(versions.Parse(">=" + least)); both != nil && !slices.Equal(both, allowed) {
			name, allowed = fmt.Sprintf("%s, from %s for %s %s", name, least, m.manager.command(), m.manager.version), both
		}
	}
	return sandbox.Tool{
		Name:  name,
		Check: "command -v npm >/dev/null && " + allowed.Check("node -p process.versions.node"),
		Conda: allowed.OfMajor("nodejs", preferredMajors...),
		// The index is newest first, and its tenth column names a long-term release.
		Install: install.Fetcher() + `mirror=${NODEJS_ORG_MIRROR:-${NVM_NODEJS_ORG_MIRROR:-https://nodejs.org/dist}}
release=$(curl -fsSL "${mirror%/}/index.tab" | awk -F '\t' 'NR > 1 {
	split(substr($1, 2), n, "."); v = n[1] * 1000 + n[2]
	if (` + allowed.Test() + `) { if (!any) any = $1; if (!lts && $10 != "-") lts = $1 }
} END { print lts ? lts : any }')
[ "$arch" != amd64 ] || arch=x64
rm -rf /usr/local/lib/node_modules/npm /usr/local/include/node
fetch "${mirror%/}/$release/node-$release-linux-$arch.tar.gz" /tmp/node.tgz "${mirror%/}/$release/SHASUMS256.txt"
tar -xzf /tmp/node.tgz -C /usr/local --strip-components=1 --no-same-owner && rm /tmp/node.tgz`,
	}
}

// leastNode is the start of the manager's own engines, where that is recent enough to matter.
func (m manager) leastNode() string {
	switch major := versions.Major(m.version); {
	case m.name == install.PNPM && major == 11:
		return "22.13"
	case m.name == install.PNPM && major >= 9, m.name == install.YarnBerry && major >= 4:
		return "18.12"
	}
	return ""
}
