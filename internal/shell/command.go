package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
)

// A family groups the interpreters that take their arguments alike.
type family string

const (
	posix  family = "shell"
	python family = "python"
	other  family = "other"
)

const (
	packageManagers = "npm pnpm yarn bun"
	// pythonOptions are those of python and coverage run that take a value.
	pythonOptions = "-W -X --source --rcfile"
)

// familyOf gives the family of an interpreter's name, or "".
func familyOf(command string) family {
	switch name := strings.TrimRight(path.Base(command), "0123456789."); {
	case naming.Among(name, "sh bash dash zsh ksh ash"):
		return posix
	case naming.Among(name, "python pypy py"):
		return python
	case naming.Among(name, "node nodejs tsx ts-node babel-node vite-node zx esno jiti deno ruby php perl pwsh java lua Rscript"):
		return other
	}
	return ""
}

// call follows one simple command.
func (s *shell) call(words []string) {
	if len(words) == 0 || words[0] == "" || !s.spend() {
		return
	}
	s.Calls = append(s.Calls, Call{Words: words, Text: strings.Join(s.assigned, "") + Quote(words...), Dir: relative(s.dir), Vague: s.vague})
	if file := s.lookPath(words[0]); file != "" {
		s.execute(file, words[1:], "")
		return
	}
	switch name, args, valued, wraps := wrapper(words); {
	case wraps:
		s.wrapped(name, valued, args)
	case familyOf(name) != "":
		s.interpret(familyOf(name), args)
	default:
		s.tool(name, args)
	}
}

// tool follows the built-in commands and the programs that run others.
func (s *shell) tool(name string, args []string) {
	switch {
	case naming.Among(name, "cd pushd") && len(args) > 0:
		s.changeDirectory(args[len(args)-1])
	case name == "popd":
		s.changeDirectory("-")
	case naming.Among(name, ". source") && len(args) > 0:
		s.source(args[0])
	case naming.Among(name, "eval cross-env-shell"):
		s.inline(strings.Join(args, " "))
	case naming.Among(name, "make gmake"):
		s.make(args)
	case name == "just":
		s.just(args)
	case name == "coverage" && len(args) > 0 && args[0] == "run":
		s.interpret(python, args[1:])
	case name == "go" && len(args) > 1 && args[0] == "run":
		s.goRun(args[1:])
	case naming.Among(name, "task mage rake tox nox invoke bazel"): // task runners whose files we do not read
		s.Opaque = true
	default:
		s.packageTool(name, args)
	}
}

func (s *shell) changeDirectory(to string) {
	if to == "-" {
		to = "/" + s.variables["OLDPWD"]
	}
	s.variables["OLDPWD"], s.dir = s.dir, resolve(s.dir, to)
}

// lookPath finds a command that the tree itself supplies.
func (s *shell) lookPath(command string) string {
	if strings.Contains(command, "/") {
		return s.firstFile(s.dir, command)
	}
	for dir := range strings.SplitSeq(s.variables["PATH"], ":") {
		if file := s.firstFile(s.dir, path.Join(dir, command)); dir != "" && file != "" {
			return file
		}
	}
	return ""
}

func (s *shell) wrapped(name, valued string, args []string) {
	command := afterOptions(args, valued)
	switch {
	case len(command) == 0, name == "command" && slices.Contains(args[:len(args)-len(command)], "-v"):
	case command[0] == "-m" || strings.HasSuffix(command[0], ".py"):
		s.interpret(python, command)
	default:
		s.call(command)
	}
}

func (s *shell) inline(source string) {
	s.once(func() { s.subshell().run(source) }, "inline", s.dir, source)
}

// interpret follows the script, module or inline code that an interpreter is given.
func (s *shell) interpret(f family, args []string) {
	for i := 0; i < len(args); i++ {
		option, value, joined := strings.Cut(args[i], "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		switch f.meaning(option) {
		case inlineCode:
			s.inline(value)
			return
		case moduleName:
			s.pythonModule(value, args[min(i+2, len(args)):])
			return
		case scriptName:
			s.packageScript(s.dir, value, false)
			return
		case onlyReads:
			return
		case scriptFile:
			s.executeFirst(f, args[i+1:], args[i], args[i]+".js", args[i]+"/index.js", args[i]+"/__main__.py")
			return
		case preload:
			s.executeFirst(f, nil, value, value+".js")
			fallthrough
		case takesValue:
			if !joined {
				i++
			}
		case noEffect:
		}
	}
}

func (s *shell) executeFirst(f family, args []string, names ...string) {
	if file := s.firstFile(s.dir, names...); file != "" {
		s.execute(file, args, f)
	}
}

// A meaning is what an argument, or the value after it, is to an interpreter.
type meaning int

const (
	noEffect meaning = iota
	takesValue
	inlineCode
	moduleName
	scriptName
	preload
	// onlyReads is for the arguments after which files are only read, or run as tests.
	onlyReads
	scriptFile
)

func (f family) meaning(option string) meaning {
	short := strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--")
	if f == posix && short {
		switch {
		case strings.HasSuffix(option, "c"):
			return inlineCode
		case strings.HasSuffix(option, "o"):
			return takesValue
		case option == "-n":
			return onlyReads
		}
	}
	switch {
	case f == python && naming.Among(option, pythonOptions), f == other && naming.Among(option, "-I -d -cp"):
		return takesValue
	case f == python && option == "-m":
		return moduleName
	case f == other && option == "--run":
		return scriptName
	case f == other && naming.Among(option, "-r --require --import --loader"):
		return preload
	case f != posix && naming.Among(option, "-c -e -p -l --check --eval --test test lint fmt check"):
		return onlyReads
	case !strings.HasPrefix(option, "-") && option != "run":
		return scriptFile
	}
	return noEffect
}

// pythonModule follows python -m, which looks in the working folder before it looks among installed packages.
func (s *shell) pythonModule(module string, args []string) {
	base := strings.ReplaceAll(module, ".", "/")
	tool := naming.Among(module, "pytest unittest coverage mypy ruff flake8 pylint black tox nox pyright compileall doctest")
	for _, dir := range slices.Concat([]string{".", "src"}, strings.Split(s.variables["PYTHONPATH"], ":")) {
		for _, name := range []string{base + ".py", base + "/__main__.py", base + "/__init__.py"} {
			file := s.firstFile(resolve(s.dir, dir), name)
			if file == "" {
				continue
			}
			ownCheck := isCheckScript(file) && (isTooling(file) || !strings.Contains(name, "/"))
			if tool && dir != "src" || !tool && ownCheck {
				s.program(file)
			}
		}
	}
	if naming.Among(module, "coverage uv poetry tox nox") {
		s.call(append([]string{module}, args...))
	}
}

func (s *shell) goRun(args []string) {
	_, words := options(args, "-tags -ldflags")
	if len(words) == 0 {
		return
	}
	for _, file := range slices.Concat(s.glob(s.dir, words[0]), s.glob(s.dir, words[0]+"/*.go")) {
		if isTooling(file) && project.Collected(relative(file)) == project.NotCollected {
			s.program(file)
		}
	}
}
