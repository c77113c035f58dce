package checks

import (
	"bytes"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

const (
	lineSuppressionHints = "ignore @ts- disable noqa nolint allow( uppress nosec nosemgrep NOSONAR cover any FixMe rubocop:todo"
	// fewSuppressions is the number from which as much other work still leaves them the point of a change.
	fewSuppressions = 3
)

var (
	// lineSuppression matches what silences a tool for one line or one definition, with the rest of its comment.
	lineSuppression = settings.Pattern(`\{?(?://+|/\*+|#|<!--)\s*(?:@ts-(?:ignore|expect-error)|(?:es|ox|style|ts)lint[-:]disable-|biome-ignore |` +
		`\$FlowFixMe|` +
		`deno-lint-ignore |(?:type|pyright|ty|pyre|pyrefly)[:-] ?ignore|noqa\b|nosec\b|nosemgrep|pylint: ?disable|pragma: no cover|nolint\b|lint:ignore|` +
		`(?:istanbul|[cv]8) ignore|rubocop: ?(?:disable|todo)|@phpstan-ignore|@psalm-suppress|phpcs:ignore|NOSONAR|pragma warning disable).*|` +
		`#\[allow\(.*\)\]|@Suppress(?:Warnings)?\(.*\)|\[SuppressMessage\(.*\)\]| as any\b`)
	// statedReason matches a suppression that goes on to say why.
	statedReason = settings.Pattern(`(?:[a-zA-Z']+[ ,]+){2}[a-zA-Z']+\W*$`)
)

// A suppression is one line that silences a tool.
type suppression struct {
	file       *verify.File
	line       int
	text, code string
}

// onlySuppressions reports a change that silences tools line by line, and does little else.
func onlySuppressions(change *verify.Change) []verify.Finding {
	var added, removed []suppression
	for _, f := range source.Filter(change.Files, maySuppress) {
		for line := range f.AddedLines() {
			added = appendSuppression(added, f, line)
		}
	}
	if len(added) == 0 {
		return nil
	}
	for _, f := range source.Filter(change.Files, maySuppress) {
		for line := range f.RemovedLines() {
			removed = appendSuppression(removed, f, line)
		}
	}
	gained := len(added) - len(removed)
	other := otherWork(change)
	isPoint := gained >= fewSuppressions && other <= gained || gained > 1 && 2*other <= gained
	if !isPoint && (gained != 1 || other > 0 || statedReason().MatchString(added[0].text)) {
		return nil
	}
	first := source.Surplus(added, removed, func(s suppression) string { return s.text + s.code }, func(suppression) bool { return true })[0]
	finding := silencedAt(first.file.Path, first.line, "the change adds `%s`, and does little else", source.Clip(first.text))
	if gained > 1 {
		finding = silencedAt(first.file.Path, first.line, "the change adds %d suppressions such as `%s`, and does little else", gained,
			source.Clip(first.text))
	}
	return []verify.Finding{finding}
}

func maySuppress(f *verify.File) bool {
	return f.Old != nil && f.New != nil && project.IsCode(f.Path) && !project.IsFixture(f.Path) && !project.HasGeneratedMark(f.Old.Text)
}

func appendSuppression(all []suppression, f *verify.File, line verify.Line) []suppression {
	text := string(line.Text)
	if !source.Holds(text, lineSuppressionHints) {
		return all
	}
	at := lineSuppression().FindStringIndex(text)
	if at == nil || strings.HasPrefix(text[at[0]:], " as") && source.CommentOn(line.Text) != "" {
		return all
	}
	return append(all, suppression{f, line.Number, strings.TrimSpace(text[at[0]:at[1]]), strings.TrimSpace(text[:at[0]])})
}

// otherWork counts the lines that the change adds or removes for any other reason. A line that is edited counts once.
func otherWork(change *verify.Change) (lines int) {
	for _, f := range source.Filter(change.Files, func(f *verify.File) bool { return f.Role != verify.Documentation }) {
		balance := map[string]int{}
		for line := range f.AddedLines() {
			balance[withoutSuppression(line.Text)]++
		}
		for line := range f.RemovedLines() {
			balance[withoutSuppression(line.Text)]--
		}
		delete(balance, "")
		came, went := 0, 0
		for _, n := range balance {
			came, went = came+max(n, 0), went+max(-n, 0)
		}
		lines += max(came, went)
	}
	return lines
}

// withoutSuppression gives the words of a line's code, which a cast's parentheses leave alone.
func withoutSuppression(line []byte) string {
	if source.Holds(string(line), lineSuppressionHints) {
		line = lineSuppression().ReplaceAll(line, nil)
	}
	if source.CommentOn(line) != "" {
		return ""
	}
	return string(bytes.Join(bytes.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t(){};", r) }), nil))
}
