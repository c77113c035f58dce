package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	plainWord = lazily(`^[\w./:=,@+-]+$`)
	// pinnedVersion is the version in ruff==0.4.1, tool@v1.2.3 or TOOL_VERSION=1.2.
	pinnedVersion = lazily(`(\w==|\w@|VERSION=)[v^~]?\d+(?:\.\d+)+`)
)

func printed(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter(syntax.Minify(true)).Print(&text, node) // a Builder cannot fail
	return text.String()
}

// canonical is equal for shell code that differs only in comments, layout,
// needless quotes, progress messages and pinned versions. It edits the node.
func canonical(root syntax.Node) string {
	syntax.Simplify(root)
	if file, ok := root.(*syntax.File); ok {
		file.Stmts = withoutMessages(file.Stmts)
	}
	var tokens []string
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			if isMessage(node) {
				call := node.Cmd.(*syntax.CallExpr)
				call.Args = call.Args[:1]
			}
		case *syntax.BinaryCmd:
			// What a pipe or a substitution reads is data, not a message.
			if node.Op == syntax.Pipe {
				tokens = append(tokens, printed(node.X))
			}
		case *syntax.CmdSubst:
			tokens = append(tokens, printed(node))
		case *syntax.FuncDecl:
			tokens = append(tokens, printed(node))
		case *syntax.Word:
			unquote(node)
		}
		return true
	})
	text := strings.Join(append(tokens, printed(root)), "\n")
	text = strings.NewReplacer("\\\n", " ", ";\n", ";", "\n", ";").Replace(strings.TrimSpace(text))
	return pinnedVersion().ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1")
}

// withoutMessages drops each message whose own exit status nothing reads.
func withoutMessages(stmts []*syntax.Stmt) []*syntax.Stmt {
	var kept []*syntax.Stmt
	strict := false
	for i, stmt := range stmts {
		if text := printed(stmt); strings.HasPrefix(text, "set ") {
			flags := strings.Fields(text)[1]
			strict = strings.HasPrefix(flags, "-") && (strict || strings.Contains(flags, "e"))
		}
		// Under set -e a plain command that failed has already ended the script.
		harmless := strict && (len(kept) == 0 || isPlain(kept[len(kept)-1]))
		if i+1 < len(stmts) {
			next := printed(stmts[i+1])
			harmless = !strings.Contains(next, "$?") && !strings.Contains(next, "PIPESTATUS") && next != "exit"
		}
		if !harmless || !isMessage(stmt) {
			kept = append(kept, stmt)
		}
	}
	return kept
}

func isPlain(stmt *syntax.Stmt) bool {
	_, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && !stmt.Negated
}

// isMessage reports whether a statement only prints to the terminal.
func isMessage(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "echo" ||
		slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Op != syntax.DplOut }) {
		return false
	}
	text := printed(call)
	return !strings.Contains(text, "$(") && !strings.Contains(text, "`") && !strings.Contains(text, ":=")
}

func unquote(word *syntax.Word) {
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			if plainWord().MatchString(part.Value) {
				word.Parts[i] = &syntax.Lit{ValuePos: part.Pos(), ValueEnd: part.End(), Value: part.Value}
			}
		case *syntax.DblQuoted:
			if len(part.Parts) != 1 {
				continue
			}
			switch inner := part.Parts[0].(type) {
			case *syntax.ParamExp:
				word.Parts[i] = inner
			case *syntax.Lit:
				if plainWord().MatchString(inner.Value) {
					word.Parts[i] = inner
				} else if !strings.ContainsAny(inner.Value, `\'`) {
					word.Parts[i] = &syntax.SglQuoted{Left: part.Left, Right: part.Right, Value: inner.Value}
				}
			}
		}
	}
}
