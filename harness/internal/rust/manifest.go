package rust

import (
	"cmp"
	"path"
	"slices"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
)

const manifestName = "Cargo.toml"

// A manifest is a Cargo.toml.
type manifest struct{ project.Cargo }

// readManifest keeps what it can of a faulty file, which Cargo will name.
func readManifest(r install.Request, dir string) manifest {
	parsed, _ := project.ParseCargo(r.Read(path.Join(dir, manifestName)))
	return manifest{parsed}
}

// related lists the folders of a manifest's members and path dependencies.
func (m manifest) related(r install.Request, dir string) (dirs []string) {
	for _, d := range m.All(path.Join(dir, manifestName)) {
		if d.Dir != "" {
			dirs = append(dirs, d.Dir)
		}
	}
	if m.Workspace != nil {
		for _, pattern := range m.Workspace.Members {
			dirs = append(dirs, files.Dirs(r.Glob(dir, path.Join(pattern, manifestName)))...)
		}
	}
	return files.Shallowest(dirs)
}

// stubs lists the source files without which Cargo refuses the manifest. They come from the
// manifest alone, so that a new source file changes nothing.
func (m manifest) stubs(dir string) (paths []string) {
	if m.Package == nil {
		return nil
	}
	paths = []string{path.Join(dir, cmp.Or(cmp.Or(m.Lib, &project.CargoTarget{}).Path, "src/lib.rs")), path.Join(dir, "src/main.rs")}
	for folder, targets := range map[string][]project.CargoTarget{"src/bin": m.Bin, "tests": m.Test, "benches": m.Bench, "examples": m.Example} {
		for _, t := range targets {
			if t.Path == "" {
				paths = append(paths, path.Join(dir, folder, t.Name+".rs"))
			}
		}
	}
	if len(m.Bin) > 0 {
		// Two candidates for one binary would be an error.
		paths = slices.Delete(paths, 1, 2)
	}
	return files.Shallowest(paths)
}
