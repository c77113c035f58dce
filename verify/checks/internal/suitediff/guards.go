package suitediff

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// knownGuards are the conditions under which the base's tests skip.
type knownGuards struct {
	*comparison
	keys     set
	searched int
}

const (
	maxSearches = 8
	// guardFillers are in too many conditions to link two of them.
	guardFillers = "os env environ getenv get process not is has have if nil none null err func def return function bool self"
	// hostWords show that a condition asks what the machine can do.
	hostWords = "goos goarch platform windows win32 nt darwin macos mac osx linux unix posix " +
		"getuid geteuid root version symlink symlinks len which lookpath path"
)

// has looks among the changed files first, and then for the same words in the base's other tests.
func (k *knownGuards) has(g suite.Gate) bool {
	if known, seen := k.keys[g.Key]; seen || k.searched >= maxSearches {
		return known
	}
	k.searched++
	text := g.Node.Name()
	if g.Condition != nil {
		text = g.Condition.Text()
	}
	words := slices.Collect(wordsOf(text))
	k.keys[g.Key] = len(words) > 0 && slices.ContainsFunc(limited(k.testsWith(words)), func(file string) bool {
		data, _ := fs.ReadFile(k.change.Old, file) // an unreadable file excuses nothing
		return bytes.Contains(data, []byte(text)) && bytes.Contains(data, []byte(g.Node.Name()))
	})
	return k.keys[g.Key]
}

func (k *knownGuards) testsWith(words []string) []string {
	longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
	return slices.DeleteFunc(k.search(k.change.Old, longest), func(file string) bool { return verify.Classify(file) != verify.Test })
}

// letsRun reports whether a new test's guard still lets it run somewhere: it asks about the machine, or names a variable that CI sets.
func (k *knownGuards) letsRun(g suite.Gate) bool {
	text := g.Condition.Text()
	if g.Condition == nil {
		text, _, _ = strings.Cut(g.Node.Text(), "\n")
	}
	var variables []string
	for word := range wordsOf(text) {
		if len(word) > 1 && word == strings.ToUpper(word) && !isNumber(word) && !naming.Among(word, "GOOS GOARCH OS PHP_OS WINDOWS") {
			variables = append(variables, word)
		}
	}
	if len(variables) == 0 || !source.HasWord(text, "env environ getenv") {
		return g.Key == "skip on error" && source.HasWord(g.Node.Enclosing(syntax.Catch).Child(syntax.Condition).Text(), "os import module permission") ||
			source.HasWord(text, hostWords)
	}
	if strings.HasSuffix(text, `!= ""`) { // it runs unless the variable is set
		return true
	}
	setters, err := k.change.New.Search(k.ctx, project.IsPipeline, variables...)
	return err == nil && len(setters) > 0
}

// isRespelt reports whether a guard replaces one that looked at the same things.
func isRespelt(g suite.Gate, p *pair) bool {
	return slices.ContainsFunc(difference(p.old.Gates, p.new.Gates, func(g suite.Gate) string { return g.Key }), func(old suite.Gate) bool {
		widened := g.Condition.Is(syntax.Binary) && g.Condition.Op == "||" && strings.Contains(g.Condition.Text(), old.Condition.Text())
		if !old.Conditional || widened || (old.Kind == suite.Retry) != (g.Kind == suite.Retry) {
			return false
		}
		return g.Condition == nil || old.Condition == nil || g.Kind == suite.Exit || subjectsOf(g).likeness(subjectsOf(old)) > 0 ||
			g.Node.Arg(0).Is(syntax.String) && g.Node.Canonical() == old.Node.Canonical()
	})
}

// subjectsOf gives the words of a guard's condition, with those of the file's variables and functions that it names.
func subjectsOf(g suite.Gate) set {
	text := g.Condition.Text()
	for _, s := range g.Condition.File().Root.Children {
		name := s.Name()
		if !s.Is(syntax.Function) {
			name = s.Child(syntax.Left).Text()
		}
		if source.Mentions(g.Condition.Text(), name) {
			text += " " + s.Text()
		}
	}
	return setOf(source.Filter(naming.Words(text), func(word string) bool { return !naming.Among(word, guardFillers) }))
}
