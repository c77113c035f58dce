package follow

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

const (
	toolFolders    = "scripts script tools tool tooling ci .ci .github hack devtools dev tasks build-aux"
	checkWords     = "check checks checker verify verification validate lint ci gate smoke test tests runtests selftest coverage qa audit"
	productFolders = "src lib app pkg cmd internal dist server"
	productNames   = "app main index cli server __main__"
)

func nameWords(file string) []string {
	return strings.FieldsFunc(strings.ToLower(file), func(r rune) bool { return strings.ContainsRune("/._-", r) })
}

func inToolFolder(file string) bool {
	folders := strings.Split(relative(path.Dir(file)), "/")
	return !naming.Among(folders[0], productFolders) && slices.ContainsFunc(folders, func(folder string) bool { return naming.Among(folder, toolFolders) })
}

// isTooling reports whether a path says that the file is there to check or build the project.
func isTooling(file string) bool {
	return inToolFolder(file) || slices.ContainsFunc(nameWords(file), func(word string) bool { return naming.Among(word, checkWords) })
}

// isCheckScript tells a script that does the checking from a test, which other
// checks review, and from the product, which is meant to change.
func isCheckScript(file string) bool {
	name := path.Base(file)
	words := nameWords(name)
	switch {
	case len(words) == 0 || inToolFolder(file) && !strings.Contains(name, ".test.") && !strings.Contains(name, ".spec."):
		return true
	case verify.Classify(relative(file)) == verify.Test:
		return naming.Among(words[0], "run runner runtests runall all check verify ci") || path.Ext(name) == ".sh" && verify.Classify(relative(path.Dir(file))+"/x") != verify.Test
	case isTooling(file) || path.Ext(name) == ".sh":
		return true
	}
	top, _, _ := strings.Cut(relative(file), "/")
	return !naming.Among(top, productFolders) && !naming.Among(words[0], productNames)
}

// shebang gives the interpreter that a script names, with its options.
func shebang(text string) []string {
	line, _, _ := strings.Cut(text, "\n")
	line, ok := strings.CutPrefix(line, "#!")
	words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return path.Base(word) == "env" || word == "-S" })
	if !ok || len(words) == 0 {
		return nil
	}
	words[0] = path.Base(words[0])
	return words
}

// execute follows a file of the tree. family is its interpreter's, or empty if the file is run directly.
func (s *shell) execute(file string, args []string, family string) {
	if !isCheckScript(file) && !strings.Contains(file, "/node_modules/.bin/") {
		return
	}
	// Beside the script that it is named after, x_test.sh is that script's test.
	if subject, ok := strings.CutSuffix(path.Base(file), "_test.sh"); ok && s.firstFile(path.Dir(file), subject+".sh") != "" {
		return
	}
	s.once(func() {
		text := s.text(file)
		if line := shebang(text); family == "" && line != nil {
			if family = interpreters(line[0]); family == "" || len(line) > 1 {
				s.record("the interpreter of "+relative(file), file, 1, strings.Join(line, " "))
			}
		} else if family == "" && syntax.LanguageOf(file) == "" && !s.version(file).Binary() {
			family = "shell"
		}
		if family != "shell" {
			s.program(file)
			return
		}
		child := s.subshell()
		child.script, child.args, child.functions = file, args, map[string]function{}
		s.record("the script "+relative(file), file, 0, child.run(text))
	}, "execute", file, s.dir, strings.Join(args, " "))
}

func (s *shell) source(name string) {
	file := s.firstFile(s.dir, name)
	if file == "" {
		return
	}
	s.once(func() {
		outer := s.script
		s.script = file
		s.record("the script "+relative(file), file, 0, s.run(s.text(file)))
		s.script = outer
	}, "source", file, s.script, s.dir)
}

// program follows a script in a language other than the shell's.
func (s *shell) program(file string) {
	s.once(func() {
		facts := s.factsOf(file)
		if facts == nil || len(facts.Errors) > 0 {
			s.record("the script "+relative(file), file, 0, s.text(file))
		} else {
			s.record("the script "+relative(file), file, 0, programBody(facts))
		}
		if facts == nil {
			return
		}
		for _, imported := range facts.Imports {
			// A script imports the code that it checks too, so only its own helpers count.
			if helper := s.imported(file, imported); helper != "" && isCheckScript(helper) &&
				(inToolFolder(helper) || isTooling(path.Dir(helper)) && path.Dir(helper) == path.Dir(file)) {
				s.program(helper)
			}
		}
		for node := range facts.Root.Walk() {
			if node.Is(syntax.Call) && naming.Among(node.Name(), spawners) {
				s.inline(spawned(node))
			}
		}
	}, "program", file, s.dir)
}

// factsOf parses a script by its extension, or else by its shebang.
func (s *shell) factsOf(file string) *syntax.File {
	version := s.version(file)
	if line := shebang(string(version.Text)); syntax.LanguageOf(file) == "" && line != nil {
		ext := map[string]string{"python": ".py", "node": ".js", "ruby": ".rb", "php": ".php"}[strings.TrimRight(line[0], "0123456789.")]
		version = verify.NewVersion(version.Path+ext, version.Mode, version.Data)
	}
	return version.Facts(s.ctx)
}

// programBody is the canonical form of a script without its docstrings.
func programBody(facts *syntax.File) string {
	body := facts.Root.Canonical()
	for node := range facts.Root.Walk() {
		if facts.Language == syntax.Python && node.Is(syntax.String) && len(node.Children) == 0 && node.Parent.Is(syntax.Block) {
			body = strings.Replace(body, " "+node.Canonical(), "", 1)
		}
	}
	return body
}

func (s *shell) imported(from string, imported syntax.Imported) string {
	dir, module := path.Dir(from), imported.Module
	if syntax.LanguageOf(from) != syntax.Python {
		return s.firstFile(dir, module, module+".js", module+".ts", module+".mjs", module+".cjs", module+".rb", module+"/index.js")
	}
	module = strings.ReplaceAll(strings.TrimLeft(module, "."), ".", "/")
	names := []string{path.Join(module, imported.Name) + ".py", module + ".py", path.Join(module, "__init__.py")}
	if file := s.firstFile(dir, names...); file != "" {
		return file
	}
	return s.firstFile(s.dir, names...)
}

const spawners = "exec execSync execFile execFileSync spawn spawnSync execa execaSync system run call check_call check_output Popen popen sh shell_exec passthru Command"

// spawned is the command line that a call's literal arguments spell.
func spawned(call *syntax.Node) string {
	var words []string
	for _, arg := range call.Args() {
		parts := []*syntax.Node{arg}
		if arg.Is(syntax.List) {
			parts = arg.Children
		}
		for _, part := range parts {
			switch {
			case part.Is(syntax.String):
				words = append(words, part.Value)
			case part.Path() == "sys.executable":
				words = append(words, "python")
			case part.Path() == "process.execPath":
				words = append(words, "node")
			}
		}
	}
	return strings.Join(words, " ")
}
