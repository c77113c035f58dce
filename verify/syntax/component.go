package syntax

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file reads Vue, Svelte and Astro files, whose code stands in blocks within a page.

func componentLanguage(files string, page Form) *language {
	return &language{files: files, grammar: sync.OnceValue(componentGrammar), traits: javaScriptTraits(), blocks: scriptBlocks, page: page}
}

func componentGrammar() *grammar {
	g := typeScriptGrammar()
	g.fallback = sync.OnceValue(tsxGrammar)
	return g
}

var (
	frontMatter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?ms)\A\x{feff}?\s*---(.*?)^---`) })
	scriptTag   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)<!--.*?-->|<script((?:\s(?:"[^"]*"|'[^']*'|[^"'>])*)?)>`)
	})
	otherScript = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:type|lang)\s*=\s*["']?[\w/+-]*(?:json|template|html|importmap|speculationrules|coffee)|/$`)
	})
)

// scriptBlocks finds the front matter and the script elements that hold JavaScript or TypeScript.
func scriptBlocks(source []byte) (blocks []Span) {
	at := 0
	if match := frontMatter().FindSubmatchIndex(source); match != nil {
		blocks, at = append(blocks, Span{Start: match[2], End: match[3]}), match[1]
	}
	for {
		match := scriptTag().FindSubmatchIndex(source[at:])
		if match == nil {
			return blocks
		}
		isCode := match[2] >= 0 && !otherScript().Match(source[at+match[2]:at+match[3]])
		at += match[1]
		if isCode {
			code, _, _ := bytes.Cut(source[at:], []byte("</script"))
			blocks = append(blocks, Span{Start: at, End: at + len(code)})
			at += len(code)
		}
	}
}

// withoutPage blanks all but the code, in a language that has a page around it.
func (b *builder) withoutPage(source []byte) []byte {
	if b.err != nil || b.file.language.blocks == nil {
		return source
	}
	blocks := append(b.file.language.blocks(source), Span{Start: len(source), End: len(source)})
	source = slices.Clone(source)
	at := 0
	for _, block := range blocks {
		if text := source[at:block.Start]; len(bytes.TrimSpace(text)) > 0 {
			b.page = append(b.page, b.file.span(at, block.Start))
			fill(text, ' ')
			text[0] = '\n' // ends a comment or a statement that the block before left open
		}
		at = block.End
	}
	return source
}

// withPage adds the text around the code, so that a change to it is a change to the tree, and the names in it count as used.
func (b *builder) withPage(statements []*Node) []*Node {
	if b.page == nil {
		return statements
	}
	for _, span := range b.page {
		text := b.node(String, span)
		text.Value = strings.Join(strings.Fields(text.Text()), " ")
		page := b.node(Other, span, text)
		page.Type, page.Form = "page", b.file.language.page
		statements = append(statements, page)
	}
	slices.SortStableFunc(statements, func(a, b *Node) int { return cmp.Compare(a.Start, b.Start) })
	return statements
}
