package syntax

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/internal/naming"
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
	CSharp     Language = "csharp"
	Kotlin     Language = "kotlin"
	Vue        Language = "vue"
	Svelte     Language = "svelte"
	Astro      Language = "astro"
)

// A language is all that is known of one language. Its lang_ file holds the whole value.
type language struct {
	// files are its extensions and file names.
	files string
	// interpreters are the programs that a script's first line may name, without their versions.
	interpreters string
	// grammar is built on first use.
	grammar func() *grammar
	traits  Traits
	// blocks, if set, finds the code within a page, and page is the form of the text around it.
	blocks func(source []byte) []Span
	page   Form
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
		CSharp:     cSharpLanguage(),
		Kotlin:     kotlinLanguage(),
		Vue:        componentLanguage(".vue", Markup),
		Svelte:     componentLanguage(".svelte", Markup),
		Astro:      componentLanguage(".astro", NoForm), // its front matter runs on the server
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

// LanguageOfText is like [LanguageOf], and also knows a script by the interpreter on its first line.
func LanguageOfText(file string, text []byte) Language {
	line, isScript := bytes.CutPrefix(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("#!"))
	if byName := LanguageOf(file); byName != "" || !isScript {
		return byName
	}
	line, _, _ = bytes.Cut(line, []byte("\n"))
	// The interpreter may follow env, its options, and a launcher such as npx.
	for word := range strings.FieldsSeq(string(line)) {
		program := strings.TrimRight(path.Base(word), "0123456789.")
		for name, l := range languages() {
			if naming.Among(program, l.interpreters) {
				return name
			}
		}
	}
	return ""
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
