package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// ErrNotSource is the error of [Version.Syntax] for a file in no language that we parse.
var ErrNotSource = errors.New("not source code in a language that is parsed")

// A parse makes the facts of a version, or of both sides of an edited file at once.
type parse struct {
	sync.Mutex
	sides []*Version
	err   error
	facts [2]weak.Pointer[syntax.File]
	// held keeps facts alive. If loose, they last only while a caller has them.
	held  [2]*syntax.File
	loose bool
}

// Language returns the language that the version is parsed in, by its path or else its first line, or "".
func (v *Version) Language() syntax.Language {
	if v == nil {
		return ""
	}
	return syntax.LanguageOfText(v.Path, v.Text)
}

// Language returns the language of the new version, or else of the old one, or "".
func (f *File) Language() syntax.Language { return cmp.Or(f.New.Language(), f.Old.Language()) }

// Syntax returns the file's facts. The file is parsed once, for all checks.
// A nil version gives [ErrNotSource].
func (v *Version) Syntax(ctx context.Context) (*syntax.File, error) {
	if err := v.unparseable(); err != nil {
		return nil, err
	}
	p := v.parser()
	p.Lock()
	defer p.Unlock()
	side := slices.Index(p.sides, v)
	if facts := p.facts[side].Value(); facts != nil || p.err != nil {
		return facts, p.err
	}
	var both [2]*syntax.File
	var err error
	if language := v.Language(); len(p.sides) == 2 && !p.loose {
		both[0], both[1], err = syntax.ParseBoth(ctx, language, p.sides[0].Text, p.sides[1].Text)
	} else {
		both[side], err = syntax.Parse(ctx, language, v.Text)
	}
	for i, facts := range both {
		if facts != nil {
			p.facts[i] = weak.Make(facts)
		}
	}
	if !p.loose {
		p.held = both
	}
	// A later caller may have more time.
	if ctx.Err() == nil {
		p.err = err
	}
	return both[side], err
}

// Facts is [Version.Syntax] for checks: it gives nil where there are no facts.
// [Inspect] reports the files that could not be parsed, so a check need not.
func (v *Version) Facts(ctx context.Context) *syntax.File {
	facts, _ := v.Syntax(ctx)
	return facts
}

func (v *Version) unparseable() error {
	switch {
	case v == nil || !v.Mode.IsRegular() || v.Language() == "":
		return ErrNotSource
	case v.Unread != nil:
		return v.Unread
	case len(v.Text) > MaxSourceBytes:
		return fmt.Errorf("it is larger than the %d MiB that are parsed", MaxSourceBytes>>20)
	}
	return nil
}

func (v *Version) sourceBytes() int {
	if v.unparseable() != nil {
		return 0
	}
	return len(v.Text)
}

func (v *Version) parser() *parse {
	if v.parse.Load() == nil {
		v.parse.CompareAndSwap(nil, &parse{sides: []*Version{v}})
	}
	return v.parse.Load()
}

// join has the two sides parsed together, unless one already has a parse.
func (p Pair) join() {
	if p.Old.sourceBytes() > 0 && p.New.sourceBytes() > 0 && p.Old.Language() == p.New.Language() &&
		p.Old.parse.Load() == nil && p.New.parse.Load() == nil {
		shared := &parse{sides: []*Version{p.Old, p.New}}
		p.Old.parse.Store(shared)
		p.New.parse.Store(shared)
	}
}

func (v *Version) adjust(edit func(*parse)) {
	if v.sourceBytes() > 0 {
		p := v.parser()
		p.Lock()
		defer p.Unlock()
		edit(p)
	}
}

func (v *Version) holdLoosely() {
	v.adjust(func(p *parse) { p.loose, p.held = true, [2]*syntax.File{} })
}

func (v *Version) refuse(why error) { v.adjust(func(p *parse) { p.err = why }) }

func (v *Version) unparsed() *Version {
	if v == nil {
		return nil
	}
	return &Version{Path: v.Path, Mode: v.Mode, Data: v.Data, Text: v.Text, Unread: v.Unread}
}

// parseAll starts with the largest files, which would otherwise end last.
func parseAll(ctx context.Context, files []*File) {
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range slices.Backward(bySourceBytes(files)) {
		parsing.Go(func() error {
			f.New.Facts(ctx)
			f.Old.Facts(ctx)
			return nil
		})
	}
	_ = parsing.Wait() // no task returns an error
}
