package project

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A fileList is one file, or a list of them.
type fileList struct{ File any }

// A PyProject is a pyproject.toml.
type PyProject struct {
	Project *struct {
		Name           string
		RequiresPython string `toml:"requires-python"`
		Dependencies   []string
		Extras         map[string][]string `toml:"optional-dependencies"`
	}
	BuildSystem *struct {
		Requires    []string
		Backend     string   `toml:"build-backend"`
		BackendPath []string `toml:"backend-path"`
	} `toml:"build-system"`
	// A group's item is a requirement, or a table that includes another group.
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry *struct {
			Name         string
			PackageMode  *bool `toml:"package-mode"`
			Dependencies tomlTable
			Dev          tomlTable `toml:"dev-dependencies"`
			Group        map[string]struct{ Dependencies tomlTable }
			Extras       map[string]any
		}
		UV struct {
			Package   *bool
			Required  string   `toml:"required-version"`
			Dev       []string `toml:"dev-dependencies"`
			Sources   tomlTable
			Workspace struct{ Members []string }
		}
		PDM struct {
			Dev map[string][]string `toml:"dev-dependencies"`
		}
		Hatch struct {
			Envs map[string]struct {
				Dependencies []string
				Extra        []string `toml:"extra-dependencies"`
			}
		}
		Setuptools struct {
			Dynamic struct {
				Dependencies fileList
				Extras       map[string]fileList `toml:"optional-dependencies"`
			}
		}
	}
}

// A PythonPackage is what a folder's pyproject.toml, setup.cfg and setup.py declare. Requirements are lines for pip.
type PythonPackage struct {
	Dir  string
	TOML PyProject
	// Python is the range of interpreters that it supports.
	Name, Python   string
	Requires       []string
	Extras, Groups map[string][]string
	// Build lists what its build backend needs. It is nil for a folder that declares none.
	Build []string
	// scriptName is the first name in setup.py, which is only a guess at the package's.
	scriptName string
}

// ReadPythonPackage reads the package in dir.
func ReadPythonPackage(read Reader, dir string) (m PythonPackage, err error) {
	m = PythonPackage{Dir: dir, Extras: map[string][]string{}, Groups: map[string][]string{}}
	m.TOML, err = parseTOML[PyProject](read(path.Join(dir, "pyproject.toml")))
	m.addSetupCfg(parseINIValues(Text(read(path.Join(dir, "setup.cfg")))))
	if script := Text(read(path.Join(dir, "setup.py"))); strings.Contains(script, "setup(") {
		m.addSetupScript(script)
		m.Build = append(m.Build, "setuptools")
	}
	if project := m.TOML.Project; project != nil {
		m.Name, m.Python = project.Name, cmp.Or(project.RequiresPython, m.Python)
		m.Requires = append(m.Requires, project.Dependencies...)
		m.addAll(m.Extras, project.Extras)
	}
	if system := m.TOML.BuildSystem; system != nil {
		m.Build = append([]string{}, system.Requires...)
	}
	for name := range m.TOML.Groups {
		m.Groups[PyPI.Normal(name)] = m.group(name, map[string]bool{})
	}
	m.addTools()
	return m, err
}

func (m *PythonPackage) addAll(to, from map[string][]string) {
	for _, name := range keysInOrder(from) {
		to[PyPI.Normal(name)] = append(to[PyPI.Normal(name)], from[name]...)
	}
}

func (m *PythonPackage) group(name string, seen map[string]bool) (requirements []string) {
	if seen[name] {
		return nil
	}
	seen[name] = true
	for _, item := range m.TOML.Groups[name] {
		switch item := item.(type) {
		case string:
			requirements = append(requirements, item)
		case map[string]any:
			included, _ := item["include-group"].(string)
			requirements = append(requirements, m.group(included, seen)...)
		}
	}
	return requirements
}

func (m *PythonPackage) addTools() {
	tool := m.TOML.Tool
	if poetry := tool.Poetry; poetry != nil {
		python, _ := poetry.Dependencies["python"].(string)
		m.Name, m.Python = cmp.Or(m.Name, poetry.Name), cmp.Or(m.Python, python)
	}
	m.addAll(m.Groups, tool.PDM.Dev)
	m.Groups["dev"] = append(m.Groups["dev"], tool.UV.Dev...)
	for _, name := range []string{"default", "test", "hatch-test"} {
		m.Groups["test"] = slices.Concat(m.Groups["test"], tool.Hatch.Envs[name].Dependencies, tool.Hatch.Envs[name].Extra)
	}
	m.Requires = append(m.Requires, tool.Setuptools.Dynamic.Dependencies.includes()...)
	for name, list := range tool.Setuptools.Dynamic.Extras {
		m.Extras[PyPI.Normal(name)] = list.includes()
	}
}

func (f fileList) includes() (lines []string) {
	list, several := f.File.([]any)
	if !several {
		list = []any{f.File}
	}
	for _, item := range list {
		if file, ok := item.(string); ok {
			lines = append(lines, "-r "+file)
		}
	}
	return lines
}

// Needs lists the requirements of the package with the named extras and groups. Where it names
// itself, as in "shop[test]", those extras are added instead: the package comes from the tree.
func (m *PythonPackage) Needs(names []string) (all []string) {
	queue := slices.Clone(m.Requires)
	for _, name := range names {
		queue = slices.Concat(queue, m.Extras[name], m.Groups[name])
	}
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		line := queue[0]
		switch name, extras := SplitRequirement(line); {
		case seen[line]:
		case name != "" && name == PyPI.Normal(m.Name):
			for _, extra := range extras {
				queue = append(queue, m.Extras[extra]...)
			}
		default:
			all = append(all, line)
		}
		seen[line] = true
	}
	return all
}

// IsPackage reports whether the folder declares a package, and not only tools' settings.
func (m *PythonPackage) IsPackage() bool {
	return m.TOML.Project != nil || m.TOML.Tool.Poetry != nil || m.Name != "" || m.TOML.BuildSystem == nil && m.Build != nil
}

// PoetryDependencies lists the entries of Poetry's own tables.
func (m *PythonPackage) PoetryDependencies() (all []Dependency) {
	poetry, file := m.TOML.Tool.Poetry, path.Join(m.Dir, "pyproject.toml")
	if poetry == nil {
		return nil
	}
	all = append(poetry.Dependencies.list(file, Dependency{}), poetry.Dev.list(file, Dependency{Dev: true})...)
	for _, group := range keysInOrder(poetry.Group) {
		all = append(all, poetry.Group[group].Dependencies.list(file, Dependency{Dev: true})...)
	}
	return slices.DeleteFunc(all, func(d Dependency) bool { return d.Name == "python" })
}

func pythonManifest(file string, data []byte) (Manifest, error) {
	m, err := ReadPythonPackage(func(name string) []byte { return map[string][]byte{file: data}[name] }, path.Dir(file))
	all := pipDependencies(file, m.Requires, false)
	for _, extra := range keysInOrder(m.Extras) {
		all = append(all, pipDependencies(file, m.Extras[extra], false)...)
	}
	for _, group := range keysInOrder(m.Groups) {
		all = append(all, pipDependencies(file, m.Groups[group], true)...)
	}
	all = slices.Concat(all, pipDependencies(file, m.Build, true), m.PoetryDependencies(), m.TOML.Tool.UV.Sources.list(file, Dependency{Override: true}))
	return Manifest{Name: cmp.Or(m.Name, m.scriptName), Dependencies: all}, err
}
