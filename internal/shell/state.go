package shell

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// A shell is the state of one shell process, as far as it can be known.
type shell struct {
	*tracer
	dir       string
	script    string
	args      []string
	variables map[string]string
	functions map[string]function
	// assigned are the NAME=value words before the commands that led here.
	assigned []string
	// vague is set once a variable of the current command turns out to be unknown.
	vague bool
}

type function struct {
	file string
	body *syntax.Stmt
}

func (t *tracer) newShell(dir string) *shell {
	return &shell{tracer: t, dir: dir, script: "/", variables: map[string]string{}, functions: map[string]function{}}
}

func (s *shell) subshell() *shell {
	child := *s
	child.variables = maps.Clone(s.variables)
	return &child
}

// run follows shell source, and returns its canonical form. Functions that a
// file defines are left out of it: they count only once something calls them.
func (s *shell) run(source string) string {
	file, err := parse(source)
	if err != nil {
		// Follow what can be read, and count any edit.
		s.Opaque = true
		for line := range strings.Lines(source) {
			s.subshell().call(strings.Fields(line))
		}
		return strings.Join(strings.Fields(source), " ")
	}
	s.dropOtherCases(file, source)
	file.Stmts = slices.DeleteFunc(file.Stmts, func(stmt *syntax.Stmt) bool {
		declared, ok := stmt.Cmd.(*syntax.FuncDecl)
		ok = ok && declared.Name != nil && s.script != "/"
		if ok {
			if earlier, twice := s.functions[declared.Name.Value]; twice && earlier.file == s.script {
				return false
			}
			s.functions[declared.Name.Value] = function{s.script, declared.Body}
		}
		return ok
	})
	s.walk(file)
	return canonical(file)
}

// dropOtherCases keeps, of a `case "$1"`, only the branch that the arguments select.
func (s *shell) dropOtherCases(file *syntax.File, source string) {
	for _, stmt := range file.Stmts {
		choice, ok := stmt.Cmd.(*syntax.CaseClause)
		if !ok || len(s.args) == 0 || s.args[0] == "" {
			continue
		}
		subject, before := strings.Trim(printed(choice.Word), `"`), source[:stmt.Pos().Offset()]
		first := naming.Among(subject, "$1 ${1}") || strings.HasPrefix(subject, "${1:-")
		if !first || strings.Contains(before, "shift") || strings.Contains(before, "set --") {
			continue
		}
		for i, item := range choice.Items {
			selected := func(pattern *syntax.Word) bool {
				matches, _ := path.Match(s.expand(pattern.Parts), s.args[0])
				return matches
			}
			if item.Op != syntax.Break || slices.ContainsFunc(item.Patterns, func(w *syntax.Word) bool { return w.Lit() == "" }) {
				break
			}
			if slices.ContainsFunc(item.Patterns, selected) {
				item.Patterns = item.Patterns[:1]
				item.Patterns[0].Parts = []syntax.WordPart{&syntax.Lit{Value: "selected"}}
				choice.Items = choice.Items[i : i+1]
				break
			}
		}
	}
}

func (s *shell) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			s.subshell().walk(&syntax.Block{Stmts: node.Stmts})
			return false
		case *syntax.CmdSubst:
			s.subshell().walk(&syntax.Block{Stmts: node.Stmts})
			return false
		case *syntax.Assign:
			s.assign(node)
		case *syntax.ForClause:
			return !s.loop(node)
		case *syntax.Stmt:
			if call, ok := node.Cmd.(*syntax.CallExpr); ok {
				s.statement(call, node.Redirs)
			}
		}
		return s.spend()
	})
}

func (s *shell) assign(a *syntax.Assign) {
	if a.Name != nil && a.Value != nil {
		s.variables[a.Name.Value] = s.expand(a.Value.Parts)
	}
}

// loop follows a for loop once for each of its words.
func (s *shell) loop(clause *syntax.ForClause) bool {
	words, ok := clause.Loop.(*syntax.WordIter)
	if !ok || len(words.Items) == 0 {
		return false
	}
	for _, word := range s.fields(words.Items) {
		values := s.glob(s.dir, word)
		if len(values) == 0 {
			values = []string{word}
		}
		for _, s.variables[words.Name.Value] = range values {
			s.walk(&syntax.Block{Stmts: clause.Do})
		}
	}
	return true
}

func (s *shell) statement(call *syntax.CallExpr, redirects []*syntax.Redirect) {
	inner := s
	if len(call.Assigns) > 0 && len(call.Args) > 0 {
		inner = s.subshell()
		for _, a := range call.Assigns {
			inner.assign(a)
			if a.Name != nil {
				inner.assigned = append(slices.Clip(inner.assigned), a.Name.Value+"="+Quote(inner.variables[a.Name.Value])+" ")
			}
		}
	}
	s.vague = false
	words := s.fields(call.Args)
	inner.vague = s.vague
	for _, r := range redirects {
		if r.Op == syntax.RdrIn && len(words) == 1 && familyOf(words[0]) != "" {
			words = append(words, s.expand(r.Word.Parts))
		}
	}
	// A command whose name is computed may be any function.
	if len(call.Args) > 0 && call.Args[0].Lit() == "" && (len(words) == 0 || !s.known(words[0])) {
		s.Opaque = s.Opaque || strings.Join(s.fields(call.Args[:1]), "") == ""
		for _, name := range slices.Sorted(maps.Keys(s.functions)) {
			s.callFunction(name, nil)
		}
	}
	// Wrappers such as trap and retry take a function as an argument.
	for i, word := range words {
		if i == 0 || !naming.Among(words[0], "echo printf") && (words[0] == "trap" || s.functions[words[0]].body != nil) {
			s.callFunction(word, words[i+1:])
		}
	}
	inner.call(words)
}

func (s *shell) known(command string) bool {
	return s.functions[command].body != nil || strings.Contains(command, "/") || familyOf(command) != ""
}

func (s *shell) callFunction(name string, args []string) {
	f, ok := s.functions[name]
	if !ok {
		return
	}
	s.once(func() {
		outer := s.args
		s.args = args
		s.walk(f.body)
		s.args = outer
		s.record("the function "+name+" of "+relative(f.file), f.file, int(f.body.Pos().Line()), canonical(f.body))
	}, "function", f.file, name, s.dir, strings.Join(args, " "))
}

// fields expands words, and splits those that are a bare variable.
func (s *shell) fields(words []*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		_, bare := word.Parts[0].(*syntax.ParamExp)
		switch text := s.expand(word.Parts); {
		case naming.Among(strings.Trim(printed(word), `"`), "$@ ${@} $*"):
			fields = append(fields, s.args...)
		case bare:
			fields = append(fields, strings.Fields(text)...)
		default:
			fields = append(fields, text)
		}
	}
	return fields
}

// expand gives the likely value of a word. What is unknown is empty, so that
// $ROOT/scripts/check.sh is looked for from the root.
func (s *shell) expand(parts []syntax.WordPart) string {
	const maxWord = 64 << 10
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(s.expand(part.Parts))
		case *syntax.ParamExp:
			text.WriteString(s.parameter(part))
		case *syntax.CmdSubst:
			text.WriteString(s.subshell().output(part))
		}
	}
	return text.String()[:min(text.Len(), maxWord)]
}

func (s *shell) parameter(p *syntax.ParamExp) string {
	if p.Param == nil {
		return ""
	}
	value := s.variables[p.Param.Value]
	switch n, _ := strconv.Atoi(p.Param.Value); {
	case naming.Among(p.Param.Value, "0 BASH_SOURCE"):
		value = s.script
	case p.Param.Value == "PWD":
		value = s.dir
	case n > 0 && n <= len(s.args):
		value = s.args[n-1]
	}
	switch {
	case p.Exp == nil || p.Exp.Word == nil:
	case p.Exp.Op == syntax.RemSmallSuffix && p.Exp.Word.Lit() == "/*":
		return path.Dir(value)
	case value == "" && naming.Among(p.Exp.Op.String(), ":- - := ="):
		return s.expand(p.Exp.Word.Parts)
	}
	s.vague = s.vague || value == "" && !naming.Among(p.Param.Value, "@ *")
	return value
}

// output knows the substitutions with which scripts find their own folder.
func (s *shell) output(substitution *syntax.CmdSubst) (out string) {
	syntax.Walk(substitution, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		if words := s.fields(call.Args); len(words) > 0 {
			switch last := words[len(words)-1]; words[0] {
			case "dirname":
				out = path.Dir(last)
			case "realpath", "readlink":
				out = resolve(s.dir, last)
			case "cd":
				s.dir = resolve(s.dir, last)
			case "pwd":
				out = s.dir
			case "command", "which":
				out = last
			case "git":
				out = "/"
			}
		}
		return false
	})
	return out
}
