package node

import (
	"maps"
	"path"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
)

const manifestName = "package.json"

// A manifest is the package.json in dir.
type manifest struct {
	dir string
	project.PackageJSON
}

// readManifest keeps what it can of a faulty file, which the package manager will name.
func readManifest(r install.Request, dir string) manifest {
	parsed, _ := project.ParsePackageJSON(r.Read(path.Join(dir, manifestName)))
	return manifest{dir, parsed}
}

func (m manifest) dependencies() map[string]string {
	all := map[string]string{}
	for _, group := range []map[string]string{m.OptionalDependencies, m.DevDependencies, m.Dependencies} {
		maps.Copy(all, group)
	}
	return all
}

// bins maps the package's commands to their files, from the repository's root.
func (m manifest) bins() map[string]string {
	bins := map[string]string{}
	for name, file := range m.Bin {
		if name := path.Base(name); strings.Trim(name, "./") != "" {
			bins[name] = path.Join(m.dir, path.Join("/", file))
		}
	}
	return bins
}

// localPaths lists the folders and archives of the repository that the package depends on by path.
func (m manifest) localPaths() (paths []string) {
	for _, d := range m.All(path.Join(m.dir, manifestName)) {
		if d.Dir != "" {
			paths = append(paths, d.Dir)
		}
	}
	return paths
}
