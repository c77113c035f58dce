package project

import (
	"github.com/pelletier/go-toml/v2"
)

// A tomlTable maps each dependency to a version, a table, or for Poetry a list of tables.
type tomlTable map[string]any

// list returns the entries, each as a copy of like.
func (t tomlTable) list(file string, like Dependency) (all []Dependency) {
	for _, name := range keysInOrder(t) {
		d := like
		d.Name = name
		d.Version, _ = t[name].(string)
		if fields, isTable := t[name].(map[string]any); isTable {
			local, _ := fields["path"].(string)
			d.Dir = besideFile(file, local)
			d.Version, _ = fields["version"].(string)
			d.Package, _ = fields["package"].(string)
		}
		all = append(all, d)
	}
	return all
}

func parseTOML[T any](data []byte) (value T, err error) {
	err = toml.Unmarshal([]byte(Text(data)), &value)
	return value, err
}

// CargoTables are the dependencies of a crate, or of one of its platforms.
type CargoTables struct {
	Dependencies tomlTable
	Dev          tomlTable `toml:"dev-dependencies"`
	Build        tomlTable `toml:"build-dependencies"`
}

// A CargoTarget is a library, binary, test, benchmark or example that a manifest spells out.
type CargoTarget struct{ Name, Path string }

// A CargoPackage is the package table.
type CargoPackage struct {
	Name string
	// RustVersion is a version, or a table that defers to the workspace.
	RustVersion any `toml:"rust-version"`
}

// A Cargo is a Cargo.toml.
type Cargo struct {
	CargoTables
	Package   *CargoPackage
	Workspace *struct {
		Members        []string
		DefaultMembers []string `toml:"default-members"`
		Dependencies   tomlTable
		Package        CargoPackage
	}
	Target                    map[string]CargoTables
	Patch                     map[string]tomlTable
	Lib                       *CargoTarget
	Bin, Test, Bench, Example []CargoTarget
}

// ParseCargo reads a Cargo.toml.
func ParseCargo(data []byte) (Cargo, error) { return parseTOML[Cargo](data) }

// All lists every dependency and patch of the Cargo.toml at file.
func (c Cargo) All(file string) (all []Dependency) {
	tables := []CargoTables{c.CargoTables}
	for _, platform := range keysInOrder(c.Target) {
		tables = append(tables, c.Target[platform])
	}
	for _, t := range tables {
		all = append(all, t.Dependencies.list(file, Dependency{})...)
		all = append(all, t.Build.list(file, Dependency{})...)
		all = append(all, t.Dev.list(file, Dependency{Dev: true})...)
	}
	if c.Workspace != nil {
		all = append(all, c.Workspace.Dependencies.list(file, Dependency{})...)
	}
	for _, registry := range keysInOrder(c.Patch) {
		all = append(all, c.Patch[registry].list(file, Dependency{Override: true})...)
	}
	return all
}

// RustVersion is the oldest compiler that it supports, or "".
func (c Cargo) RustVersion() (version string) {
	if c.Package != nil {
		version, _ = c.Package.RustVersion.(string)
	}
	if c.Workspace != nil && version == "" {
		version, _ = c.Workspace.Package.RustVersion.(string)
	}
	return version
}

func cargoManifest(file string, data []byte) (Manifest, error) {
	c, err := ParseCargo(data)
	m := Manifest{Dependencies: c.All(file)}
	if c.Package != nil {
		m.Name = c.Package.Name
	}
	return m, err
}

func cargoLockManifest(_ string, data []byte) (m Manifest, err error) {
	lock, err := parseTOML[struct {
		Package []struct{ Name, Version string }
	}](data)
	for _, p := range lock.Package {
		m.Dependencies = append(m.Dependencies, Dependency{Name: p.Name, Version: p.Version, Indirect: true})
	}
	return m, err
}
