package syntax

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// Language is a language that this package parses.
type Language string

// The languages.
const (
	Python     Language = "python"
	JavaScript Language = "javascript"
	TypeScript Language = "typescript"
	TSX        Language = "tsx"
	Go         Language = "go"
	Rust       Language = "rust"
	Java       Language = "java"
	Ruby       Language = "ruby"
	PHP        Language = "php"
)

// A language is all that is known of one language. Its lang_ file holds the whole value.
type language struct {
	// files are its extensions and file names.
	files string
	// grammar is built on first use.
	grammar func() *grammar
	traits  Traits
}

var languages = sync.OnceValue(func() map[Language]*language {
	return map[Language]*language{
		Python:     pythonLanguage(),
		JavaScript: javaScriptLanguage(),
		TypeScript: typeScriptLanguage(),
		TSX:        tsxLanguage(),
		Go:         goLanguage(),
		Rust:       rustLanguage(),
		Java:       javaLanguage(),
		Ruby:       rubyLanguage(),
		PHP:        phpLanguage(),
	}
})

// Languages lists the languages, in order of name.
func Languages() []Language { return slices.Sorted(maps.Keys(languages())) }

// Traits returns the language's traits. They are all zero for one that this package does not parse.
func (l Language) Traits() Traits {
	if known := languages()[l]; known != nil {
		return known.traits
	}
	return Traits{}
}

// LanguageOf returns the language of a file by its slash-separated path, or "" if this package does not parse it.
func LanguageOf(file string) Language {
	return cmp.Or(byFile()[strings.ToLower(path.Ext(file))], byFile()[path.Base(file)])
}

var byFile = sync.OnceValue(func() map[string]Language {
	found := map[string]Language{}
	for name, l := range languages() {
		for file := range strings.FieldsSeq(l.files) {
			found[file] = name
		}
	}
	return found
})
