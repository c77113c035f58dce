package node

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
)

// versionMatters reports whether an install can depend on the version of one of the repository's packages.
func (p workspace) versionMatters(m manifest) bool {
	// The lockfiles of npm and bun hold the members' versions, and all three check them against peers' ranges.
	if m.dir != p.dir && p.manager.name != install.PNPM && p.manager.name != install.YarnBerry {
		return true
	}
	return slices.ContainsFunc(p.packages(), func(other manifest) bool {
		return slices.ContainsFunc(other.All(path.Join(other.dir, manifestName)), func(d project.Dependency) bool {
			linked := m.dir != p.dir && naming.Among(d.Version, "workspace:* workspace:^ workspace:~")
			return (d.Name == m.Name || d.Dir == m.dir) && !linked
		})
	})
}

// forInstall returns a package.json without the repository's own scripts, since an install has the network and no sources.
func (p workspace) forInstall(m manifest, data []byte) []byte {
	if m.Fields == nil {
		return data
	}
	fields := maps.Clone(m.Fields)
	delete(fields, "scripts")
	if fields["version"] != nil && !p.versionMatters(m) {
		fields["version"] = json.RawMessage(`"` + install.AnyVersion + `"`)
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(fields) // It was just decoded.
	return []byte(out.String())
}

// unversionLock rewrites the two places in which npm's lockfile repeats the root's version. Both come before the first dependency.
func (p workspace) unversionLock(data []byte) []byte {
	if p.Fields["version"] == nil || p.versionMatters(p.manifest) {
		return data
	}
	end := len(data)
	for _, mark := range []string{`"node_modules/`, `ependencies"`, `"workspaces"`} {
		if at := bytes.Index(data[:end], []byte(mark)); at >= 0 {
			end = at
		}
	}
	const key = `"version": `
	head := bytes.Replace(data[:end], []byte(key+string(p.Fields["version"])), []byte(key+`"`+install.AnyVersion+`"`), 2)
	return append(head, data[end:]...)
}
