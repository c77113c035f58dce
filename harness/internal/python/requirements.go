package python

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/registry"
)

// A batch is one run of pip: requirements with their includes written out, and without the
// repository's own packages, which have no sources at install time.
type batch struct {
	// source is the file that the lines come from.
	source             string
	lines, constraints []string
	// archives are the repository's wheels and source archives that it names.
	archives []string
	local    []metadata
	missing  []string
	seen     map[string]bool
	// written has every line but the includes that were followed, and reading is the file that add is in.
	written []registry.Requirement
	reading string
}

// newBatch reads lines. As for pip, includes start from the including file, and other paths from dir.
func newBatch(r install.Request, dir, source string, lines []string) *batch {
	b := &batch{source: source, reading: source, seen: map[string]bool{}}
	b.add(r, dir, dir, lines, &b.lines)
	return b
}

func (b *batch) add(r install.Request, dir, from string, lines []string, to *[]string) {
	for _, line := range project.RequirementLines(strings.Join(lines, "\n")) {
		if file, ok := option(line, "-r", "--requirement"); ok && !strings.Contains(file, "://") {
			b.include(r, dir, path.Join(from, file), to)
		} else if file, ok := option(line, "-c", "--constraint"); ok && !strings.Contains(file, "://") {
			b.include(r, dir, path.Join(from, file), &b.constraints)
		} else {
			b.written = append(b.written, registry.Requirement{Source: b.reading, Line: line})
			if !b.addLocal(r, dir, line) {
				*to = append(*to, line)
			}
		}
	}
}

func option(line string, names ...string) (value string, found bool) {
	for _, name := range names {
		if value, found = strings.CutPrefix(line, name); found {
			return strings.Trim(value, ` ="'`), true
		}
	}
	return "", false
}

func (b *batch) include(r install.Request, dir, file string, to *[]string) {
	key := file
	if to == &b.constraints {
		key = "-c " + file
	}
	if b.seen[key] {
		return
	}
	b.seen[key] = true
	if !r.Has(file) {
		b.missing = append(b.missing, file)
	}
	outer := b.reading
	if r.Read(file) == nil {
		b.written = append(b.written, registry.Requirement{Source: outer, Line: "-r " + file})
	}
	b.reading = file
	b.add(r, dir, path.Dir(file), []string{r.Text(file)}, to)
	b.reading = outer
}

// addLocal takes a line that names a package of the repository by its folder.
func (b *batch) addLocal(r install.Request, dir, line string) bool {
	if target, editable := option(line, "-e", "--editable"); editable {
		line = target
	}
	if _, target, direct := strings.Cut(line, "@ file:"); direct {
		line = target
	}
	line = strings.TrimPrefix(line, "file:")
	name, extras := project.SplitRequirement(line)
	if name != "" && !strings.HasSuffix(line, ".whl") || strings.Contains(line, "://") || strings.HasPrefix(line, "-") {
		return false
	}
	target := path.Join(dir, line[:strings.IndexAny(line+" ", " [;#")])
	if r.Has(target) {
		b.archives = append(b.archives, target)
	}
	if r.First(target, "pyproject.toml", "setup.py") == "" {
		return false
	}
	if key := target + "[" + strings.Join(extras, ","); !b.seen[key] {
		b.seen[key] = true
		m := readMetadata(r, target)
		b.local = append(b.local, m)
		b.add(r, target, target, m.Needs(extras), &b.lines)
	}
	return true
}

// drop removes the requirements on packages that come from the tree.
func (b *batch) drop(local []metadata) {
	b.lines = slices.DeleteFunc(b.lines, func(line string) bool {
		name, _ := project.SplitRequirement(line)
		return name != "" && slices.ContainsFunc(local, func(m metadata) bool { return project.PyPI.Normal(m.Name) == name })
	})
}

// Requirements lists the files of dir that hold what its code and tests need, by their usual names.
func Requirements(r install.Request, dir string) []string {
	const kinds = "{base,common,main,dev,develop,development,test,tests,testing}"
	return slices.Concat(
		r.Glob(dir, "requirements.txt"),
		r.Glob(dir, "requirements/{,requirements-,requirements_}"+kinds+".txt"),
		r.Glob(dir, "requirements/requirements.txt"),
		r.Glob(dir, "{requirements[-_.]"+kinds+","+kinds+"[-_]requirements}.txt"),
		r.Glob(dir, "{test,tests}/requirements.txt"),
		slices.DeleteFunc(r.Glob(dir, "{dev,development}.txt"), func(file string) bool { return !strings.Contains("\n"+r.Text(file), "\n-r ") }),
	)
}
