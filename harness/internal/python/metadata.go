package python

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/nomarmy/nomarmy/harness/internal/install"
)

type fileList struct{ File any }

type pyproject struct {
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
			Dependencies map[string]any
			Dev          map[string]any `toml:"dev-dependencies"`
			Group        map[string]struct{ Dependencies map[string]any }
			Extras       map[string]any
		}
		UV struct {
			Package  *bool
			Required string   `toml:"required-version"`
			Dev      []string `toml:"dev-dependencies"`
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

// metadata is what a package's files declare, in whichever of the formats.
type metadata struct {
	dir            string
	toml           pyproject
	name, python   string
	requires       []string
	extras, groups map[string][]string
	// build lists what its build backend needs. It is nil for a folder that declares none.
	build []string
}

// readMetadata keeps what it can of faulty files, which the installer will name.
func readMetadata(r install.Request, dir string) metadata {
	m := metadata{dir: dir, extras: map[string][]string{}, groups: map[string][]string{}}
	_ = toml.Unmarshal([]byte(r.Text(path.Join(dir, "pyproject.toml"))), &m.toml)
	m.addSetupCfg(parseINI(r.Text(path.Join(dir, "setup.cfg"))))
	if script := r.First(dir, "setup.py"); strings.Contains(r.Text(script), "setup(") {
		m.addSetupScript(r.Text(script))
		m.build = append(m.build, "setuptools")
	}
	if project := m.toml.Project; project != nil {
		m.name, m.python = project.Name, cmp.Or(project.RequiresPython, m.python)
		m.requires = append(m.requires, project.Dependencies...)
		m.addAll(m.extras, project.Extras)
	}
	if system := m.toml.BuildSystem; system != nil {
		m.build = append([]string{}, system.Requires...)
	}
	for name := range m.toml.Groups {
		m.groups[normal(name)] = m.group(name, map[string]bool{})
	}
	m.addTools()
	return m
}

func (m *metadata) addAll(to, from map[string][]string) {
	for _, name := range slices.Sorted(maps.Keys(from)) {
		to[normal(name)] = append(to[normal(name)], from[name]...)
	}
}

func (m *metadata) group(name string, seen map[string]bool) (requirements []string) {
	if seen[name] {
		return nil
	}
	seen[name] = true
	for _, item := range m.toml.Groups[name] {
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

func (m *metadata) addTools() {
	tool := m.toml.Tool
	if poetry := tool.Poetry; poetry != nil {
		python, _ := poetry.Dependencies["python"].(string)
		m.name, m.python = cmp.Or(m.name, poetry.Name), cmp.Or(m.python, python)
	}
	m.addAll(m.groups, tool.PDM.Dev)
	m.groups["dev"] = append(m.groups["dev"], tool.UV.Dev...)
	for _, name := range []string{"default", "test", "hatch-test"} {
		m.groups["test"] = slices.Concat(m.groups["test"], tool.Hatch.Envs[name].Dependencies, tool.Hatch.Envs[name].Extra)
	}
	m.requires = append(m.requires, tool.Setuptools.Dynamic.Dependencies.includes()...)
	for name, list := range tool.Setuptools.Dynamic.Extras {
		m.extras[normal(name)] = list.includes()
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

// needs lists the requirements of the package with the named extras and groups. Where it names
// itself, as in "shop[test]", those extras are added instead: the package comes from the tree.
func (m metadata) needs(names []string) (all []string) {
	queue := slices.Clone(m.requires)
	for _, name := range names {
		queue = slices.Concat(queue, m.extras[name], m.groups[name])
	}
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		line := queue[0]
		switch name, extras := splitRequirement(line); {
		case seen[line]:
		case name != "" && name == normal(m.name):
			for _, extra := range extras {
				queue = append(queue, m.extras[extra]...)
			}
		default:
			all = append(all, line)
		}
		seen[line] = true
	}
	return all
}

// normal is the form in which names of packages, extras and groups compare.
func normal(name string) string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(strings.TrimSpace(name)))
}
