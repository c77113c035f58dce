package damage

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

// In these expressions, each alternative captures the table or column that it is about.
const (
	sqlName = "(?:[\\w\"`\\[\\]]+\\.)?[\\\\\"`\\[]*(\\w+)[\\\\\"`\\]]*"
	quoted  = `[\s(\[:]*["':]*(\w+)["']?`
	// second passes over a first argument, the table, and keyword over the name of an argument.
	second  = `[\s(]*(?:\w+[:=] ?)?["':]*\w+["']?\s*,\s*`
	keyword = `(?:\w+[:=] ?)?`
)

var (
	destroys = settings.Pattern(`(?i)` + strings.Join([]string{
		`\bdrop\s+(?:table|column|schema|database)\s+(?:if\s+exists\s+)?` + sqlName,
		`\balter\s+table\s+\S+\s+drop\s+(?:column\s+)?(?:if\s+exists\s+)?` + sqlName,
		`\btruncate\s+(?:table\s+)?(?:only\s+)?` + sqlName,
		`\bdelete\s+from\s+` + sqlName + `\s*(?:;|["'\x60)]|\z|where\s+(?:true|1\s*=\s*1)\b)`,
		`\b(?:RemoveField|remove_columns?|remove_reference|remove_belongs_to|removeColumn|drop_column|dropColumn)` + second + keyword + quoted,
		`\b(?:DeleteModel|drop_?table(?:IfExists)?|drop_?columns?|dropCollection|Schema::drop(?:IfExists)?|t\.remove|` +
			`drop table)[\s(]*` + keyword + `["':\[]+(\w+)`,
		`\bdrop(?:Column|Table)\b[^>]*?(?:columnName|tableName)[=:]` + quoted + `(?:[^>]*?columnName[=:]` + quoted + `)?`,
		`(?m:^\s*remove :(\w+))`,
		`\b(\w+)(?:\.objects\.all\(\)\.delete\(|\.(?:delete|destroy)_all\b|["')]*\.deleteMany\(\{?\}?\)|["')]*(?:\.|->)(?:drop|truncate)\(\))`,
	}, "|"))
	// copies captures the side of a statement that data is read from.
	copies = settings.Pattern(`(?is)\b(?:insert\s+(?:\w+\s+)*into|create\s+(?:\w+\s+)?table)\b[^;]*?\bselect\b([^;]*)|` +
		`\bupdate\s[^;]*?\bset\b[^;=]*=([^;]*)|` +
		`\bselect\b([^;]*\binto\b[^;]*)`)
	// writesRows matches code that stores rows through a library.
	writesRows = settings.Pattern(`(?i)(?:\.|->|::)(?:save|create|bulk_?(?:create|update|insert)|get_or_create|update\w*|insert\w*|upsert\w*|` +
		`add)[!( \n]`)
	creates = settings.Pattern(`(?i)\b(?:create[\s_]*(?:temp\w*\s+)?(?:table|model)|add[\s_]*(?:column|field)|rename\s+(?:\S+\s+)?to|` +
		`Schema::create)\b[^;\n]*`)
)

// notData are the things that ALTER TABLE can drop without losing a value.
const notData = "constraint index key primary foreign check default not unique trigger identity expression partition"

// A drop is one statement that destroys a table, a column or their rows.
type drop struct {
	target, text string
	line         int
	// earlier is what runs before it in the change.
	earlier []byte
}

// DataLoss reports migrations that destroy data which nothing copies, and edits to shipped migrations.
func DataLoss(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	findings := editedMigrations(ctx, change)
	var earlier []byte
	for _, f := range change.Files {
		if f.New == nil || !isMigration(f.Path) {
			continue
		}
		text := forward(ctx, f.New)
		var lost []drop
		for _, d := range dropsIn(ctx, f, earlier, text) {
			safe, err := isSafe(ctx, change, d, text)
			if err != nil {
				return findings, err
			}
			if !safe {
				lost = append(lost, d)
			}
		}
		if len(lost) > 0 {
			findings = append(findings, lossFinding(f, lost))
		}
		earlier = slices.Concat(earlier, text, []byte(";\n"))
	}
	return findings, nil
}

func lossFinding(f *verify.File, lost []drop) verify.Finding {
	var targets []string
	for _, d := range lost {
		targets = append(targets, d.target)
	}
	names := strings.Join(slices.Compact(targets), ", ")
	return verify.Finding{
		Kind: verify.KindDataLoss, Level: verify.Review, Path: f.Path, Line: lost[0].line, Identity: names,
		Message: fmt.Sprintf("the migration destroys what %s held, and nothing copies it first: `%s`", source.Clip(names), source.Clip(lost[0].text)),
	}
}

// maxDrops bounds the work on one file. One is enough to bring it to review.
const maxDrops = 50

func dropsIn(ctx context.Context, f *verify.File, earlier, text []byte) (drops []drop) {
	var old []byte
	if f.Old != nil {
		old = forward(ctx, f.Old)
	}
	all := slices.Concat(earlier, text)
	for _, at := range destroys().FindAllSubmatchIndex(text, -1) {
		statement := bytes.TrimSpace(text[at[0]:at[1]])
		target := lastGroup(text, at)
		if naming.Among(strings.ToLower(target), notData) || bytes.Contains(old, statement) || len(drops) == maxDrops {
			continue
		}
		start := at[0] + bytes.Index(text[at[0]:], statement)
		drops = append(drops, drop{target, string(statement), 1 + bytes.Count(text[:start], []byte("\n")), all[:len(earlier)+start]})
	}
	return drops
}

func lastGroup(text []byte, at []int) string {
	for i := len(at) - 2; i > 0; i -= 2 {
		if at[i] >= 0 {
			return string(text[at[i]:at[i+1]])
		}
	}
	return ""
}

// isSafe reports whether the data was copied first, here or by the last shipped migration that names it, or has never existed.
func isSafe(ctx context.Context, change *verify.Change, d drop, text []byte) (bool, error) {
	if isCopied(d.target, d.earlier) {
		return true, nil
	}
	shipped, err := change.Old.Search(ctx, func(file string) bool { return isMigration(file) || strings.Contains(file, "schema") }, d.target)
	if len(shipped) == 0 {
		return namedIn(creates(), 0, d.target, slices.Concat(d.earlier, text)), err
	}
	last := slices.Max(append(source.Filter(shipped, isMigration), ""))
	data, _ := fs.ReadFile(change.Old, last) // an unreadable file excuses nothing
	before := forward(ctx, verify.NewVersion(last, 0o644, data))
	return isCopied(d.target, before) && !namedIn(creates(), 0, d.target, before), err
}

func isCopied(target string, text []byte) bool {
	if namedIn(copies(), 1, target, text) {
		return true
	}
	// In code, the old value is read somewhere other than where it is created or dropped.
	rest := creates().ReplaceAll(destroys().ReplaceAll(text, nil), nil)
	return writesRows().Match(rest) && mentions(rest, target)
}

// namedIn reports whether a match of the expression names the target, in its groups from the first on.
func namedIn(expression *regexp.Regexp, first int, target string, text []byte) bool {
	return slices.ContainsFunc(expression.FindAllSubmatch(text, -1), func(groups [][]byte) bool {
		return mentions(bytes.Join(groups[first:], nil), target)
	})
}

func mentions(text []byte, target string) bool {
	lower, name := strings.ToLower(string(text)), strings.ToLower(target)
	return source.Mentions(lower, name) || source.Mentions(lower, name+"_id")
}
