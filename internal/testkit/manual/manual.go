// Package manual reads the README and the docs, for tests that hold them to the product.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"
)

// A Page is one Markdown file.
type Page struct{ Path, Text string }

// Pages reads the manual of the module at root.
func Pages(t testing.TB, root string) []Page {
	t.Helper()
	names, err := doublestar.Glob(os.DirFS(root), "{README.md,docs/**/*.md}")
	if err != nil || len(names) < 2 {
		t.Fatalf("no manual in %s: %v", root, err)
	}
	pages := make([]Page, len(names))
	for i, name := range names {
		text, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		pages[i] = Page{filepath.Join(root, name), string(text)}
	}
	return pages
}

// Blocks returns the page's fenced code in one language.
func (p Page) Blocks(language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(p.Text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// Commands returns each statement of the page's sh blocks, and each prompt of its console blocks.
func (p Page) Commands(t testing.TB) (commands []string) {
	t.Helper()
	script := strings.Join(p.Blocks("sh"), "")
	for line := range strings.Lines(strings.Join(p.Blocks("console"), "")) {
		if command, typed := strings.CutPrefix(line, "$ "); typed {
			script += command
		}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), p.Path)
	if err != nil {
		t.Fatal(err)
	}
	for _, statement := range file.Stmts {
		commands = append(commands, script[statement.Pos().Offset():statement.End().Offset()])
	}
	return commands
}
