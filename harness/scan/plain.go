package scan

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// reportOptions only measure, report or spread a run. They slow it down, or hide the tests' names from us.
// The value of one that ends in "=" may also be the next word.
const reportOptions = "-json -race --race -cover -coverprofile= -covermode= -coverpkg= -shuffle= --cov --cov-report= --cov-context= --cov-config= " +
	"--cov-fail-under= --cov-branch --cov-append --junitxml= --junit-xml= --durations= --coverage --coverageReporters= --reporter= --reporters= " +
	"--outputFile= --shard= --splits= --group= --coverage-clover= --coverage-text --coverage-html="

// withoutReports drops those options, and a "--" that they leave with nothing behind it.
func withoutReports(words []string) (kept []string) {
	for i := 0; i < len(words); i++ {
		name, _, joined := strings.Cut(words[i], "=")
		valueFollows := !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-")
		switch {
		case naming.Among(name+"=", reportOptions), name == "--cov":
			if valueFollows {
				i++
			}
		case !naming.Among(name, reportOptions) && !strings.HasPrefix(name, "--coverage."):
			kept = append(kept, words[i])
		}
	}
	if len(kept) > 0 && kept[len(kept)-1] == "--" {
		return kept[:len(kept)-1]
	}
	return kept
}

// needlessLaunchers install or measure, need root, or do what the sandbox has done already.
const needlessLaunchers = "sudo uv poetry pipenv pdm hatch rye coverage nyc c8 time"

// withoutLaunchers spells a call without them.
func withoutLaunchers(c shell.Call) []string {
	words, program := c.Spelt(), c.Program()
	if !naming.Among(c.Words[0], needlessLaunchers) || len(program) > len(words) || program[0] == "" {
		return words
	}
	start := len(words) - len(program)
	switch {
	case start > 0 && c.Words[start-1] == "-m":
		return append([]string{"python", "-m"}, words[start:]...)
	case strings.HasSuffix(program[0], ".py"):
		return append([]string{"python"}, words[start:]...)
	case start > 0 && c.Has("nyc c8") && !c.Has("npm pnpm yarn bun"):
		return append([]string{"npx"}, words[start:]...)
	}
	return words[start:]
}

// plainCommand spells a CI command that is no test for the sandbox.
func plainCommand(c shell.Call) string {
	return c.Assignments() + strings.Join(withoutLaunchers(c), " ")
}

// plainTest spells a test command for the sandbox.
func plainTest(c shell.Call) string {
	words := withoutLaunchers(c)
	if c.Program()[0] == "gotestsum" {
		arguments := []string{"./..."}
		if i := slices.Index(words, "--"); i >= 0 {
			arguments = words[i+1:]
		}
		words = append([]string{"go", "test"}, arguments...)
	}
	return c.Assignments() + strings.Join(withoutReports(words), " ")
}

const affectedTests = "NOMARMY_AFFECTED_TEST_FILES"

// selecting spells a test command so that it runs the affected tests only. It gives "" where that would gain nothing, or cannot be done.
func (s *Survey) selecting(command config.Command) string {
	chain := shell.Chain(command.Run)
	if chain == nil {
		return ""
	}
	last := chain[len(chain)-1]
	last.Dir = path.Join(command.Dir, last.Dir)
	c := s.follow(last)
	// In other languages any change to production code affects every test.
	if len(c.runners) != 1 || c.runners[0].Dir != c.Dir || !containsAny(c.form.Sources+" ", ".go ", ".py ", ".ts ") {
		return ""
	}
	_, direct := runner.FormOf(last)
	final := c.reached[len(c.reached)-1]
	switch before := strings.TrimSuffix(command.Run, last.Text); {
	case direct && c.form.Sources == ".go":
		if c.part() == " ./..." && !strings.Contains(c.Text, "pkg ./...") {
			return before + strings.TrimSpace(strings.Replace(last.Text+" ", " ./... ", " $"+affectedTests+" ", 1))
		}
	case direct && !c.Has("discover"):
		return before + last.Assignments() + s.replacingPaths(last)
	case c.script() != "" && slices.Equal(final.Program(), c.runners[0].Program()):
		return selectingInScript(command.Run, last, final)
	}
	return ""
}

// jestLists are the options that take every word up to the next option.
const jestLists = "--selectProjects --ignoreProjects --projects --roots --testMatch --testRegex --testPathIgnorePatterns " +
	"--modulePathIgnorePatterns " +
	"--coveragePathIgnorePatterns --transformIgnorePatterns --setupFiles --setupFilesAfterEnv --reporters --coverageReporters"

// selectingInScript hands the selection to the runner that a package script ends in. It gives "" where a list would swallow it.
func selectingInScript(run string, script, final shell.Call) string {
	options := slices.DeleteFunc(slices.Clone(final.Words), func(word string) bool { return !strings.HasPrefix(word, "-") })
	if final.Program()[0] == "jest" && len(options) > 0 {
		if name, _, _ := strings.Cut(options[len(options)-1], "="); naming.Among(name, jestLists) {
			return ""
		}
	}
	if script.Words[0] == "npm" && !script.Has("--") {
		run += " --"
	}
	return run + " $" + affectedTests
}

// replacingPaths puts the selection where the runner's folders stand, and keeps those for when every test has to run.
// Without any, it goes before the options, of which the last might take it for its value.
func (s *Survey) replacingPaths(c shell.Call) string {
	words := c.Spelt()
	first := len(words) - len(c.Program()) + 1
	var kept, paths []string
	at := -1
	for i, word := range words {
		isPath := i >= first && s.isTestPath(c, i)
		if at < 0 && (isPath || i >= first && strings.HasPrefix(word, "-")) {
			at = len(kept)
		}
		if isPath {
			paths = append(paths, word)
		} else {
			kept = append(kept, word)
		}
	}
	selection := "$" + affectedTests
	if paths != nil {
		selection = "${" + affectedTests + ":-" + strings.Join(paths, " ") + "}"
	}
	if at < 0 {
		at = len(kept)
	}
	return strings.Join(slices.Insert(kept, at, selection), " ")
}

func (s *Survey) isTestPath(c shell.Call, i int) bool {
	before, target := c.Words[i-1], path.Join(c.Dir, c.Words[i])
	isValue := strings.HasPrefix(before, "--") && !strings.Contains(before, "=") || naming.Among(before, "-c -p -s -t")
	isVerb := c.Words[i] == "test" && naming.Among(c.Program()[0], "manage.py django-admin django") && !slices.Contains(c.Words[:i], "test")
	return !isValue && !isVerb && isWord("a"+c.Words[i], "-_./") && (s.repo.Has(target) || len(s.repo.Below(target)) > 0)
}
