package trust

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
)

func sensitivePaths(_ context.Context, change *verify.Change) (findings []verify.Finding, _ error) {
	for _, rule := range change.Contract.Trust.Sensitive {
		for _, f := range change.Files {
			for _, path := range f.Paths() {
				if i := slices.IndexFunc(rule.Paths, func(p config.Pattern) bool { return p.Guards(path) }); i >= 0 {
					findings = append(findings, verify.Finding{
						Kind: verify.KindSensitivePath, Level: verify.Human, Path: path,
						Message: fmt.Sprintf("%s (matches %s)", rule.Reason, rule.Paths[i]),
					})
				}
			}
		}
	}
	return findings, nil
}

func sensitiveContent(ctx context.Context, change *verify.Change) (findings []verify.Finding, _ error) {
	rules := change.Contract.Trust.Sensitive
	if !slices.ContainsFunc(rules, func(r config.SensitiveRule) bool { return len(r.Content) > 0 }) {
		return nil, nil
	}
	for _, f := range change.Files {
		if ctx.Err() != nil {
			break
		}
		report := func(line int, message string) {
			findings = append(findings, verify.Finding{Kind: verify.KindSensitiveContent, Level: verify.Human, Path: f.Path, Line: line, Message: message})
		}
		if f.Old != nil && f.Old.Unread != nil || f.New != nil && f.New.Unread != nil {
			report(0, "the file could not be read, so it may hold sensitive content")
			continue
		}
		added, removed := collapse(f.AddedLines()), collapse(f.RemovedLines())
		for _, rule := range rules {
			for _, text := range rule.Content {
				text = strings.Join(strings.Fields(text), " ")
				if line := added.find(text); line > 0 {
					report(line, fmt.Sprintf("%s (an added line holds %q)", rule.Reason, text))
				} else if line := removed.find(text); line > 0 {
					report(placeOf(f, line), fmt.Sprintf("%s (a removed line held %q)", rule.Reason, text))
				}
			}
		}
	}
	return findings, ctx.Err()
}

// placeOf is the line that a finding about an old line names.
func placeOf(f *verify.File, old int) int {
	if f.New == nil {
		return old
	}
	return f.NewLine(old)
}

// collapsed is changed lines with one space between words. Neighbouring lines
// run on, so that a line break inside a phrase does not hide it.
type collapsed struct {
	text          []byte
	starts, lines []int
}

func collapse(lines iter.Seq[verify.Line]) (c collapsed) {
	for line := range lines {
		if len(c.lines) > 0 && c.lines[len(c.lines)-1] != line.Number-1 {
			c.text = append(c.text, '\n')
		}
		c.starts, c.lines = append(c.starts, len(c.text)), append(c.lines, line.Number)
		for word := range bytes.FieldsSeq(line.Text) {
			c.text = append(append(c.text, word...), ' ')
		}
	}
	return c
}

// find returns the line on which phrase first starts, or 0.
func (c collapsed) find(phrase string) int {
	at := bytes.Index(c.text, []byte(phrase))
	if at < 0 || len(c.lines) == 0 {
		return 0
	}
	return c.lines[sort.SearchInts(c.starts, at+1)-1]
}
