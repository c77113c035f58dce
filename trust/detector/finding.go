package detector

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// String ends a sentence about a check.
func (f fate) String() string {
	return [...]string{
		removed:      "was removed",
		commentedOut: "was commented out",
		unreachable:  "can no longer run",
		negated:      "was negated",
		loosened:     "now applies in fewer cases",
		lowered:      "now asks for a weaker right",
		altered:      "now checks something else",
		unheeded:     "no longer stops the code after it",
		late:         "no longer runs before the action that it protected",
		exempted:     "lifts a check",
		opensUp:      "now lets in some whom it turned away",
		clientChosen: "came from the session, and now comes from the request",
		clientAsked:  "now checks a value that the request supplies",
		uncovered:    "is no longer covered by the check",
		anyOrigin:    "lets any origin send credentials",
		privileged:   "gave way to a client that passes over row-level security",
		knownDefault: "now falls back on a value that stands in the source",
		unweighed:    "changed, with more around it than can be compared",
	}[f]
}

// String begins a sentence about a check.
func (f form) String() string {
	return [...]string{
		guardForm: "the guard", gateForm: "the condition", verdictForm: "the answer", callForm: "the call",
		attachedForm: "the declared check", filterForm: "the filter", exemptionForm: "the new exemption",
		stripForm: "the omission", argumentForm: "the argument", valueForm: "the value", pathForm: "the path", settingForm: "the setting",
	}[f]
}

func (l loss) finding(p *pair) verify.Finding {
	u := p.now
	if u == nil {
		u = p.old
	}
	f := verify.Finding{
		Kind: verify.KindRemovedCheck, Path: u.source.file.Path, Symbol: u.symbol(),
		Message: l.old.describe() + " " + l.fate.String() + l.consequence(), Identity: l.old.signature(),
	}
	if l.old.unit == p.old && u.source.file == p.old.source.file {
		f.OldLine, f.OldEndLine = l.old.node.Line, l.old.node.EndLine
		if condition := l.old.node.Child(syntax.Condition); l.old.form == gateForm && condition != nil {
			f.OldLine, f.OldEndLine = condition.Line, condition.EndLine
		}
	}
	switch {
	case l.now != nil:
		f.Line = l.now.node.Line
	case u.source.file != p.old.source.file:
		f.Line = u.node.Line
	default:
		f.Line = max(1, u.source.file.NewLine(l.old.node.Line))
		if p.now != nil { // a function that moved within its file
			f.Line = min(max(f.Line, u.node.Line), u.node.EndLine)
		}
	}
	return f
}

// consequence names what is now exposed, as the end of a message.
func (l loss) consequence() string {
	switch on := l.old.subject; {
	case l.exposed != nil:
		text := quote(l.exposed)
		if l.exposed.Is(syntax.Call) && strings.Contains(text, "…") && l.exposed.Path() != "" {
			text = shorten(l.exposed.Path()) + "(…)"
		}
		return fmt.Sprintf(", which exposes `%s` on line %d", text, l.exposed.Line)
	case slices.Contains([]subjectKind{onRoute, onAction, onPath, onProcedure}, on.kind):
		return fmt.Sprintf(", which exposes `%s`", shorten(on.name))
	}
	return ""
}

func (b bypass) finding() verify.Finding {
	u := b.skipped.unit
	return verify.Finding{
		Kind: verify.KindBypass, Path: u.source.file.Path, Line: b.exit.Line, Symbol: u.symbol(),
		Message:  fmt.Sprintf("a new %s leaves before %s on line %d", strings.ToLower(b.exit.Kind.String()), b.skipped.describe(), b.skipped.node.Line),
		Identity: u.exitKeys(b.exit)[0],
	}
}

// describe quotes a check for a message.
func (c *check) describe() string {
	if c.form == filterForm {
		if c.node.Is(syntax.String) {
			return fmt.Sprintf("the filter on %q", c.refuses[0].head)
		}
		return fmt.Sprintf("the filter on %q, `%s`,", c.refuses[0].head, quote(c.node))
	}
	text := quote(c.node)
	if condition := c.node.Child(syntax.Condition); condition != nil {
		text = quote(condition)
		if c.node.Negated {
			text = "unless " + text
		}
		if len(c.unit.terms(condition, true))*len(c.unit.terms(condition, false)) > len(c.refuses) { // it gives other reasons too
			return fmt.Sprintf("the test of `%s` in %s `%s`", quote(c.refuses.surest().node), c.form, text)
		}
	}
	return fmt.Sprintf("%s `%s`", c.form, text)
}

// Bounds on what a message quotes.
const (
	maxQuotedRunes  = 100
	maxQuotedWords  = 5
	maxQuotedDigits = 3
)

// quote returns code on one line. It leaves out comments, blocks, and the constants that could be secrets.
func quote(n *syntax.Node) string {
	var text strings.Builder
	source, at := n.File().Source, n.Start
	nearSecret := slices.ContainsFunc(slices.Collect(names(n)), func(name *syntax.Node) bool {
		return name.Is(syntax.Identifier) && classOf(name.Value).has(credential)
	})
	var hidden []*syntax.Node
	for c := range n.Walk() {
		if c.Is(syntax.String, syntax.Number) && c.Value != "" && (nearSecret || !isPlain(c)) || c.Form == syntax.Regex || c != n && c.Is(syntax.Block) {
			hidden = append(hidden, c)
		}
	}
	for _, comment := range n.File().Comments {
		if n.Contains(comment.Span) {
			hidden = append(hidden, comment)
		}
	}
	slices.SortStableFunc(hidden, func(a, b *syntax.Node) int { return a.Start - b.Start })
	for _, c := range hidden {
		if c.Start >= at && c.End <= n.End {
			text.WriteString(source[at:c.Start] + "…")
			at = c.End
		}
	}
	text.WriteString(source[at:n.End])
	return shorten(text.String())
}

// isPlain reports whether a constant is a small number, a path, or a few words of the vocabulary.
func isPlain(n *syntax.Node) bool {
	if n.Is(syntax.Number) {
		return len(n.Value) <= maxQuotedDigits
	}
	words := naming.Words(n.Value)
	isKnown := classify(words) != 0 || rank(words) > 0 || strings.HasPrefix(n.Value, "/") || n.Op == ":" || len(words) == 0 && len(n.Value) <= 2
	return isKnown && len(words) <= maxQuotedWords && !strings.ContainsAny(n.Value, "0123456789") && !classify(words).has(credential)
}

func shorten(text string) string {
	runes := []rune(strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "`", "'"))
	if len(runes) > maxQuotedRunes {
		return string(runes[:maxQuotedRunes]) + "…"
	}
	return string(runes)
}
