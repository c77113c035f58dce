package detector

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

var (
	rulesComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^'\n]*'|"[^"\n]*"|//[^\n]*|/\*(?s:.*?)\*/`) })
	rulesToken   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bmatch\s+(\S+)\s*\{\s|\ballow\s+([a-z][a-z,\s]*?)\s*(?::\s*if\b([^;]*?))?\s*(?:;|\n\s*(\}))` +
			`|\bfunction\s+(\w+)\s*\([^)]*\)\s*\{[^{}]*?\breturn\b([^;{}]*);?\s*\}|[{}]`)
	})
	rulesWildcard = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\w+(=\*\*)?\}`) })
	// rulesOddity matches what conditions have and JavaScript has not: a document's path, and a test of type.
	rulesOddity = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\((?:/(?:[\w-]+|\$\([^()]*\)))+\)|\sis\s`) })
)

// A grant is a condition under which Firestore or Cloud Storage allows one method on some documents, or a function of such rules.
type grant struct {
	place, method, condition string
	line                     int
}

// firebaseRules reports the rules that now let in someone whom they kept out.
func firebaseRules(ctx context.Context, change *verify.Change) (findings []verify.Finding) {
	for _, f := range change.Files {
		if path.Ext(f.Path) != ".rules" || f.Old == nil || f.New == nil || f.Role == verify.Test {
			continue
		}
		old, now := grantsIn(string(f.Old.Text)), grantsIn(string(f.New.Text))
		reported := map[int]bool{}
		for _, g := range now[:min(len(now), maxGrants)] {
			if reported[g.line] || !g.widens(ctx, old) {
				continue
			}
			reported[g.line] = true
			finding := verify.Finding{
				Kind: verify.KindRemovedCheck, Level: verify.Review, Path: f.Path, Line: g.line, Identity: g.method + " " + g.place,
				Message: fmt.Sprintf("the rule for %s `%s` now lets in some whom it kept out", g.method, shorten(g.place)),
			}
			if i := slices.IndexFunc(old, g.isAbout); i >= 0 {
				finding.OldLine, finding.OldEndLine = old[i].line, old[i].line+strings.Count(old[i].condition, "\n")
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// maxGrants is more than the 256 KB that Firebase takes can sensibly hold.
const maxGrants = 5000

func grantsIn(text string) (grants []grant) {
	text = rulesComment().ReplaceAllStringFunc(text, func(s string) string {
		if s[0] != '/' {
			return strings.NewReplacer("{", "(", "}", ")", ";", ",").Replace(s)
		}
		return strings.Repeat("\n", strings.Count(s, "\n"))
	})
	var places []string
	line, counted := 1, 0
	for _, m := range rulesToken().FindAllStringSubmatchIndex(text, -1) {
		group := func(i int) string { return strings.TrimSpace(text[max(0, m[2*i]):max(0, m[2*i+1])]) }
		line, counted = line+strings.Count(text[counted:m[0]], "\n"), m[0]
		for _, method := range methodsOf(group(2)) {
			grants = append(grants, grant{strings.Join(places, ""), method, group(3), line})
		}
		switch {
		case group(5) != "":
			grants = append(grants, grant{group(5), "the function", group(6), line})
		case group(1) != "" || group(0) == "{":
			places = append(places, rulesWildcard().ReplaceAllString(group(1), "{$1}"))
		case group(0) == "}" || group(4) != "":
			places = places[:max(0, len(places)-1)]
		}
	}
	return grants
}

func methodsOf(list string) []string {
	return strings.Fields(strings.NewReplacer(",", " ", "read", "get list", "write", "create update delete").Replace(list))
}

func (g grant) isAbout(other grant) bool { return g.place == other.place && g.method == other.method }

// widens reports whether the grant's condition does not imply any that the old rules had for its documents.
func (g grant) widens(ctx context.Context, old []grant) bool {
	var logic flow.Logic
	before, known := flow.False, false
	for _, was := range old {
		if was.isAbout(g) && was.condition == g.condition {
			return false
		}
		known = known || was.place == g.place
	}
	for _, was := range old {
		if was.isAbout(g) {
			before = logic.Or(before, was.formula(ctx, &logic))
		}
	}
	after := g.formula(ctx, &logic)
	if !known { // new documents: only a rule that lets anyone write, or read them all
		return after == flow.True && (g.method != "get" && g.method != "list" || strings.Contains(g.place, "**"))
	}
	was, is := logic.Atoms(before), logic.Atoms(after)
	gone, come := without(was, is), without(is, was)
	if len(gone) > 0 && len(come) > 0 { // rewritten: does it still ask who the caller is?
		return slices.ContainsFunc(gone, namesCaller) && !slices.ContainsFunc(come, namesCaller)
	}
	isNewMethod := before == flow.False && slices.ContainsFunc(is, namesCaller) && !slices.ContainsFunc(old, g.isAbout)
	return !isNewMethod && !logic.Implies(after, before)
}

// namesCaller reports whether a test may ask more than that someone is signed in.
func namesCaller(atom string) bool {
	c := classOf(atom)
	return c.has(tenantWord) || strings.Contains(atom, "token") || strings.HasPrefix(atom, "call ") && !c.has(signIn)
}

// formula reads the condition, which is near enough to JavaScript. One that cannot be read is one atom.
func (g grant) formula(ctx context.Context, logic *flow.Logic) flow.Formula {
	if g.condition == "" {
		return flow.True
	}
	code := rulesOddity().ReplaceAllStringFunc(g.condition, func(s string) string {
		if s[0] == '(' {
			return "('" + s + "')"
		}
		return " instanceof "
	})
	file, err := syntax.Parse(ctx, syntax.LanguageOf("rule.js"), []byte("("+code+")"))
	if err != nil || len(file.Errors) > 0 || len(file.Root.Children) != 1 {
		return logic.Atom("call " + strings.Join(strings.Fields(code), " "))
	}
	u := newSource(nil, file, nil).units[0]
	f := flow.False
	for _, t := range u.terms(file.Root.Children[0], true) {
		for i, l := range t {
			if l.node.Is(syntax.Call) && l.node.Receiver() == nil {
				t[i].key = "call " + l.key
			}
		}
		f = logic.Or(f, (&side{unit: u, logic: logic, tested: map[string]literal{}}).all(t))
	}
	return f
}
