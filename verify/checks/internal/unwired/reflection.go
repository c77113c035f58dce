package unwired

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

// reflective holds the ways in which a file reaches definitions without naming them.
type reflective struct {
	listsSubclasses bool
	// prefixes begin the names that it builds, as in getattr(self, "handle_" + kind).
	prefixes map[string]bool
	// exported are the Go functions that C calls.
	exported map[string]bool
	// all is the text of Python's __all__, if it has one.
	all *string
}

func reflectionIn(text string) reflective {
	r := reflective{
		listsSubclasses: source.Holds(text, "__init_subclass__ __subclasses__ getmembers( self.inherited .descendants .subclasses"),
		prefixes:        map[string]bool{}, exported: map[string]bool{},
	}
	if _, rest, ok := strings.Cut(text, "__all__"); ok {
		list, _, _ := strings.Cut(strings.ReplaceAll(rest, ")", "]"), "]")
		r.all = &list
	}
	before := ""
	for part := range strings.SplitSeq(text, "_") {
		if slices.ContainsFunc([]string{`"`, "'", "{", "#{", "%", "${"}, func(hole string) bool { return strings.HasPrefix(part, hole) }) {
			r.prefixes[before[len(strings.TrimRightFunc(before, source.InWord)):]] = true
		}
		before = part
	}
	for line := range strings.Lines(text) {
		if name, ok := strings.CutPrefix(line, "//export "); ok {
			r.exported[strings.TrimSpace(name)] = true
		}
	}
	return r
}

func (r reflective) dispatches(name string) bool {
	prefix, _, ok := strings.Cut(strings.TrimLeft(name, "_"), "_")
	return ok && r.prefixes[prefix]
}
