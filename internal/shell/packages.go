package shell

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
)

// A manifest is a package.json.
type manifest struct {
	project.PackageJSON
	file string
}

func (t *tracer) manifest(file string) manifest {
	m := manifest{file: file}
	if file != "" {
		m.PackageJSON, _ = project.ParsePackageJSON([]byte(t.text(file))) // a faulty one runs no script
	}
	return m
}

func (t *tracer) scriptLine(file, script string) int {
	text := t.text(file)
	scripts := max(strings.Index(text, `"scripts"`), 0)
	return 1 + strings.Count(text[:scripts+max(strings.Index(text[scripts:], `"`+script+`"`), 0)], "\n")
}

func (s *shell) packageTool(name string, args []string) {
	switch name {
	case "npm", "pnpm", "yarn", "bun":
		s.packageManager(name, args)
	case "npm-run-all", "npm-run-all2", "run-s", "run-p":
		_, patterns := options(args, "")
		for _, pattern := range patterns {
			s.matchingScripts(pattern)
		}
	case "concurrently":
		_, commands := options(args, "-n --names -c --prefix-colors -s --success")
		for _, command := range commands {
			if manager, pattern, ok := strings.Cut(command, ":"); ok && naming.Among(manager, packageManagers) {
				s.matchingScripts(pattern)
			} else {
				s.inline(command)
			}
		}
	case "turbo", "lerna", "nx":
		values, words := options(args, "--filter -F --scope -t --target --targets")
		for _, script := range append(words, given(values, "-t --target --targets")...) {
			s.inMembers(s.dir, given(values, "--filter -F --scope"), func(dir string) { s.packageScript(dir, script, true) })
		}
	case "composer":
		if _, words := options(args, ""); len(words) > 0 {
			s.composerScript(words[min(len(words)-1, strings.Count(" run run-script ", " "+words[0]+" "))])
		}
	}
}

func (s *shell) packageManager(manager string, args []string) {
	selectors := "--workspace --filter -F"
	if manager == "npm" {
		selectors += " -w"
	}
	values, words := options(args, "--prefix -C --dir --cwd --from --include --exclude "+selectors)
	dir := s.dir
	for _, to := range given(values, "--prefix -C --dir --cwd") {
		dir = resolve(dir, to)
	}
	members, all := given(values, selectors), given(values, "--workspaces -ws --ws -r --recursive") != nil
	switch {
	case len(words) > 1 && words[0] == "workspace":
		members, words = words[1:2], words[2:]
	case len(words) > 1 && naming.Among(words[0], "workspaces recursive"):
		all, words = true, slices.DeleteFunc(words[1:], func(word string) bool { return word == "foreach" })
	}
	if len(words) == 0 {
		return
	}
	s.managerSettings(dir)
	run := func(dir string) {
		inner := s.subshell()
		inner.dir = dir
		inner.managerVerb(manager, words, args[slices.Index(args, words[0])+1:])
	}
	if all || members != nil {
		s.inMembers(dir, members, run)
	} else {
		run(dir)
	}
}

// managerVerb follows a package manager's subcommand. rest is all that comes after it.
func (s *shell) managerVerb(manager string, words, rest []string) {
	verb := words[0]
	switch {
	case naming.Among(verb, "exec dlx x"):
		s.wrapped("npx", npxOptions, rest)
		return
	case naming.Among(verb, "ci install i"):
		s.packageScript(s.dir, "install", true)
		s.packageScript(s.dir, "prepare", true)
		return
	case manager == "bun" && naming.Among(verb, "test build"):
		return
	case naming.Among(verb, "run run-script") && len(words) > 1:
		verb, rest = words[1], words[2:]
	case naming.Among(verb, "t tst"):
		verb = "test"
	case manager == "npm" && !naming.Among(verb, "test start stop restart"):
		return
	}
	if strings.HasPrefix(verb, "/") && strings.HasSuffix(verb, "/") && manager == "pnpm" {
		s.matchingScripts(strings.Trim(verb, "/^$.*") + "**")
	} else if !s.packageScript(s.dir, verb, true) && manager != "npm" {
		if file := s.firstFile(s.dir, verb); file != "" && manager == "bun" {
			s.execute(file, rest, other)
		}
		s.call(append([]string{verb}, rest...))
	}
}

// managerSettings records the settings that change how every script is started.
func (s *shell) managerSettings(dir string) {
	for _, name := range []string{".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"} {
		file := s.nearest(dir, name)
		if file == "" {
			continue
		}
		for i, line := range strings.Split(s.text(file), "\n") {
			words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t=:\"'", r) })
			if len(words) < 2 {
				continue
			}
			key := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(words[0]))
			value := strings.Join(words[1:], " ")
			release := strings.Contains(value, ".yarn/releases/yarn-")
			runsCode := key == "yarnpath" && !release || key == "nodeoptions" && loadsCode().MatchString(value)
			if runsCode || naming.Among(key, "scriptshell ifpresent workspace") {
				s.record("the setting "+words[0]+" of "+relative(file), file, i+1, value)
			}
		}
	}
}

var loadsCode = lazily(`(?:^| )(?:-r|--require|--import|--(?:experimental-)?loader|--test-)`)

// packageScript follows a script and, if hooks is set, its pre and post scripts. It reports whether the script exists.
func (s *shell) packageScript(dir, name string, hooks bool) bool {
	m := s.manifest(s.nearest(dir, "package.json"))
	_, exists := m.Scripts[name]
	names := []string{name}
	if hooks && (exists || naming.Among(name, "install prepare")) {
		names = []string{"pre" + name, name, "post" + name}
	}
	for _, script := range names {
		source, found := m.Scripts[script]
		if !found {
			continue
		}
		s.once(func() {
			s.Ran[relative(m.file)] = true
			inner := s.newShell(path.Dir(m.file))
			inner.variables["PATH"] = path.Join(inner.dir, "node_modules/.bin") + ":/node_modules/.bin"
			for _, key := range slices.Sorted(maps.Keys(m.Config)) {
				source = strings.ReplaceAll(source, "$npm_package_config_"+key, m.Config[key])
			}
			body := inner.run(source)
			s.record("the package script "+script+within(inner.dir), m.file, s.scriptLine(m.file, script), body, s.workspaceLists()...)
		}, "script", m.file, script)
	}
	return exists
}

// workspaceLists names the files that decide whether the current member's scripts run.
func (s *shell) workspaceLists() []string {
	if s.member == "" {
		return nil
	}
	return []string{"/pnpm-workspace.yaml", "/package.json"}
}

// matchingScripts follows the scripts that a pattern such as test:* names.
func (s *shell) matchingScripts(pattern string) {
	pattern, _, _ = strings.Cut(pattern, " ")
	for _, name := range slices.Sorted(maps.Keys(s.manifest(s.nearest(s.dir, "package.json")).Scripts)) {
		if ok, _ := doublestar.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/")); ok {
			s.packageScript(s.dir, name, true)
		}
	}
}

// inMembers visits the workspace's members: those selected, or all of them.
func (s *shell) inMembers(dir string, selectors []string, visit func(dir string)) {
	for _, file := range s.members(dir) {
		name, folder := s.manifest(file).Name, path.Dir(file)
		selected := func(selector string) bool {
			selector = strings.Trim(strings.ReplaceAll(selector, "...", ""), "{}")
			byName, _ := path.Match(selector, name)
			byFolder, _ := doublestar.Match(resolve(dir, selector)+"/**", folder)
			return byName || byFolder || selector == path.Base(name) || selector == "*" || strings.HasPrefix(selector, "!")
		}
		if selectors == nil || slices.ContainsFunc(selectors, selected) {
			outer := s.member
			s.member = file
			visit(folder)
			s.member = outer
		}
	}
}

// members lists the manifests of the workspace around dir.
func (s *shell) members(dir string) (files []string) {
	root := cmp.Or(s.nearest(dir, "pnpm-workspace.yaml"), s.nearest(dir, "package.json"))
	if root == "" {
		return nil
	}
	for _, member := range project.WorkspaceMembers(s.tree, relative(path.Dir(root))) {
		files = append(files, path.Join("/", member, "package.json"))
	}
	return files
}

func (s *shell) composerScript(name string) {
	file := s.firstFile(s.dir, "composer.json")
	if file == "" {
		return
	}
	s.once(func() {
		m, _ := project.ParseComposer([]byte(s.text(file))) // a faulty one runs no script
		var bodies []string
		for _, source := range m.Scripts[name] {
			if called, ok := strings.CutPrefix(source, "@"); ok {
				script, _, _ := strings.Cut(called, " ")
				s.composerScript(script)
				source = called
			}
			bodies = append(bodies, s.newShell(s.dir).run(source))
		}
		if bodies != nil {
			s.record("the Composer script "+name+within(s.dir), file, s.scriptLine(file, name), strings.Join(bodies, "\n"))
		}
	}, "composer", s.dir, name)
}
