package runner

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/shell"
)

// program returns the words of a simple command, from the one that says what it does: a program, a package script or a target.
func program(command string) []string {
	calls := shell.Calls(".", command)
	if len(calls) == 0 {
		return []string{""}
	}
	return calls[0].Task()
}

// chain splits "a && b" into its commands. Any other script gives nil.
func chain(script string) (commands []string) {
	for _, call := range shell.Chain(script) {
		commands = append(commands, call.Text)
	}
	return commands
}

// MayMask reports whether a script can exit with status 0 after one of its commands has failed.
func MayMask(script string) bool { return strings.ContainsAny(strings.TrimSpace(script), "|;\n") }

// invoked names the runner that the script plainly ends with, itself or through a package script.
func invoked(script string, lines []string) *Runner {
	commands := chain(script)
	for _, line := range lines[:min(len(lines), 4)] {
		if echoed, ok := strings.CutPrefix(line, "> "); ok && commands != nil {
			commands = chain(echoed)
		}
	}
	if commands == nil {
		return nil
	}
	last := commands[len(commands)-1]
	if contains(script+last, "GOFLAGS", "-v=", "-exec", "reporter", "no:terminal", "-qq", "--version", "--collect", "--list", "make ", "just ") {
		return nil
	}
	for _, r := range all() {
		if r.starts(program(last)) {
			return r
		}
	}
	return nil
}

// Longer output than this may have been written by a reporter unknown to us.
const (
	maxSilentLines = 12
	maxSilentBytes = 600
)

// silenceIsEarly takes next to no output for a runner that was ended before its summary.
func silenceIsEarly(run *Run, id ID, lines []string) {
	if !run.Known() && len(lines) < maxSilentLines && len(strings.Join(lines, "")) < maxSilentBytes {
		run.Runners, run.Early = []ID{id}, true
	}
}

var (
	linterName = pattern(`^((\w+[:_-])?(lint|fmt|format|vet|type-?check|clippy)([:_-][\w:-]+)?(\.sh)?|check[:_-]types|` +
		`eslint|oxlint|biome|prettier|stylelint|standard|ruff|flake8|pylint|mypy|pyright|black|isort|pyflakes|` +
		`gofmt|gofumpt|goimports|staticcheck|rustfmt|shellcheck|rubocop|phpstan|phpcs|psalm)$`)
	builderName = pattern(`^((build|compile)([:_-][\w:-]+)?(\.sh)?|tsc|javac|gcc|cc|rustc|compileall|py_compile)$`)
)

func verb(command string) string {
	words := program(command)
	if len(words) > 1 && (words[0] == "go" || words[0] == "cargo") {
		if words[1] == "check" {
			return "typecheck"
		}
		return words[1]
	}
	if words[0] == "tsc" && strings.Contains(command, "--noEmit") || strings.Contains(command, "node --check") {
		return "typecheck"
	}
	// "make lint test" does more than its first word says, and format_test.sh is a test.
	manyTargets := hasPrefix(strings.TrimSpace(command), "make ", "just ") && len(words) > 1
	if manyTargets || strings.HasSuffix(words[0], ".sh") && strings.Contains(command, "test") {
		return ""
	}
	return words[0]
}

var emptyListing = pattern(`^\s*(test|\[) -z "\$\(([^()]*)\)"( \])?\s*$`)

// WithoutLinters drops the linters, formatters and type checkers from a chain
// of commands. It returns "" if nothing else is left.
func WithoutLinters(script string) string {
	lints := func(command string) bool { return linterName().MatchString(verb(command)) }
	if m := emptyListing().FindStringSubmatch(script); m != nil && lints(m[2]) {
		return ""
	}
	commands := chain(script)
	if !slices.ContainsFunc(commands, lints) {
		return script
	}
	return strings.Join(slices.DeleteFunc(commands, lints), " && ")
}

// Static reports whether the script only builds or inspects code, and runs no test.
func Static(script string) bool {
	rest := WithoutLinters(script)
	commands := chain(rest)
	return rest == "" || commands != nil && !slices.ContainsFunc(commands, func(command string) bool {
		return verb(command) != "cd" && !builderName().MatchString(verb(command))
	})
}

var (
	unbuilt = pattern(`(?m)\b(ImportError|ModuleNotFoundError|NameError|SyntaxError|IndentationError|ReferenceError|LoadError|NoClassDefFoundError)\b|` +
		`has no attribute|unexpected keyword argument|positional arguments? but|Cannot find (module|package)|is not a (function|constructor)|` +
		`undefined method|wrong number of arguments|Call to undefined|Class "\S+" not found|` +
		`: (command )?not found$|error TS\d+|^error(\[E\d+\]|: could not compile)|COMPILATION ERROR|cannot find symbol|undefined reference|` +
		`^(vet: )?\S+\.\w+:\d+:\d+: |^\S+\.\w+:\d+: error: |` +
		`[Ww]ould reformat|Code style issues|\d+ problems? \(|^Found \d+ errors?|^Diff in `)
	crashText = pattern(`(?m)^(Uncaught )?(Type|Attribute|Index|Key|Value|Range|ZeroDivision)Error\b|` +
		`^panic: |NullPointerException|NoMethodError|Segmentation fault`)
)

// Unbuilt reports whether the output of an unknown runner shows a failed build,
// import, name look-up or lint.
func Unbuilt(output []byte) bool { return unbuilt().Match(colour().ReplaceAll(output, nil)) }

// Crash reports whether the output of an unknown runner shows an uncaught error.
func Crash(output []byte) bool { return crashText().Match(output) }

// Readable takes out of a failed command's output what [NewCommand] added about the tests that passed.
func Readable(output []byte) []byte {
	lines := strings.Split(string(output), "\n")
	for _, r := range all() {
		lines = r.quiet(lines)
	}
	return []byte(strings.Join(lines, "\n"))
}
