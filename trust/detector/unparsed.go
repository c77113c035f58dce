package detector

import (
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
)

// commentMarks begin a comment in some language that is not parsed.
const commentMarks = "// /* * # -- % ;"

// unparsedRemovals reports source in a language without a grammar, where the change takes out more of a sure word of access than it puts in.
func unparsedRemovals(change *verify.Change) (findings []verify.Finding) {
	isUnparsed := func(v *verify.Version) bool { return v != nil && v.Language() == "" && project.IsCode(v.Path) }
	for _, f := range change.Files {
		if f.Role != verify.Production || !isUnparsed(f.Old) || f.New == nil || project.IsVendored(f.Path) || project.IsGenerated(f.Path) {
			continue
		}
		surplus := map[string]int{}
		for _, use := range accessNames(string(f.New.Text), f.Adds) {
			surplus[use.name]++
		}
		for _, use := range accessNames(string(f.Old.Text), f.Removes) {
			surplus[use.name]--
			if surplus[use.name] < 0 {
				findings = append(findings, verify.Finding{
					Kind: verify.KindUnchecked, Level: verify.Review, Path: f.Path, Line: max(1, f.NewLine(use.line)), OldLine: use.line,
					Message:  fmt.Sprintf("a removed line names `%s`, and may have checked access: this language is not parsed", use.name),
					Identity: "access " + use.name,
				})
				break
			}
		}
	}
	return findings
}

type nameUse struct {
	name string
	line int
}

// accessNames lists the names with a sure word of access on the changed lines, outside comments.
func accessNames(text string, changed func(first, last int) bool) (uses []nameUse) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !changed(number, number) || isCommentLine(line) {
			continue
		}
		for name := range strings.FieldsFuncSeq(line, func(r rune) bool { return r > 'z' || !naming.InWord(byte(r)) }) {
			if c := classify(naming.Words(name)); len(name) <= maxQuotedRunes && (c.has(certainWord) || c.has(enforcing) && c.has(likelyWord)) {
				uses = append(uses, nameUse{name, number})
			}
		}
	}
	return uses
}

func isCommentLine(line string) bool {
	line = strings.TrimSpace(line)
	for mark := range strings.FieldsSeq(commentMarks) {
		if strings.HasPrefix(line, mark) {
			return true
		}
	}
	return false
}
