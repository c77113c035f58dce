package detector

import (
	"context"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
)

// rowSecurity reports the policies and row-level security that SQL, in its own
// files or in strings, now switches off or no longer sets up.
func rowSecurity(ctx context.Context, change *verify.Change) []verify.Finding {
	var files []ruleFile
	last := map[string]rowRule{} // by subject; files are in order, as migrations are
	for _, f := range change.Files {
		s := ruleFile{f, rowRulesOf(ctx, f.Old), rowRulesOf(ctx, f.New)}
		files = append(files, s)
		for _, rule := range s.now {
			if f.Role != verify.Test {
				last[rule.subject] = rule
			}
		}
	}
	var findings []verify.Finding
	for _, s := range files {
		findings = append(findings, s.compare(last, change.Contract.Trust.TenantColumns)...)
	}
	return findings
}

// A ruleFile holds the rules of both versions of a file.
type ruleFile struct {
	file     *verify.File
	old, now []rowRule
}

// compare judges the file's rules by the last word that the change has on each subject.
func (s ruleFile) compare(last map[string]rowRule, tenants []string) (findings []verify.Finding) {
	report := func(rule rowRule, line int, what string) {
		level := verify.Review
		if s.file.Role == verify.Test {
			level = verify.Info
		}
		findings = append(findings, verify.Finding{
			Kind: verify.KindRemovedCheck, Level: level, Path: s.file.Path, Line: max(1, line), Message: rule.subject + " " + what,
		})
	}
	had := map[rowRule]bool{}
	for _, rule := range s.old {
		had[rule.anywhere()] = true
		now, still := last[rule.subject]
		switch {
		case !rule.protect || s.file.Role == verify.Test:
		case !still && s.file.New != nil && strings.Contains(strings.ToLower(string(s.file.New.Text)), rule.table()):
			report(rule, s.file.NewLine(rule.line), "is no longer set up")
		case still && now.protect && loses(rule.body, now.body, tenants):
			report(rule, now.line, "no longer filters by tenant")
		}
	}
	for _, rule := range s.now {
		switch {
		case had[rule.anywhere()]:
		case !rule.protect && !last[rule.subject].protect:
			report(rule, rule.line, "is switched off")
		case rule.protect && strings.Contains(strings.ReplaceAll(rule.body, " ", ""), "using(true)") && rule.replaces:
			report(rule, rule.line, "now admits every row")
		}
	}
	return findings
}

// loses reports whether a policy's expressions named a tenant column and no longer do.
func loses(old, now string, tenants []string) bool {
	return slices.ContainsFunc(without(naming.Words(old), naming.Words(now)), func(word string) bool { return vocabulary()[word].has(tenantWord) }) ||
		slices.ContainsFunc(tenants, func(column string) bool {
			column = strings.ToLower(column)
			return strings.Contains(old, column) && !strings.Contains(now, column)
		})
}
