package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// A justfile is what just reads from a file and its imports.
type justfile struct {
	*tracer
	dir, first string
	recipes    map[string]*justRecipe
	aliases    map[string]string
	modules    map[string]string
	variables  map[string]definition
	global     []definition
}

type justRecipe struct {
	file                     string
	line                     int
	parameters, dependencies string
	attributes, body         []string
}

var (
	justAssignment    = lazily(`^(export |alias |set )?\s*([\w-]+)\s*:=\s*(.*)$`)
	justHeader        = lazily(`^@?([\w-]+)((?:[^:'"]|'[^']*'|"[^"]*")*):(.*)$`)
	justInterpolation = lazily(`\{\{.*?\}\}`)
	justName          = lazily(`[A-Za-z_][\w:-]*`)
	justComment       = lazily(`(?:^|\s)#[^'"]*$`)
)

// just follows a call of just.
func (s *shell) just(args []string) {
	values, words := options(args, "-f --justfile -d --working-directory")
	file := s.nearest(s.dir, append(given(values, "-f --justfile"), "justfile", "Justfile", ".justfile", "JUSTFILE")...)
	s.justRecipes(file, slices.DeleteFunc(words, func(word string) bool { return strings.Contains(word, "=") }))
}

func (t *tracer) justRecipes(file string, names []string) {
	if file == "" {
		return
	}
	t.once(func() {
		j := &justfile{
			tracer: t, dir: path.Dir(file), recipes: map[string]*justRecipe{},
			aliases: map[string]string{}, modules: map[string]string{}, variables: map[string]definition{},
		}
		j.read(file, nil)
		if len(names) == 0 {
			names = []string{j.first}
			t.record("the default recipe"+within(j.dir), file, 0, j.first)
		}
		if module := j.modules[names[0]]; module != "" {
			t.justRecipes(module, names[1:])
		}
		for _, name := range names {
			j.recipe(name)
		}
	}, "just", file, strings.Join(names, " "))
}

func (j *justfile) read(file string, importing []string) {
	if file == "" || slices.Contains(importing, file) || !j.spend() {
		return
	}
	var recipe *justRecipe
	var attributes []string
	for i, line := range logicalLines(j.text(file)) {
		if recipe != nil && strings.TrimLeft(line, " \t") != line {
			recipe.body = append(recipe.body, strings.TrimSpace(line))
			continue
		}
		line = strings.TrimSpace(justComment().ReplaceAllString(line, ""))
		word, rest, _ := strings.Cut(line, " ")
		switch header := justHeader().FindStringSubmatch(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			if !naming.Among(justName().FindString(line), "doc group private") {
				attributes = append(attributes, line)
			}
		case naming.Among(word, "import import?") && header == nil:
			j.read(j.firstFile(path.Dir(file), strings.Trim(rest, `'" `)), append(importing, file))
		case naming.Among(word, "mod mod?") && header == nil:
			name, source, _ := strings.Cut(rest, " ")
			j.modules[name] = j.firstFile(path.Dir(file), strings.Trim(source, `'" `), name+".just", name+"/mod.just", name+"/justfile")
		case justAssignment().MatchString(line):
			j.assign(file, justAssignment().FindStringSubmatch(line))
		case header != nil:
			recipe = &justRecipe{file: file, line: i + 1, parameters: header[2], dependencies: header[3], attributes: attributes}
			j.add(header[1], recipe, importing != nil)
			attributes = nil
		}
	}
}

func (j *justfile) add(name string, recipe *justRecipe, imported bool) {
	if j.first == "" && !imported || slices.Contains(recipe.attributes, "[default]") {
		j.first = name
	}
	// Recipes for several systems share a name, and any of them may be ours.
	if earlier := j.recipes[name]; earlier != nil {
		recipe.body, recipe.dependencies = earlier.body, earlier.dependencies+recipe.dependencies
	}
	j.recipes[name] = recipe
}

func (j *justfile) assign(file string, parts []string) {
	keyword, name, value := strings.TrimSpace(parts[1]), parts[2], strings.ReplaceAll(parts[3], "'", `"`)
	if keyword == "alias" {
		j.aliases[name] = value
		return
	}
	j.variables[name] = definition{file: file, value: value}
	setsShell := keyword == "set" && naming.Among(name, "shell working-directory script-interpreter")
	if setsShell || keyword == "export" && steering().MatchString(name) {
		j.global = append(j.global, definition{file: file, value: name + "=" + value})
	}
}

// expand replaces the variables in an expression, and notes their files.
func (j *justfile) expand(expression string, sources *[]string, active []string) string {
	return justName().ReplaceAllStringFunc(expression, func(name string) string {
		d, ok := j.variables[name]
		if !ok || slices.Contains(active, name) || !j.spend() {
			return name
		}
		*sources = append(*sources, d.file)
		if literal := strings.Trim(d.value, `"`); !strings.Contains(literal, `"`) && literal != d.value {
			return literal
		}
		return j.expand(d.value, sources, append(active, name))
	})
}

func (j *justfile) recipe(name string) {
	if module, inner, ok := strings.Cut(name, "::"); ok {
		j.justRecipes(j.modules[module], []string{inner})
		return
	}
	recipe := j.recipes[name]
	if alias := j.aliases[name]; alias != "" {
		recipe = j.recipes[alias]
	}
	if recipe == nil {
		return
	}
	j.once(func() {
		var sources []string
		body := slices.Concat(recipe.attributes, strings.Fields(j.expand(recipe.parameters+" : "+recipe.dependencies, &sources, nil)))
		for _, line := range j.global {
			body, sources = append(body, line.value), append(sources, line.file)
		}
		lines := make([]string, len(recipe.body))
		for i, line := range recipe.body {
			lines[i] = justInterpolation().ReplaceAllStringFunc(line, func(hole string) string {
				return j.expand(strings.Trim(hole, "{} "), &sources, nil)
			})
		}
		if script := strings.Join(lines, "\n"); shebang(script) != nil {
			body = append(append(body, shebang(script)...), j.newShell(j.dir).run(script))
		} else {
			for _, line := range lines {
				body = append(body, j.recipeLine(j.dir, line)...)
			}
		}
		j.record("the just recipe "+name+within(j.dir), recipe.file, recipe.line, strings.Join(body, "\n"), sources...)
		for _, dependency := range justName().FindAllString(recipe.dependencies, -1) {
			j.recipe(dependency)
		}
	}, "recipe", recipe.file, name)
}
