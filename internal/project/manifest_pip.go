package project

import (
	"cmp"
	"strings"
)

// RequirementLines returns the lines of a requirements file, with continued lines joined, and without comments and blanks.
func RequirementLines(text string) (lines []string) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line, _, _ = strings.Cut(" "+strings.ReplaceAll(line, "\t", " "), " #")
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func requirementNameEnd(line string) int { return strings.IndexAny(line+" ", " \t[<>=!~;@(") }

// SplitRequirement returns the normal name and extras of "Name[a,b]>=1". The name of an option or path is "".
func SplitRequirement(line string) (name string, extras []string) {
	end := requirementNameEnd(line)
	if rest := strings.TrimSpace(line[end:]); strings.HasPrefix(rest, "[") {
		list, _, _ := strings.Cut(rest[1:], "]")
		for extra := range strings.SplitSeq(list, ",") {
			extras = append(extras, PyPI.Normal(extra))
		}
	}
	name = line[:end]
	if strings.ContainsAny(name, "/:") || strings.IndexAny(name, "-.") == 0 {
		return "", extras
	}
	return PyPI.Normal(name), extras
}

func pipDependencies(file string, lines []string, dev bool) (all []Dependency) {
	for _, line := range RequirementLines(strings.Join(lines, "\n")) {
		if _, egg, named := strings.Cut(line, "#egg="); named {
			line, _, _ = strings.Cut(egg, "&")
		}
		if name, _ := SplitRequirement(line); name == "" {
			continue
		}
		end := requirementNameEnd(line)
		version, _, _ := strings.Cut(line[end:], ";")
		version, _, _ = strings.Cut(version[strings.Index(version, "]")+1:], " --")
		d := Dependency{Name: line[:end], Version: strings.TrimSpace(version), Dev: dev}
		if _, target, local := strings.Cut(d.Version, "file:"); local && !strings.HasPrefix(target, "/") {
			d.Dir = besideFile(file, target)
		}
		all = append(all, d)
	}
	return all
}

func requirementsManifest(file string, data []byte) (Manifest, error) {
	return Manifest{Dependencies: pipDependencies(file, []string{Text(data)}, false)}, nil
}

func pipfileManifest(file string, data []byte) (Manifest, error) {
	pipfile, err := parseTOML[struct {
		Packages tomlTable
		Dev      tomlTable `toml:"dev-packages"`
	}](data)
	return Manifest{Dependencies: append(pipfile.Packages.list(file, Dependency{}), pipfile.Dev.list(file, Dependency{Dev: true})...)}, err
}

func pipfileLockManifest(_ string, data []byte) (m Manifest, err error) {
	o, err := parseJSONObject(data)
	for i, table := range []jsonObject{o.object("default"), o.object("develop")} {
		for _, name := range keysInOrder(table) {
			m.Dependencies = append(m.Dependencies, Dependency{Name: name, Version: table.object(name).text("version"), Dev: i > 0, Indirect: true})
		}
	}
	return m, err
}

// A PythonLock is a uv.lock, poetry.lock, pdm.lock or pylock.toml.
type PythonLock struct {
	// Manifest names the members of a uv workspace.
	Manifest struct{ Members []string }
	Package  []LockedPythonPackage
	// Packages is pylock.toml's name for them. [ParsePythonLock] moves them to Package.
	Packages []LockedPythonPackage
}

// A LockedPythonPackage is one package of a [PythonLock].
type LockedPythonPackage struct {
	Name, Version string
	// Marker is pylock.toml's condition on the platform, and VCS and Archive are its other sources.
	Marker string
	VCS    struct {
		Type, URL string
		Commit    string `toml:"commit-id"`
	}
	Archive struct{ URL, Path string }
	// Source has uv's one key, such as registry or editable, or Poetry's type and url.
	Source    map[string]string
	Directory struct{ Path string }
	Wheels    []struct{ URL string }
	Sdist     *struct{ URL string }
}

// ParsePythonLock reads a lockfile.
func ParsePythonLock(data []byte) (PythonLock, error) {
	lock, err := parseTOML[PythonLock](data)
	lock.Package, lock.Packages = append(lock.Package, lock.Packages...), nil
	return lock, err
}

// Folder returns the folder that the package comes from, from the lockfile's, or "".
func (p LockedPythonPackage) Folder() string {
	if p.Source["type"] == "directory" {
		return p.Source["url"]
	}
	return cmp.Or(p.Source["editable"], p.Source["directory"], p.Source["virtual"], p.Directory.Path)
}

// Requirement returns the line with which pip installs a package of a pylock.toml.
func (p LockedPythonPackage) Requirement() string {
	line := p.Name + "==" + p.Version
	switch {
	case p.Directory.Path+p.Archive.Path != "":
		return "./" + p.Directory.Path + p.Archive.Path
	case p.VCS.URL != "":
		line = p.Name + " @ " + p.VCS.Type + "+" + p.VCS.URL + "@" + p.VCS.Commit
	case p.Archive.URL != "":
		line = p.Name + " @ " + p.Archive.URL
	}
	// Only a lockfile can ask about groups and extras, and all of them are installed.
	if p.Marker == "" || strings.Contains(p.Marker, "dependency_groups") || strings.Contains(p.Marker, "extras") {
		return line
	}
	return line + " ; " + p.Marker
}

func pythonLockManifest(file string, data []byte) (m Manifest, err error) {
	lock, err := ParsePythonLock(data)
	for _, p := range lock.Package {
		m.Dependencies = append(m.Dependencies, Dependency{Name: p.Name, Version: p.Version, Dir: besideFile(file, p.Folder()), Indirect: true})
	}
	return m, err
}
