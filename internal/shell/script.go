package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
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
	top, _, _ := strings.Cut(relative(file), "/")
	return !naming.Among(top, productFolders) && project.Under(relative(file), toolFolders)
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
	case project.RoleOf(relative(file)) == project.Test:
		inTestFolder := project.RoleOf(relative(path.Dir(file))+"/x") == project.Test
		return naming.Among(words[0], "run runner runtests runall all check verify ci") || path.Ext(name) == ".sh" && !inTestFolder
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

// execute follows a file of the tree. f is its interpreter's, or empty if the file is run directly.
func (s *shell) execute(file string, args []string, f family) {
	if !isCheckScript(file) && !strings.Contains(file, "/node_modules/.bin/") {
		s.Opaque = s.Opaque || !project.IsCode(file)
		return
	}
	// Beside the script that it is named after, x_test.sh is that script's test.
	if subject, ok := strings.CutSuffix(path.Base(file), "_test.sh"); ok && s.firstFile(path.Dir(file), subject+".sh") != "" {
		return
	}
	s.once(func() {
		text := s.text(file)
		if line := shebang(text); f == "" && line != nil {
			f = familyOf(line[0])
			if f == "" || len(line) > 1 {
				s.record("the interpreter of "+relative(file), file, 1, strings.Join(line, " "))
			}
		} else if f == "" && !project.IsCode(file) && !strings.Contains(text, "\x00") {
			f = posix
		}
		if f != posix {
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
		s.Programs = append(s.Programs, relative(file))
		read := Program{Body: s.text(file)}
		if s.readProgram != nil {
			interpreter := append(shebang(read.Body), "")[0]
			read = s.readProgram(relative(file), relative(s.dir), strings.TrimRight(interpreter, "0123456789."), read.Body)
		}
		s.record("the script "+relative(file), file, 0, read.Body)
		for _, imported := range read.Imports {
			// A script imports the code that it checks too, so only its own helpers count.
			helper := "/" + imported
			beside := isTooling(path.Dir(helper)) && path.Dir(helper) == path.Dir(file)
			if isCheckScript(helper) && (inToolFolder(helper) || beside) {
				s.program(helper)
			}
		}
		for _, command := range read.Commands {
			s.inline(command)
		}
	}, "program", file, s.dir)
}
