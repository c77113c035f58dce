package syntax

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	sitter "github.com/smacker/go-tree-sitter"
	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax/internal/flat"
)

// The limits on one file.
const (
	MaxSize   = 16 << 20  // bytes
	MaxDepth  = 2000      // levels of nesting; each link of an operator or else-if chain is one or two
	MaxTokens = 1_000_000 // words and marks, in strings and comments too; this bounds what is spent before MaxNodes is known
	MaxNodes  = 500_000   // constructs and tokens in the grammar's tree; both sides of an edit to such a file take about 350 MB
	MaxTime   = 20 * time.Second
)

// The errors that Parse returns for a file past a limit.
var (
	ErrTooLarge     = fmt.Errorf("the source is larger than %d MiB", MaxSize>>20)
	ErrTooDeep      = fmt.Errorf("the source nests deeper than %d levels", MaxDepth)
	ErrTooDense     = fmt.Errorf("the source has more than %d words and marks", MaxTokens)
	ErrTooManyNodes = fmt.Errorf("the source has more than %d syntax nodes", MaxNodes)
	ErrTooSlow      = fmt.Errorf("the source took longer than %v to parse", MaxTime)
)

// Parse reads source. Bad syntax is no error: see [File.Errors]. It fails only for an
// unknown language, an ended context, or a file past a limit. It is safe for concurrent use.
func Parse(ctx context.Context, language Language, source []byte) (*File, error) {
	b := newBuilder(ctx, language, source)
	source = b.prepare(source)
	return b.finish(source, b.parse(source, nil))
}

// ParseBoth reads two versions of a file, as [Parse] does, in little more time than one.
func ParseBoth(ctx context.Context, language Language, before, after []byte) (old, now *File, err error) {
	first, second := newBuilder(ctx, language, after), newBuilder(ctx, language, before)
	if second.err != nil {
		return nil, nil, second.err
	}
	second.macros = first.macros
	before, after = second.prepare(before), first.prepare(after)
	tree := first.tree(after, nil)
	if tree == nil {
		return nil, nil, first.err
	}
	root := first.flatten(tree)
	if root == nil {
		tree.Close()
		return nil, nil, first.err
	}
	var building errgroup.Group
	building.Go(func() (err error) {
		now, err = first.finish(after, root)
		return err
	})
	var oldRoot flat.Node
	if !root.HasError() {
		flat.Edit(tree, after, before)
		oldRoot = second.parse(before, tree)
	}
	// Freeing a tree takes a tenth of its parse, and nothing waits for it.
	go tree.Close()
	// How the parser recovers from bad syntax depends on where it starts.
	if oldRoot == nil || oldRoot.HasError() {
		oldRoot = second.parse(before, nil)
	}
	old, err = second.finish(before, oldRoot)
	if err = cmp.Or(building.Wait(), err); err != nil {
		return nil, nil, err
	}
	return old, now, nil
}

func newBuilder(ctx context.Context, language Language, source []byte) *builder {
	l, ok := languages()[language]
	if !ok {
		return &builder{err: fmt.Errorf("no grammar for the language %q", language)}
	}
	if len(source) > MaxSize {
		return &builder{err: ErrTooLarge}
	}
	if len(source) > MaxTokens && naming.Tokens(source) > MaxTokens {
		return &builder{err: ErrTooDense}
	}
	f := &File{Language: language, Source: string(source), language: l}
	f.lineStarts = make([]int, 1, 1+bytes.Count(source, []byte("\n")))
	for i, c := range source {
		if c == '\n' {
			f.lineStarts = append(f.lineStarts, i+1)
		}
	}
	return &builder{ctx: ctx, grammar: l.grammar(), file: f, deadline: time.Now().Add(MaxTime), macros: &sync.Map{}}
}

// prepare gives the text that the parser reads, which has the length of source.
func (b *builder) prepare(source []byte) []byte {
	source = b.withLineFeeds(b.withoutPage(source))
	if b.err == nil && b.grammar.prepare != nil {
		source = bytes.Clone(source)
		b.grammar.prepare(source)
	}
	return source
}

// finish turns the parse of source into its facts.
func (b *builder) finish(source []byte, root flat.Node) (_ *File, err error) {
	// Parses run in goroutines of ours, where a panic would end the embedding program.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the source could not be read: %v", cause)
		}
	}()
	if root != nil && root.HasError() {
		root = b.reread(source, root)
	}
	if root != nil {
		b.noteErrors(root, 0)
		b.convert(root, NoRole)
	}
	if b.err != nil {
		return nil, b.err
	}
	b.file.Root = b.root()
	index(b.file, b.grammar)
	b.noteDeceptiveComments()
	return b.file, nil
}

// parse returns the root of source, or nil after an error. It takes what it can from edited, which may be nil.
func (b *builder) parse(source []byte, edited *sitter.Tree) flat.Node {
	tree := b.tree(source, edited)
	if tree == nil {
		return nil
	}
	defer tree.Close()
	return b.flatten(tree)
}

func (b *builder) flatten(tree *sitter.Tree) (root flat.Node) {
	if flat.Count(tree) > MaxNodes {
		b.err = ErrTooManyNodes
		return nil
	}
	root, b.err = flat.Copy(tree)
	return root
}

// tree never reuses a parser, since a cancellation that comes late would poison its next parse.
func (b *builder) tree(source []byte, edited *sitter.Tree) *sitter.Tree {
	if b.err == nil {
		b.checkTime()
	}
	if b.err != nil {
		return nil
	}
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(b.grammar.language)
	parser.SetOperationLimit(max(1, int(time.Until(b.deadline).Microseconds())))
	tree, err := parser.ParseCtx(b.ctx, edited, source)
	if b.err = err; errors.Is(err, sitter.ErrOperationLimit) {
		b.err = ErrTooSlow
	}
	return tree
}

func (b *builder) checkTime() {
	if err := b.ctx.Err(); err != nil {
		b.err = err
	} else if time.Now().After(b.deadline) {
		b.err = ErrTooSlow
	}
}

// noteErrors records the ERROR and MISSING nodes at or below raw, and reports whether there were any.
func (b *builder) noteErrors(raw flat.Node, depth int) bool {
	if !raw.HasError() && !raw.IsError() {
		return false
	}
	below := false
	if !raw.IsError() && depth < MaxDepth {
		for child := range raw.Children() {
			below = b.noteErrors(child, depth+1) || below
		}
	}
	if !below {
		b.file.Errors = append(b.file.Errors, b.spanOf(raw))
	}
	return true
}

// root returns the finished tree, which is a Block even where nothing could be read.
func (b *builder) root() *Node {
	children := b.stack
	if len(children) == 1 && children[0].Kind == Block {
		children = children[0].Children
	}
	root := b.node(Block, b.file.span(0, len(b.file.Source)), b.withPage(children)...)
	b.link(root)
	return root
}

func (b *builder) link(n *Node) {
	if b.grammar.lower != nil {
		b.grammar.lower(b, n)
	}
	for _, c := range n.Children {
		c.Parent = n
		b.link(c)
	}
}
