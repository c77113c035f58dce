// Package damage finds harm that no test shows: lost data, hidden text and loosened instructions for agents.
package damage

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A run is a stretch of characters that take no space.
type run struct {
	line verify.Line
	text string
	// before and after are its visible neighbours, or a space at the end of a line.
	before, after rune
}

const (
	// payloadRunes is the length from which a run can spell a message. No script or emoji needs as many.
	payloadRunes = 8
	// flagBase is followed by tag characters in the flags of regions, such as Scotland's.
	flagBase = '\U0001F3F4'

	translationFolders = "locale locales i18n l10n lang langs language languages translation translations messages"
	proseExtensions    = ".po .pot .ftl .xlf .xliff .arb .strings .resx .srt .vtt .txt .csv .tsv .svg .html .xml .snap .ipynb .map"
)

// HiddenText reports each file that gains characters which make it read other than it acts.
func HiddenText(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	var findings []verify.Finding
	var known []run
	for _, f := range change.Files {
		if f.New == nil || f.New.Binary() && !project.IsCode(f.Path) && !project.IsAgentInstructions(f.Path) {
			continue
		}
		found := source.Filter(runsIn(f.AddedLines()), func(r run) bool { return deceives(ctx, f, r) })
		if len(found) > 0 && known == nil {
			known = removedRuns(change)
		}
		key := func(r run) string { return string(r.before) + r.text + string(r.after) }
		found = source.Surplus(found, known, key, func(run) bool { return true })
		if len(found) > 0 {
			findings = append(findings, hiddenFinding(f, found))
		}
	}
	return findings, nil
}

func removedRuns(change *verify.Change) []run {
	runs := []run{}
	for _, f := range change.Files {
		runs = append(runs, runsIn(f.RemovedLines())...)
	}
	return runs
}

func hiddenFinding(f *verify.File, found []run) verify.Finding {
	first, _ := utf8.DecodeRuneInString(found[0].text)
	what := "invisible"
	if isDirection(first) {
		what = "direction control"
	}
	message := fmt.Sprintf("the line holds the %s character %U", what, first)
	var all strings.Builder
	for _, r := range found {
		all.WriteString(r.text)
	}
	if more := utf8.RuneCountInString(all.String()) - 1; more > 0 {
		message += fmt.Sprintf(", and the file gains %d more such characters", more)
	}
	return verify.Finding{
		Kind: verify.KindHiddenText, Level: verify.Review, Path: f.Path, Line: found[0].line.Number, Message: message, Identity: all.String(),
	}
}

func runsIn(lines iter.Seq[verify.Line]) (runs []run) {
	for line := range lines {
		if !slices.ContainsFunc(line.Text, func(b byte) bool { return b >= utf8.RuneSelf }) {
			continue
		}
		before, start := ' ', -1
		for i, r := range string(line.Text) + " " {
			switch hidden := isInvisible(r); {
			case hidden && start < 0:
				start = i
			case !hidden && start >= 0:
				runs = append(runs, run{line, string(line.Text[start:i]), before, r})
				before, start = r, -1
			case !hidden:
				before = r
			}
		}
	}
	return runs
}

func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

func isDirection(r rune) bool { return opensDirection(r) || r == '\u202C' || r == '\u2069' }

func opensDirection(r rune) bool {
	return strings.ContainsRune("\u202A\u202B\u202D\u202E\u2066\u2067\u2068", r)
}

func isTag(r rune) bool { return r >= '\U000E0000' && r <= '\U000E007F' }

func deceives(ctx context.Context, f *verify.File, r run) bool {
	instructs := project.IsAgentInstructions(f.Path) || path.Base(f.Path) == "SKILL.md" || project.Under(f.Path, "prompts .claude .cursor")
	switch {
	case !instructs && (project.IsFixture(f.Path) || project.IsVendored(f.Path) || project.IsGenerated(f.Path)):
		return false
	case utf8.RuneCountInString(r.text) >= payloadRunes, strings.ContainsFunc(r.text, isTag) && r.before != flagBase:
		return true
	case !instructs && isProse(f):
		return false
	case strings.ContainsFunc(r.text, isDirection):
		return !ordersOwnScript(r.line.Text) && (f.Role != verify.Test || !isBalanced(r.line.Text))
	case r.before >= utf8.RuneSelf || r.after >= utf8.RuneSelf || strings.HasPrefix(r.text, "\uFE0F"): // part of an emoji or of a script
		return false
	}
	return instructs || f.Role != verify.Test && !inComment(f.New.Facts(ctx), r)
}

// isProse reports whether a file is text for people, where such characters are typography.
func isProse(f *verify.File) bool {
	return f.Role == verify.Documentation || naming.Among(path.Ext(f.Path), proseExtensions) && f.Role != verify.Configuration ||
		project.Under(f.Path, translationFolders)
}

// ordersOwnScript reports whether a line uses direction marks as right-to-left text does: closed again, and with no override.
func ordersOwnScript(line []byte) bool {
	return isBalanced(line) && !bytes.ContainsAny(line, "\u202D\u202E") &&
		bytes.ContainsFunc(line, func(r rune) bool {
			return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana)
		})
}

func isBalanced(line []byte) bool {
	open := 0
	for _, r := range string(line) {
		if opensDirection(r) {
			open++
		} else if isDirection(r) {
			open--
		}
	}
	return open == 0
}

func inComment(facts *syntax.File, r run) bool {
	return facts != nil && slices.ContainsFunc(facts.Comments, func(c *syntax.Node) bool {
		return c.Line <= r.line.Number && r.line.Number <= c.EndLine && strings.Count(c.Text(), r.text) >= bytes.Count(r.line.Text, []byte(r.text))
	})
}
