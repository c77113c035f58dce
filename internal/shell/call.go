// Package shell says what a command line runs, without running it, and quotes words for one.
//
// [Calls] and [Chain] read one script as it is written. [Follow] goes on through the shell scripts,
// package scripts, Makefiles and justfiles of a tree.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// A Call is one simple command.
type Call struct {
	// Words are the command and its arguments, without quotes around whole words. There is at least one.
	Words []string
	// Text is the command as written, with its assignments and without its redirections.
	Text string
	// Dir is the folder that it runs in, from the tree's root.
	Dir string
	// Vague is set by [Follow] where a variable was unknown, so that Words may lack some.
	Vague bool
}

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

func sourceOf(script string, node syntax.Node) string {
	return script[min(int(node.Pos().Offset()), len(script)):min(int(node.End().Offset()), len(script))]
}

func callOf(script, dir string, node *syntax.CallExpr) Call {
	c := Call{Text: sourceOf(script, node), Dir: dir}
	for _, word := range node.Args {
		text := sourceOf(script, word)
		if len(word.Parts) == 1 {
			text = strings.Trim(text, `"'`)
		}
		c.Words = append(c.Words, text)
	}
	return c
}

// Assignments is the text of the variables that are set before the command, with its last space.
func (c Call) Assignments() string {
	file, err := parse(c.Text)
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return ""
	}
	return c.Text[:call.Args[0].Pos().Offset()]
}

// Next is the folder that the call leaves its shell in.
func (c Call) Next() string {
	if len(c.Words) == 2 && c.Words[0] == "cd" {
		return path.Join(c.Dir, c.Words[1])
	}
	return c.Dir
}

// Calls lists the simple commands of a script that starts in dir. A script that does not parse has none.
func Calls(dir, script string) (all []Call) {
	file, err := parse(script)
	if err != nil {
		return nil
	}
	var visit func(syntax.Node) bool
	visit = func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			outside := dir
			syntax.Walk(&syntax.Block{Stmts: node.Stmts}, visit)
			dir = outside
			return false
		case *syntax.DeclClause:
			c := Call{Words: []string{node.Variant.Value}, Text: sourceOf(script, node), Dir: dir}
			for _, assignment := range node.Args {
				c.Words = append(c.Words, sourceOf(script, assignment))
			}
			all = append(all, c)
			return false
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				c := callOf(script, dir, node)
				all, dir = append(all, c), c.Next()
			}
			return false
		}
		return true
	}
	syntax.Walk(file, visit)
	return all
}

// Chain splits "a && b" into its commands. Any other script gives nil: one with a pipe,
// a redirection, a substitution, a comment or several statements.
func Chain(script string) (all []Call) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	plain, dir := true, "."
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			plain = plain && isChainLink(node)
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				c := callOf(script, dir, node)
				all, dir = append(all, c), c.Next()
			}
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.Comment:
			plain = false
		}
		return plain
	})
	if !plain {
		return nil
	}
	return all
}

func isChainLink(stmt *syntax.Stmt) bool {
	if stmt.Negated || stmt.Background || len(stmt.Redirs) > 0 || stmt.Semicolon.IsValid() {
		return false
	}
	switch command := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return len(command.Args) > 0
	case *syntax.BinaryCmd:
		return command.Op == syntax.AndStmt
	}
	return false
}

// wrapper reports whether words start with a program that runs the command behind its own options.
// It gives that program's name, the words after it, and its options that take a value.
func wrapper(words []string) (name string, rest []string, valued string, ok bool) {
	name = path.Base(words[0])
	if len(words) > 1 {
		if valued, ok = valuedOptions(name + " " + words[1]); ok {
			return name + " " + words[1], words[2:], valued, true
		}
	}
	valued, ok = valuedOptions(name)
	return name, words[1:], valued, ok
}

func valuedOptions(wrapper string) (string, bool) {
	switch wrapper {
	case "exec", "command", "time", "nohup", "stdbuf", "cross-env", "pnpx", "bunx", "corepack",
		"poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "bundle exec", "mise exec":
		return "", true
	case "env", "sudo":
		return "-u", true
	case "nice":
		return "-n", true
	case "timeout":
		return "-k -s", true
	case "xargs":
		return "-n -I -P -L", true
	case "xvfb-run":
		return "-s -n", true
	case "dotenv":
		return "-e -c", true
	case "npx":
		return npxOptions, true
	case "c8", "nyc":
		return "-r --reporter --lines", true
	case "uvx":
		return "--from --with", true
	case "uv run":
		return "--with --group --extra --python -p --package --env-file", true
	case "conda run":
		return "-n -p", true
	}
	return "", false
}

const npxOptions = "-p --package"

// afterOptions skips a wrapper's options, assignments and durations. It stops at Python's -m.
func afterOptions(args []string, valued string) []string {
	for len(args) > 0 && args[0] != "-m" {
		word := args[0]
		duration := strings.Trim(word, "0123456789smh.") == "" && word != "sh"
		switch {
		case naming.Among(word, valued) && len(args) > 1:
			args = args[2:]
		case strings.HasPrefix(word, "-") || strings.Contains(word, "=") || duration:
			args = args[1:]
		default:
			return args
		}
	}
	return args
}

// Program gives the words of the call from the one that says what it does, without its folder. It looks through
// what only launches another program: env, npx, pnpm exec, uv run, coverage run, python -m. It has at least one word, which may be empty.
func (c Call) Program() []string {
	for words := c.Words; len(words) > 0; {
		name, rest, valued, wraps := wrapper(words)
		switch {
		case wraps:
			words = afterOptions(rest, valued)
		case name == "-m":
			words = rest
		case len(rest) > 0 && naming.Among(name, packageManagers) && naming.Among(rest[0], "exec dlx x"):
			words = afterOptions(rest[1:], npxOptions)
		case len(rest) > 0 && name == "coverage" && rest[0] == "run":
			words = afterOptions(rest[1:], pythonOptions)
		case familyOf(name) == python && len(afterOptions(rest, pythonOptions)) > 0 && !slices.Contains(rest[:1], "-c"):
			words = afterOptions(rest, pythonOptions)
		default:
			return append([]string{name}, rest...)
		}
	}
	return []string{""}
}

// Task is [Call.Program] that also looks through package managers, make and just, to the name of the script or target.
func (c Call) Task() []string {
	words := c.Program()
	if !naming.Among(words[0], packageManagers+" make just") {
		return words
	}
	words = afterOptions(words[1:], "--prefix -C --dir --cwd --filter -F --workspace -f")
	if len(words) > 0 && naming.Among(words[0], "run run-script") {
		words = afterOptions(words[1:], "")
	}
	return Call{Words: words}.Program()
}

// Has reports whether the call has any of the space-separated words.
func (c Call) Has(words string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool { return naming.Among(word, words) })
}

// Values lists what follows each of the space-separated options, as "-r x" or "--extra=x".
func (c Call) Values(names string) (found []string) {
	for i, word := range c.Words {
		name, value, joined := strings.Cut(word, "=")
		switch {
		case !naming.Among(name, names):
		case joined:
			found = append(found, strings.Trim(value, `"'`))
		case i+1 < len(c.Words):
			found = append(found, c.Words[i+1])
		}
	}
	return found
}

// Spelt gives the call's words as they are written, with their quotes.
func (c Call) Spelt() (words []string) {
	file, err := parse(c.Text)
	if err != nil || len(file.Stmts) == 0 {
		return c.Words
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return c.Words
	}
	for _, word := range call.Args {
		words = append(words, sourceOf(c.Text, word))
	}
	return words
}
