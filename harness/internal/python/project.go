package python

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
)

// metadata is what a package's files declare.
type metadata struct{ *project.PythonPackage }

// readMetadata keeps what it can of faulty files, which the installer will name.
func readMetadata(r install.Request, dir string) metadata {
	m, _ := project.ReadPythonPackage(r.Read, dir)
	return metadata{&m}
}

// A venv is one project, with its virtual environment.
type venv struct {
	metadata
	manager install.Manager
	// wanted names the extras and groups to install, where it has them.
	wanted  []string
	batches []*batch
	// local are the repository's packages that it imports, itself included.
	local []metadata
}

func projects(r install.Request) (all []venv) {
	dirs := files.Dirs(r.Wanted("pyproject.toml", "pylock.toml", "setup.py", "requirements.txt", "requirements[-_]*.txt", "*[-_]requirements.txt"))
	for _, file := range r.Wanted("**/requirements/*.txt") {
		dirs = append(dirs, path.Dir(path.Dir(file)))
	}
	listed := r.Contract.Environment.Python.Requirements
	if len(listed) > 0 || len(dirs) == 0 || r.First(".", "pytest.ini", "tox.ini", "conftest.py") != "" {
		dirs = append(dirs, ".")
	}
	claimed := map[string]bool{}
	for _, file := range listed {
		claimed[path.Dir(file)] = true
	}
	for _, dir := range files.Shallowest(dirs) {
		insidePackage := r.First(dir, "__init__.py") != "" && r.First(dir, "pyproject.toml", "requirements.txt") == ""
		if dir != "." && (claimed[dir] || path.Base(dir) == "requirements" || insidePackage) {
			continue
		}
		p := readProject(r, dir)
		for _, m := range p.local {
			claimed[m.Dir] = true
		}
		all = append(all, p)
	}
	// A pyproject.toml with nothing but linters' settings is no project, nor is a module named setup.py.
	if filled := slices.DeleteFunc(slices.Clone(all), venv.empty); len(filled) > 0 {
		return filled
	}
	return []venv{readProject(r, ".")}
}

func (p venv) empty() bool {
	return p.manager == install.Pip && len(p.batches)+len(p.local) == 0
}

func readProject(r install.Request, dir string) venv {
	p := venv{metadata: readMetadata(r, dir), manager: install.Pip, wanted: []string{"test", "tests", "testing", "dev"}}
	for _, name := range r.Contract.Environment.Python.Groups {
		p.wanted = append(p.wanted, project.PyPI.Normal(name))
	}
	if p.Name != "" || p.Build != nil {
		p.local = []metadata{p.metadata}
	}
	var lists []string
	if dir == "." {
		lists = r.Contract.Environment.Python.Requirements
	}
	switch {
	case r.First(dir, "uv.lock") != "":
		p.manager = install.UV
		p.addLocked(r, "uv.lock")
	case r.First(dir, "poetry.lock") != "" || p.TOML.Tool.Poetry != nil && p.TOML.Tool.Poetry.Dependencies != nil:
		p.manager = install.Poetry
		p.addLocked(r, "poetry.lock")
	case r.First(dir, "pylock.toml") != "":
		p.addPyLock(r)
	case lists == nil:
		lists = Requirements(r, dir)
	}
	for _, file := range lists {
		p.addBatch(newBatch(r, dir, file, []string{"-r " + files.Rel(dir, path.Clean(file))}))
	}
	if p.manager == install.Pip && r.First(dir, "pylock.toml") == "" {
		p.addDeclared(r, len(lists) > 0)
	}
	for _, b := range p.batches {
		b.drop(p.local)
	}
	return p
}

// addDeclared adds what the package's metadata asks for, and tox's list where nothing else is meant for tests.
func (p *venv) addDeclared(r install.Request, hasLists bool) {
	needs := p.Needs(p.wanted)
	if !hasLists && len(needs) == len(p.Needs(nil)) {
		needs = append(needs, project.ToxRequirements(r.Read(path.Join(p.Dir, "tox.ini")))...)
	}
	if len(needs) > 0 {
		source := r.First(p.Dir, "pyproject.toml", "setup.cfg", "setup.py", "tox.ini")
		p.addBatch(newBatch(r, p.Dir, source, needs))
	}
}

func (p *venv) addBatch(b *batch) {
	p.batches = append(p.batches, b)
	for _, m := range b.local {
		p.addLocal(m)
	}
}

func (p *venv) addLocal(m metadata) {
	if !slices.ContainsFunc(p.local, func(known metadata) bool { return known.Dir == m.Dir }) {
		p.local = append(p.local, m)
	}
}

// addLocked finds the workspace members and path dependencies in uv's or Poetry's lockfile.
func (p *venv) addLocked(r install.Request, name string) {
	lock, _ := project.ParsePythonLock(r.Read(path.Join(p.Dir, name)))
	for _, locked := range lock.Package {
		target := locked.Folder()
		if dir := path.Join(p.Dir, target); target != "" && r.First(dir, "pyproject.toml", "setup.py") != "" {
			p.addLocal(readMetadata(r, dir))
		}
	}
}

// addPyLock installs a pylock.toml's packages by name and version, since its addresses would go past any mirror.
func (p *venv) addPyLock(r install.Request) {
	file := path.Join(p.Dir, "pylock.toml")
	lock, _ := project.ParsePythonLock(r.Read(file))
	var lines []string
	for _, locked := range lock.Package {
		lines = append(lines, locked.Requirement())
	}
	p.addBatch(newBatch(r, p.Dir, file, lines))
}

// mentions reports whether the project asks for a package directly.
func (p venv) mentions(name string) bool {
	lines := p.Needs(p.wanted)
	for _, b := range p.batches {
		lines = append(lines, b.lines...)
	}
	for _, d := range p.PoetryDependencies() {
		lines = append(lines, d.Name)
	}
	return slices.ContainsFunc(lines, func(line string) bool {
		found, _ := project.SplitRequirement(strings.TrimSpace(line))
		return found == project.PyPI.Normal(name)
	})
}
