package project

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Ecosystem is a family of packages that share their names.
type Ecosystem string

// The ecosystems.
const (
	NPM       Ecosystem = "npm"
	PyPI      Ecosystem = "PyPI"
	GoModules Ecosystem = "Go"
	Crates    Ecosystem = "crates.io"
	Maven     Ecosystem = "Maven"
	RubyGems  Ecosystem = "RubyGems"
	Packagist Ecosystem = "Packagist"
	NuGet     Ecosystem = "NuGet"
)

// Normal returns the form in which the ecosystem compares a package's name.
func (e Ecosystem) Normal(name string) string {
	switch e {
	case PyPI:
		return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-"), ".", "-")
	case Crates:
		return strings.ReplaceAll(strings.ToLower(name), "_", "-")
	case Packagist, NuGet:
		return strings.ToLower(name)
	}
	return name
}

// A Dependency is a package that a manifest asks for, or that a lockfile holds.
type Dependency struct {
	// Name is what the project calls it: "group:artifact" for Maven.
	Name string
	// Package is its name in the registry, where Name is an alias.
	Package string
	// Version is the version or range, as it was written.
	Version string
	// Dir is the path, from the repository's root, that it comes from in place of a registry.
	Dir string
	// Dev marks one that only tests or tools need, and Indirect one that only other dependencies may need.
	Dev, Indirect bool
	// Override marks an entry that adds no dependency, and only says which version or source one has.
	Override bool
}

// A Format is one kind of manifest or lockfile.
type Format struct {
	Ecosystem Ecosystem
	Lock      bool
	parse     func(file string, data []byte) (Manifest, error)
}

// A Manifest is what a manifest or a lockfile of any ecosystem declares.
type Manifest struct {
	Format
	Path string
	// Name is the name of the project's own package, if it has one.
	Name         string
	Dependencies []Dependency
}

// FormatOf tells a manifest or lockfile by its path alone.
func FormatOf(file string) (Format, bool) {
	name := path.Base(file)
	if format := manifestNamed(name); format.parse != nil {
		return format, true
	}
	if format := lockfileNamed(name); format.parse != nil {
		format.Lock = true
		return format, true
	}
	switch path.Ext(name) {
	case ".gemspec":
		return Format{Ecosystem: RubyGems, parse: gemfileManifest}, true
	case ".csproj", ".fsproj", ".vbproj":
		return Format{Ecosystem: NuGet, parse: msbuildManifest}, true
	case ".txt", ".in":
		if strings.Contains(name, "requirements") || path.Base(path.Dir(file)) == "requirements" {
			return Format{Ecosystem: PyPI, parse: requirementsManifest}, true
		}
	}
	return Format{}, false
}

func manifestNamed(name string) Format {
	switch name {
	case "package.json":
		return Format{Ecosystem: NPM, parse: npmManifest}
	case "pyproject.toml", "setup.cfg", "setup.py":
		return Format{Ecosystem: PyPI, parse: pythonManifest}
	case "Pipfile":
		return Format{Ecosystem: PyPI, parse: pipfileManifest}
	case "go.mod":
		return Format{Ecosystem: GoModules, parse: goModManifest}
	case "go.work":
		return Format{Ecosystem: GoModules, parse: goWorkManifest}
	case "Cargo.toml":
		return Format{Ecosystem: Crates, parse: cargoManifest}
	case "pom.xml":
		return Format{Ecosystem: Maven, parse: pomManifest}
	case "build.gradle", "build.gradle.kts":
		return Format{Ecosystem: Maven, parse: gradleManifest}
	case "libs.versions.toml":
		return Format{Ecosystem: Maven, parse: gradleCatalogManifest}
	case "Gemfile", "gems.rb":
		return Format{Ecosystem: RubyGems, parse: gemfileManifest}
	case "composer.json":
		return Format{Ecosystem: Packagist, parse: composerManifest}
	case "Directory.Packages.props", "Directory.Build.props":
		return Format{Ecosystem: NuGet, parse: msbuildManifest}
	}
	return Format{}
}

func lockfileNamed(name string) Format {
	switch {
	case IsNodeLock(name):
		return Format{Ecosystem: NPM, parse: nodeLockManifest}
	case name == "uv.lock", name == "poetry.lock", name == "pdm.lock", strings.HasPrefix(name, "pylock.") && path.Ext(name) == ".toml":
		return Format{Ecosystem: PyPI, parse: pythonLockManifest}
	case name == "Pipfile.lock":
		return Format{Ecosystem: PyPI, parse: pipfileLockManifest}
	case name == "go.sum", name == "go.work.sum":
		return Format{Ecosystem: GoModules, parse: goSumManifest}
	case name == "Cargo.lock":
		return Format{Ecosystem: Crates, parse: cargoLockManifest}
	case name == "gradle.lockfile":
		return Format{Ecosystem: Maven, parse: gradleLockManifest}
	case name == "Gemfile.lock", name == "gems.locked":
		return Format{Ecosystem: RubyGems, parse: gemLockManifest}
	case name == "composer.lock":
		return Format{Ecosystem: Packagist, parse: composerLockManifest}
	case name == "packages.lock.json":
		return Format{Ecosystem: NuGet, parse: nugetLockManifest}
	}
	return Format{}
}

// ParseManifest reads a manifest or lockfile of any ecosystem. Any other file declares nothing.
// Like every parser here, it keeps what it can of a faulty file, and returns the fault beside that.
func ParseManifest(file string, data []byte) (Manifest, error) {
	format, known := FormatOf(file)
	if !known {
		return Manifest{Path: file}, nil
	}
	m, err := format.parse(file, data)
	m.Format, m.Path = format, file
	return m, err
}

// Declares reports whether the file lists the package, by any spelling of its name.
func (m Manifest) Declares(name string) bool {
	name = m.Ecosystem.Normal(name)
	return slices.ContainsFunc(m.Dependencies, func(d Dependency) bool { return m.Ecosystem.Normal(d.Name) == name })
}

// Names reports whether name is the project's own package.
func (m Manifest) Names(name string) bool {
	return m.Name != "" && m.Ecosystem.Normal(m.Name) == m.Ecosystem.Normal(name)
}

// PathsAround lists an ecosystem's manifests and lockfiles in each folder from file's own up to the root.
func PathsAround(tree fs.FS, file string, ecosystem Ecosystem) (paths []string) {
	var add func(dir string, descend bool)
	add = func(dir string, descend bool) {
		entries, _ := fs.ReadDir(tree, dir) // A folder that the tree lacks declares nothing.
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if format, _ := FormatOf(name); format.Ecosystem == ecosystem && !entry.IsDir() {
				paths = append(paths, name)
			} else if descend && (entry.Name() == "requirements" || entry.Name() == "gradle") {
				add(name, false)
			}
		}
	}
	for dir := file; dir != "." && dir != "/"; {
		dir = path.Dir(dir)
		add(dir, true)
	}
	return paths
}

// ManifestsAround reads the manifests of [PathsAround], the nearest first. It leaves out the lockfiles, which are large.
func ManifestsAround(tree fs.FS, file string, ecosystem Ecosystem) (all []Manifest) {
	for _, name := range PathsAround(tree, file, ecosystem) {
		if format, _ := FormatOf(name); !format.Lock {
			m, _ := ParseManifest(name, ReaderOf(tree)(name))
			all = append(all, m)
		}
	}
	return all
}

// A Reader returns the content of a repository's file, or nil if it has none.
type Reader func(file string) []byte

// ReaderOf reads from a tree.
func ReaderOf(tree fs.FS) Reader {
	return func(file string) []byte {
		data, _ := fs.ReadFile(tree, file)
		return data
	}
}

// Text returns a file as UTF-8, without a byte-order mark or carriage returns. PowerShell saves "pip freeze" as UTF-16.
func Text(data []byte) string {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.ReplaceAll(string(decoded), "\r\n", "\n")
}

func keysInOrder[V any](table map[string]V) []string { return slices.Sorted(maps.Keys(table)) }

// besideFile returns the path of what a manifest names from its own folder, or "" for no name.
func besideFile(file, name string) string {
	if name == "" {
		return ""
	}
	return path.Join(path.Dir(file), name)
}
