package config

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// Pattern selects files by their path from the repository's root, whatever the case.
//
// Within one name, "*" stands for any characters and "?" for one. Only "**" crosses folders.
// Everything else is literal, so app/[id]/** means that folder. A pattern that ends in "/", or whose
// last name has no wildcard, also selects all that is in a folder of that name.
type Pattern string

// Guards is [Pattern.Match] for a rule that protects. It also reads braces and brackets as shells
// do, so that both {billing,auth}/** and app/[id]/** select what their authors mean.
func (p Pattern) Guards(path string) bool {
	if p.Match(path) {
		return true
	}
	if !strings.ContainsAny(string(p), "{[") {
		return false
	}
	pattern, name := strings.TrimSuffix(p.relative(), "/"), fold(path)
	if !doublestar.ValidatePattern(pattern) {
		return false
	}
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name) && !strings.HasSuffix(pattern, "/*")
}

// Narrow reports whether the pattern says anything about a file's name or place.
func (p Pattern) Narrow() bool { return strings.Trim(string(p), "*?/.") != "" }

func (p Pattern) relative() string {
	return strings.TrimPrefix(strings.TrimPrefix(fold(string(p)), "./"), "/")
}

// Match reports whether the pattern selects a slash-separated path.
func (p Pattern) Match(path string) bool {
	pattern := p.relative()
	if pattern == "" || path == "" {
		return false
	}
	name := []rune(fold(path))
	if strings.HasSuffix(pattern, "/") {
		return glob(pattern+"**", name)
	}
	// A folder that is named in full counts itself too: it may be a submodule, or have given way to a symlink.
	if folder, ok := strings.CutSuffix(pattern, "/**"); ok && !strings.ContainsAny(folder, "*?") {
		pattern = folder
	}
	return glob(pattern, name) || literalEnd(pattern) && glob(pattern+"/**", name)
}

func fold(s string) string { return strings.ToLower(norm.NFC.String(s)) }

func literalEnd(pattern string) bool {
	return !strings.ContainsAny(pattern[strings.LastIndexByte(pattern, '/')+1:], "*?")
}

// glob tracks which beginnings of name the pattern so far can match, so nothing backtracks.
// Glob libraries read brackets and braces as syntax, and a "**" inside a name as "*".
func glob(pattern string, name []rune) bool {
	reached := make([]bool, len(name)+1)
	reached[0] = true
	rest, startsName := []rune(pattern), true
	for len(rest) > 0 {
		first := slices.Index(reached, true)
		if first < 0 {
			return false
		}
		width := 1
		switch deep := len(rest) > 1 && rest[0] == '*' && rest[1] == '*'; {
		case deep && startsName && len(rest) > 2 && rest[2] == '/':
			width = 3
			for i := first; i < len(name); i++ {
				reached[i+1] = reached[i+1] || name[i] == '/'
			}
		case rest[0] == '*':
			if deep {
				width = 2
			}
			for i := first; i < len(name); i++ {
				reached[i+1] = reached[i+1] || reached[i] && (deep || name[i] != '/')
			}
		default:
			for i := len(name) - 1; i >= first; i-- {
				reached[i+1] = reached[i] && matchesOne(rest[0], name[i])
			}
			reached[first] = false
		}
		rest, startsName = rest[width:], rest[width-1] == '/'
	}
	return reached[len(name)]
}

func matchesOne(want, got rune) bool { return got == want || want == '?' && got != '/' }

// check refuses the patterns that would match nothing, and so guard nothing.
func (p Pattern) check(at place) {
	text := string(p)
	names := strings.Split(strings.TrimPrefix(text, "./"), "/")
	switch {
	case slices.Contains(names, ".."):
		at.Errorf(`must stay inside the repository, without ".."`)
	case strings.Contains(text, `\`):
		at.Errorf(`must separate folders with "/"; a backslash escapes nothing`)
	case strings.HasPrefix(text, "!"):
		at.Errorf(`cannot exclude paths with "!"; start with "./" if that is part of the name`)
	case text == "/" || text == "./" || slices.Contains(names, ".") || strings.Contains(text, "//"):
		at.Errorf(`must be a path from the repository's root, such as "auth/**"; "**" selects every file`)
	case text != strings.TrimSpace(text):
		at.Errorf("must not start or end with white space")
	case strings.ContainsAny(text, "“”‘’"):
		at.Errorf("holds a curly quote, which YAML reads as part of the path: use straight quotes")
	default:
		checkLine(text, at)
	}
}
