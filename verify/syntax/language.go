package syntax

import (
	"cmp"
	"path"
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

// languages gives each language's extensions and file names, and its grammar, built on first use.
var languages = map[Language]struct {
	files   string
	grammar func() *grammar
}{
	Python:     {".py .pyi .pyw", sync.OnceValue(pythonGrammar)},
	JavaScript: {".js .jsx .mjs .cjs", sync.OnceValue(javaScriptGrammar)},
	TypeScript: {".ts .mts .cts", sync.OnceValue(typeScriptGrammar)},
	TSX:        {".tsx", sync.OnceValue(tsxGrammar)},
	Go:         {".go", sync.OnceValue(goGrammar)},
	Rust:       {".rs", sync.OnceValue(rustGrammar)},
	Java:       {".java", sync.OnceValue(javaGrammar)},
	Ruby:       {".rb .rake .gemspec .ru .jbuilder Rakefile rakefile Gemfile Guardfile Capfile", sync.OnceValue(rubyGrammar)},
	PHP:        {".php .phtml", sync.OnceValue(phpGrammar)},
}

// LanguageOf returns the language of a file by its slash-separated path, or "" if this package does not parse it.
func LanguageOf(file string) Language {
	return cmp.Or(byFile()[strings.ToLower(path.Ext(file))], byFile()[path.Base(file)])
}

var byFile = sync.OnceValue(func() map[string]Language {
	found := map[string]Language{}
	for language, l := range languages {
		for name := range strings.FieldsSeq(l.files) {
			found[name] = language
		}
	}
	return found
})
