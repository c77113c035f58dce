package detector

import (
	"context"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

var (
	sqlComment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)'[^'\n]*'|--[^\n]*|/\*.*?\*/`)
	})
	sqlRule = sync.OnceValue(func() *regexp.Regexp {
		const name = `[\w."` + "`" + `]+`
		return regexp.MustCompile(`(?is)\b(?:` +
			`(drop|create|alter)\s+policy\s+(?:if\s+exists\s+)?("[^"]+"|\w+)\s+on\s+(` + name + `)([^;]*)` +
			`|alter\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?(` + name + `)\s+(?:[^;]*?,\s*)?(disable|enable|no\s+force|force)\s+row\s+level\s+security` +
			`|alter\s+(?:role|user)\s+(` + name + `)[^;]*?\s(bypassrls)\b)`)
	})
	sqlRollback = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^\s*--\s*(\+goose\s+down|\+migrate\s+down|migrate:down)`)
	})
)

// A rowRule is one statement about row-level security.
type rowRule struct {
	subject string // "policy p on t", "row level security on t"
	protect bool
	body    string // a policy's expressions
	// replaces marks a policy that is altered, or made again after it was dropped.
	replaces bool
	line     int
}

func (r rowRule) anywhere() rowRule {
	r.line = 0
	return r
}

func (r rowRule) table() string { return r.subject[strings.LastIndexAny(r.subject, " .")+1:] }

func isSQL(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".sql" || ext == ".pgsql" || ext == ".psql"
}

// rowRules reads the statements of SQL text that concern row-level security.
func rowRules(text string) []rowRule {
	if !mentionsRowSecurity(text) {
		return nil
	}
	if at := sqlRollback().FindStringIndex(text); at != nil {
		text = text[:at[0]]
	}
	text = sqlComment().ReplaceAllStringFunc(text, func(s string) string {
		if s[0] == '\'' {
			return s
		}
		return strings.Repeat(" ", len(s))
	})
	var rules []rowRule
	line, counted, dropped := 1, 0, map[string]bool{}
	for _, m := range sqlRule().FindAllStringSubmatchIndex(text, -1) {
		group := func(i int) string {
			if m[2*i] < 0 {
				return ""
			}
			plain := strings.NewReplacer(`"`, "", "`", "").Replace(strings.ToLower(text[m[2*i]:m[2*i+1]]))
			return strings.TrimPrefix(strings.Join(strings.Fields(plain), " "), "public.")
		}
		line, counted = line+strings.Count(text[counted:m[0]], "\n"), m[0]
		rule := rowRule{line: line}
		switch {
		case group(1) != "":
			rule.subject, rule.protect, rule.body = "policy "+group(2)+" on "+group(3), group(1) != "drop", group(4)
			rule.replaces = group(1) == "alter" || dropped[rule.subject]
			dropped[rule.subject] = !rule.protect
		case strings.HasSuffix(group(6), "force"):
			rule.subject, rule.protect = "forced row-level security on "+group(5), group(6) == "force"
		case group(6) != "":
			rule.subject, rule.protect = "row-level security on "+group(5), group(6) == "enable"
		default:
			rule.subject = "row-level security for the role " + group(7)
		}
		rules = append(rules, rule)
	}
	return rules
}

// rowRulesOf reads a version's rules. A migration's way back is meant to undo them, so it has none.
func rowRulesOf(ctx context.Context, v *verify.Version) []rowRule {
	if v == nil {
		return nil
	}
	if name := strings.ToLower(path.Base(v.Path)); name == "down.sql" || strings.HasSuffix(name, ".down.sql") {
		return nil
	}
	if isSQL(v.Path) {
		return rowRules(string(v.Text))
	}
	facts := v.Facts(ctx)
	if facts == nil || !mentionsRowSecurity(facts.Source) {
		return nil
	}
	var rules []rowRule
	for n := range facts.Root.Walk() {
		if !n.Is(syntax.String) {
			continue
		}
		if d := facts.DefinitionOf(n); d != nil && (strings.EqualFold(d.Name, "down") || d.Name == "downgrade") || n.Parent.Name() == "reverse_sql" {
			continue
		}
		for _, rule := range rowRules(n.Value) {
			rule.line = min(rule.line+n.Line-1, n.EndLine)
			rules = append(rules, rule)
		}
	}
	return rules
}

// mentionsRowSecurity runs on every changed file, so it looks for the rare letter that its words share, and copies nothing.
func mentionsRowSecurity(text string) bool {
	for _, y := range [...]byte{'y', 'Y'} {
		for end := 0; ; {
			next := strings.IndexByte(text[end:], y)
			if next < 0 {
				break
			}
			end += next + 1
			for _, word := range [...]string{"policy", "security", "bypassrls"} {
				start := end - 1 - strings.IndexByte(word, 'y')
				if start >= 0 && start+len(word) <= len(text) && strings.EqualFold(text[start:start+len(word)], word) {
					return true
				}
			}
		}
	}
	return false
}
