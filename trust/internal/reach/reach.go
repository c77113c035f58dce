// Package reach follows a definition to what it calls and uses, through
// imports and receivers. It parses only the files that it walks.
//
// Built-ins and dependencies end the walk. So does a receiver whose type the
// code does not show: nothing is known, or claimed, about dynamic dispatch.
package reach

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// The bounds of a walk: the calls in a row, and the functions that one function uses.
const (
	MaxDepth  = 3
	MaxFanOut = 25
)

// A Walker walks one tree. It is not safe for concurrent use.
type Walker struct {
	*resolve.Resolver
	ctx context.Context
	// sites holds, for each site, the first origin that reached it.
	sites  map[Site]string
	origin string
	gap    string
}

// New returns a walker. It takes the known versions in place of reading and parsing them again.
func New(ctx context.Context, tree fs.FS, known ...*verify.Version) *Walker {
	w := &Walker{Resolver: resolve.New(ctx, tree), ctx: ctx, sites: map[Site]string{}}
	w.OnLookup = func(file, name string) { w.watch(Site{File: file, Name: name}) }
	w.OnGap = func(gap string) { w.note("%s", gap) }
	for _, v := range known {
		if v != nil && v.Mode.IsRegular() {
			w.Know(v.Path, &resolve.File{Text: v.Text, Unread: v.Unread, Parse: v.Syntax})
		}
	}
	return w
}

// Sites returns all that the walks reached, each with the origin that reached it first.
func (w *Walker) Sites() map[Site]string { return w.sites }

// Walk follows a symbol, or with "*" a whole file, and files what it reaches
// under origin. It says why the reach is incomplete, if it is.
func (w *Walker) Walk(origin, file, symbol string) (gap string) {
	w.origin, w.gap = origin, ""
	level, seen := w.roots(file, symbol), map[*syntax.Node]bool{}
	for _, v := range level {
		seen[v.Node] = true
	}
	for depth := 0; len(level) > 0 && w.ctx.Err() == nil; depth++ {
		var next []resolve.Value
		for _, caller := range level {
			callees := w.callees(caller, depth == 0)
			if len(callees) > MaxFanOut && caller.Node.Is(syntax.Function) {
				callees = callees[:MaxFanOut]
				w.note("its reach is capped where %s uses more than %d functions", caller.Name, MaxFanOut)
			}
			for _, callee := range callees {
				switch {
				case seen[callee.Node]:
				case depth == MaxDepth:
					w.note("its reach is capped at depth %d, where %s calls %s", MaxDepth, caller.Name, callee.Name)
				default:
					seen[callee.Node] = true
					w.watch(Site{File: callee.Source.Path, Name: callee.Name, Body: true})
					next = append(next, callee)
				}
			}
		}
		level = next
	}
	return w.gap
}

func (w *Walker) note(format string, args ...any) {
	if w.gap == "" {
		w.gap = fmt.Sprintf(format, args...)
	}
}

func (w *Walker) watch(site Site) {
	if _, watched := w.sites[site]; !watched {
		w.sites[site] = w.origin
	}
}

// roots are the mapped definitions. Each function in a mapped class or file starts its own walk.
func (w *Walker) roots(file, symbol string) (roots []resolve.Value) {
	src := w.Source(file)
	places := src.Locate(symbol)
	if src.File == nil {
		w.note("its file is missing")
	} else if len(places) == 0 {
		w.note("it is not defined in its file")
	}
	for _, place := range places {
		w.watch(Site{File: file, Name: place.Name, Body: true})
		if place.Node == nil {
			continue
		}
		for _, v := range append(w.DetachedMethods(place), place) {
			w.watch(Site{File: v.Source.Path, Name: v.Name, Body: true})
			roots = append(roots, v)
			for n := range v.Node.WalkLocal() {
				if n.Is(syntax.Function) && !v.Node.Is(syntax.Function) && !v.Source.Facts.InTestOnly(n.Span) {
					roots = append(roots, resolve.Value{Source: v.Source, Node: n, Name: v.Source.NameAround(n)})
				}
			}
		}
	}
	return roots
}

// callees are the functions that v uses, directly or through the constants and variables that it names.
func (w *Walker) callees(v resolve.Value, root bool) (callees []resolve.Value) {
	seen := map[*syntax.Node]bool{v.Node: true}
	for _, class := range w.ClassAround(v.Source, v.Node) {
		w.watch(Site{File: class.Source.Path, Name: class.Name})
		if root {
			callees = w.callbacks(class)
		}
	}
	for queue := []resolve.Value{v}; len(queue) > 0; queue = queue[1:] {
		user := queue[0]
		nodes := user.Node.Walk()
		if user.Node.Is(syntax.Class, syntax.Block) {
			nodes = user.Node.WalkLocal()
		}
		for n := range nodes {
			for _, used := range w.Uses(user.Source, n) {
				if used.Node == nil || used.Local || seen[used.Node] || used.Source == v.Source && v.Node.Contains(used.Node.Span) {
					continue
				}
				seen[used.Node] = true
				if function := resolve.FunctionIn(used.Node); function != nil {
					used.Node = function
					callees = append(callees, used)
				} else if used.Node.Is(syntax.Assign, syntax.Pair) && !resolve.AssignedLate(used.Node) {
					queue = append(queue, used)
				}
			}
		}
	}
	return callees
}

// callbacks are the methods that Rails runs around a controller's actions.
func (w *Walker) callbacks(class resolve.Value) (methods []resolve.Value) {
	for _, call := range callbackCalls(class.Node) {
		for _, arg := range call.Args() {
			if arg.Is(syntax.String) {
				methods = append(methods, w.Member(class, arg.Value)...)
			}
		}
	}
	return methods
}
