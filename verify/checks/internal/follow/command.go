package follow

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// interpreters gives the family of an interpreter's name, or "".
func interpreters(command string) string {
	switch name := strings.TrimRight(path.Base(command), "0123456789."); {
	case naming.Among(name, "sh bash dash zsh ksh ash"):
		return "shell"
	case naming.Among(name, "python pypy py"):
		return "python"
	case naming.Among(name, "node nodejs tsx ts-node babel-node vite-node zx esno jiti deno ruby php perl pwsh java lua Rscript"):
		return "other"
	}
	return ""
}

// wrappers run the command that follows their own options. Each has the options that take a value.
var wrappers = map[string]string{
	"env": "-u", "exec": "", "command": "", "time": "", "nice": "-n", "nohup": "", "sudo": "-u", "timeout": "-k -s", "xargs": "-n -I -P -L",
	"stdbuf": "", "xvfb-run": "-s -n", "cross-env": "", "dotenv": "-e -c", "npx": "-p --package", "pnpx": "", "bunx": "", "corepack": "",
	"c8": "-r --reporter --lines", "nyc": "-r --reporter --lines", "uvx": "--from --with",
	"uv run":     "--with --group --extra --python -p --package --env-file",
	"poetry run": "", "pipenv run": "", "pdm run": "", "hatch run": "", "rye run": "", "conda run": "-n -p", "bundle exec": "", "mise exec": "",
}

// call follows one simple command.
func (s *shell) call(words []string) {
	if len(words) == 0 || words[0] == "" || !s.spend() {
		return
	}
	name, args := path.Base(words[0]), words[1:]
	if file := s.lookPath(words[0]); file != "" {
		s.execute(file, args, "")
		return
	}
	if len(args) > 0 {
		if _, ok := wrappers[name+" "+args[0]]; ok {
			name, args = name+" "+args[0], args[1:]
		}
	}
	if valued, ok := wrappers[name]; ok {
		s.wrapped(name, valued, args)
		return
	}
	switch family := interpreters(name); {
	case family != "":
		s.interpret(family, args)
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
		s.interpret("python", args[1:])
	case name == "go" && len(args) > 1 && args[0] == "run":
		s.goRun(args[1:])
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
	for len(args) > 0 {
		switch word := args[0]; {
		case word == "-m":
			s.interpret("python", args)
			return
		case name == "command" && word == "-v":
			return
		case naming.Among(word, valued) && len(args) > 1:
			args = args[2:]
		case strings.HasPrefix(word, "-") || strings.Contains(word, "=") || strings.Trim(word, "0123456789smh.") == "" && word != "sh":
			args = args[1:]
		case strings.HasSuffix(word, ".py"):
			s.interpret("python", args)
			return
		default:
			s.call(args)
			return
		}
	}
}

func (s *shell) inline(source string) {
	s.once(func() { s.subshell().run(source) }, "inline", s.dir, source)
}

// interpret follows the script, module or inline code that an interpreter is given.
func (s *shell) interpret(family string, args []string) {
	for i := 0; i < len(args); i++ {
		option, value, joined := strings.Cut(args[i], "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		switch short := strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--"); {
		case family == "shell" && short && strings.HasSuffix(option, "c"):
			s.inline(value)
			return
		case family == "shell" && short && strings.HasSuffix(option, "o"), family == "python" && naming.Among(option, "-W -X --source --rcfile") && !joined:
			i++
		case family == "python" && option == "-m":
			s.pythonModule(value, args[min(i+2, len(args)):])
			return
		case family == "other" && option == "--run":
			s.packageScript(s.dir, value, false)
			return
		case family == "other" && naming.Among(option, "-r --require --import --loader"):
			if file := s.firstFile(s.dir, value, value+".js"); file != "" {
				s.execute(file, nil, family)
			}
			if !joined {
				i++
			}
		// These only read the files that follow, or run them as tests.
		case family == "shell" && option == "-n", family != "shell" && naming.Among(option, "-c -e -p -l --check --eval --test test lint fmt check"):
			return
		case family == "other" && naming.Among(option, "-I -d -cp") && !joined:
			i++
		case !strings.HasPrefix(option, "-") && option != "run":
			if file := s.firstFile(s.dir, args[i], args[i]+".js", args[i]+"/index.js", args[i]+"/__main__.py"); file != "" {
				s.execute(file, args[i+1:], family)
			}
			return
		}
	}
}

// pythonModule follows python -m, which looks in the working folder before it looks among installed packages.
func (s *shell) pythonModule(module string, args []string) {
	base := strings.ReplaceAll(module, ".", "/")
	tool := naming.Among(module, "pytest unittest coverage mypy ruff flake8 pylint black tox nox pyright compileall doctest")
	for _, dir := range slices.Concat([]string{".", "src"}, strings.Split(s.variables["PYTHONPATH"], ":")) {
		for _, name := range []string{base + ".py", base + "/__main__.py", base + "/__init__.py"} {
			file := s.firstFile(resolve(s.dir, dir), name)
			if file != "" && (tool && dir != "src" || !tool && isCheckScript(file) && (isTooling(file) || !strings.Contains(name, "/"))) {
				s.program(file)
			}
		}
	}
	if naming.Among(module, "coverage uv poetry") {
		s.call(append([]string{module}, args...))
	}
}

func (s *shell) goRun(args []string) {
	_, words := options(args, "-tags -ldflags")
	if len(words) == 0 {
		return
	}
	for _, file := range slices.Concat(s.glob(s.dir, words[0]), s.glob(s.dir, words[0]+"/*.go")) {
		if isTooling(file) && !strings.HasSuffix(file, "_test.go") {
			s.program(file)
		}
	}
}
