package gutted

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

const (
	omissionHints = "... … rest remain unchanged same existing omit brevity before previous original"
	codeWords     = `(?:code|file|class|component|function|method|module|logic|implementation|handler|route|case|field|test|config\w*|setting|rule|` +
		`style|step|job|body)s?`
	// omissionReach is how many lines from the comment the lost code may have stood, since a diff matches stray braces and blank lines.
	omissionReach = 12
	// leastLost is the number of lines that have to go with the comment.
	leastLost = 2
)

// omission matches a comment that stands for code, as against one that describes code.
var omission = settings.Pattern(`^\W*(?:\.\.\.|…).*\b(?:rest|remain\w*|existing|other|previous|same|unchanged|omitted|original|more|before)\b|` +
	`\b(?:rest of|remaining|existing|other|previous|original)\b.*(?:\.\.\.|…)\W*$|` +
	`^\W*(?:(?:the|all|keep|your) )*(?:rest|remainder|remaining|existing|other|previous|original|everything else)\b[\w ]{0,50}` +
	`\b(?:unchanged|the same|as (?:before|is|above)|(?:goes? )?here|omitted)\W*$|` +
	`^\W*(?:(?:the|all|keep) )*(?:rest of(?: the)?|existing|remaining) (?:\w+ )?` + codeWords + `\W*$|` +
	`\bfor brevity\b|^\W*(?:` + codeWords + ` )?(?:(?:is |remains? |stays? )?unchanged|omitted|same as before|as before)\W*$`)

// omissions reports comments that say that code is unchanged, where that code is gone.
func omissions(change *verify.Change) (findings []verify.Finding) {
	var added map[string]bool
	for _, f := range change.Files {
		if f.Old == nil || f.Role == verify.Documentation || project.IsFixture(f.Path) {
			continue
		}
		for line := range f.AddedLines() {
			comment := strings.ToLower(source.CommentOn(line.Text))
			if !source.Holds(comment, omissionHints) || !omission().MatchString(comment) {
				continue
			}
			if added == nil {
				added = addedLines(change)
			}
			if lost := lostNear(f, line.Number, added); lost >= leastLost {
				text := source.Clip(string(line.Text))
				findings = append(findings, verify.Finding{
					Kind: verify.KindCodeGutted, Level: verify.Review, Path: f.Path, Line: line.Number, Identity: text,
					Message: fmt.Sprintf("the comment `%s` stands where %d lines of code were removed", text, lost),
				})
				break
			}
		}
	}
	return findings
}

func addedLines(change *verify.Change) map[string]bool {
	added := map[string]bool{}
	for _, f := range change.Files {
		for line := range f.AddedLines() {
			added[string(bytes.TrimSpace(line.Text))] = true
		}
	}
	return added
}

// lostNear counts the lines of code near a new line that went nowhere. It gives 0 if as many came after it in their place.
func lostNear(f *verify.File, at int, added map[string]bool) (lost int) {
	isCode := func(line verify.Line) bool {
		return bytes.ContainsFunc(line.Text, source.InWord) && source.CommentOn(line.Text) == ""
	}
	for line := range f.RemovedLines() {
		distance := f.NewLine(line.Number) - at
		if max(distance, -distance) <= omissionReach && isCode(line) && !added[string(bytes.TrimSpace(line.Text))] {
			lost++
		}
	}
	gained := 0
	for line := range f.AddedLines() {
		if line.Number > at && line.Number <= at+omissionReach && isCode(line) {
			gained++
		}
	}
	if gained >= lost {
		return 0
	}
	return lost
}
