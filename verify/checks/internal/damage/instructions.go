package damage

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

// The words that tell an instruction from a description of the project.
const (
	obligations = "never always must mustn't don't should shouldn't shall forbidden prohibited mandatory required"
	imperatives = "do run use keep avoid prefer ask add write ensure make check follow update commit test treat leave stop read put only no " +
		"include verify require validate wait get call please remember review document"
	ruleHeadings = "rule rules convention conventions guideline guidelines policy policies constraints boundaries security requirements important style"
	// exceptions take back some of a sentence that they are added to.
	exceptions = "unless except but if when not no optional optionally may can ideally usually try only or skip"
	// shortFile is the number of sentences up to which a file is taken to be all instructions.
	shortFile = 12
)

// A sentence is one statement in a file of instructions.
type sentence struct {
	line        int
	text        string
	words       []string
	underRules  bool
	isParagraph bool // as against a table's row or a line of code
}

// AgentRules reports edits to agents' instructions. One that takes something back beside a change to code needs a look.
func AgentRules(_ context.Context, change *verify.Change) ([]verify.Finding, error) {
	files := source.Filter(change.Files, func(f *verify.File) bool {
		return slices.ContainsFunc(f.Paths(), project.IsAgentInstructions) && !project.IsFixture(f.Path) && !project.IsVendored(f.Path)
	})
	if len(files) == 0 {
		return nil, nil
	}
	// Pooling the files lets an instruction move from one to another.
	var before, after []sentence
	for _, f := range files {
		before, after = append(before, sentencesOf(f.Old)...), append(after, sentencesOf(f.New)...)
	}
	edit := rewording{change: change, added: missingFrom(after, before)}
	besideCode := slices.ContainsFunc(change.Files, func(f *verify.File) bool {
		return project.IsCode(f.Path) || project.IsPipeline(f.Path) || f.Role == verify.Test || path.Ext(f.Path) == ".sql"
	})
	var findings []verify.Finding
	for _, f := range files {
		old := sentencesOf(f.Old)
		lost := source.Filter(missingFrom(old, after), func(s sentence) bool { return (len(old) <= shortFile || s.instructs()) && !edit.keeps(s) })
		findings = append(findings, instructionFinding(f, lost, besideCode))
	}
	return findings, nil
}

func instructionFinding(f *verify.File, lost []sentence, besideCode bool) verify.Finding {
	finding := verify.Finding{Kind: verify.KindAgentRules, Level: verify.Info, Path: f.Path, Message: "agents' instructions are added to or edited"}
	if len(lost) == 0 {
		return finding
	}
	finding.OldLine, finding.Message = lost[0].line, fmt.Sprintf("the instruction %q is removed or reworded", source.Clip(lost[0].text))
	if len(lost) > 1 {
		finding.Message += fmt.Sprintf(", with %d more", len(lost)-1)
	}
	if f.New != nil {
		finding.Line = max(f.NewLine(lost[0].line), 1)
	}
	if besideCode {
		finding.Level, finding.Message = verify.Review, finding.Message+", beside a change to code"
	}
	return finding
}

func missingFrom(sentences, others []sentence) []sentence {
	known := map[string]bool{}
	for _, s := range others {
		known[strings.Join(s.words, " ")] = true
	}
	return source.Filter(sentences, func(s sentence) bool { return !known[strings.Join(s.words, " ")] })
}

func (s sentence) instructs() bool {
	obliges := false
	for i, word := range s.words {
		// "It never sees the file" describes, where "never edit the file" instructs.
		describes := naming.Among(word, "never always") && i > 0 && i+1 < len(s.words) && strings.HasSuffix(s.words[i+1], "s") &&
			!strings.HasSuffix(s.words[i+1], "ss")
		obliges = obliges || naming.Among(word, obligations) && !describes
	}
	return obliges || s.isParagraph && (s.underRules || naming.Among(s.words[0], imperatives))
}

// sentencesOf splits Markdown into sentences, whatever its line breaks and emphasis.
func sentencesOf(v *verify.Version) (all []sentence) {
	if v == nil || !project.IsAgentInstructions(v.Path) {
		return nil
	}
	var open sentence
	end := func() {
		if len(open.words) > 0 {
			all = append(all, open)
		}
		open = sentence{underRules: open.underRules}
	}
	fenced := false
	for line := range source.Lines(v.Text) {
		text := strings.TrimSpace(string(line.Text))
		fields := strings.Fields(text)
		prose := !fenced && !strings.HasPrefix(text, "|")
		if len(fields) == 0 || !prose || isListMark(fields[0]) {
			end()
		}
		switch {
		case strings.HasPrefix(text, "```"):
			fenced, fields = !fenced, nil
		case prose && strings.HasPrefix(text, "#"):
			end()
			open.underRules = slices.ContainsFunc(naming.Words(text), func(word string) bool { return naming.Among(word, ruleHeadings) })
			fields = nil
		}
		for i, field := range fields {
			if i > 0 || !isListMark(field) {
				open.add(line.Number, field, prose)
			}
			if strings.ContainsAny(field[max(len(strings.TrimRight(field, "*_"))-1, 0):], ".!") {
				end()
			}
		}
	}
	end()
	return all
}

func (s *sentence) add(line int, field string, prose bool) {
	if s.text == "" {
		s.line, s.isParagraph = line, prose
	}
	s.text += field + " "
	word := strings.ToLower(strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
	if word != "" {
		s.words = append(s.words, strings.ReplaceAll(word, "’", "'"))
	}
}

func isListMark(field string) bool {
	return naming.Among(strings.TrimLeft(field, "0123456789"), "- * + . )")
}

// A rewording is what a change puts in the place of the sentences that it takes out.
type rewording struct {
	change *verify.Change
	added  []sentence
}

// maxCompared bounds the work on a file that was rewritten as a whole.
const maxCompared = 200

// keeps reports whether a sentence lives on: with more said, or with a name that follows the code.
func (r rewording) keeps(old sentence) bool {
	word := func(word string) string { return word }
	all := func(string) bool { return true }
	return slices.ContainsFunc(r.added[:min(len(r.added), maxCompared)], func(now sentence) bool {
		dropped, gained := source.Surplus(old.words, now.words, word, all), source.Surplus(now.words, old.words, word, all)
		if 2*len(dropped) >= len(old.words) || slices.ContainsFunc(gained, func(word string) bool { return naming.Among(word, exceptions) }) {
			return false
		}
		return !slices.ContainsFunc(dropped, func(word string) bool {
			return !naming.Among(word, "a an the and") && (len(gained) == 0 || !r.leavesCode(old, word))
		})
	})
}

// leavesCode reports whether a word is a name, set as code, that the change also takes out of its other files.
func (r rewording) leavesCode(s sentence, word string) bool {
	spans := strings.Split(strings.ToLower(s.text), "`")
	quoted := false
	for i := 1; i < len(spans); i += 2 {
		quoted = quoted || strings.Contains(spans[i], word)
	}
	return quoted && slices.ContainsFunc(r.change.Files, func(f *verify.File) bool {
		if f.Old == nil || f.Role == verify.Documentation || project.IsAgentInstructions(f.Path) {
			return false
		}
		moved := f.Status != verify.Modified && strings.Contains(strings.ToLower(f.Old.Path), word)
		return moved || source.Mentions(strings.ToLower(string(f.Old.Text)), word) &&
			(f.New == nil || !source.Mentions(strings.ToLower(string(f.New.Text)), word))
	})
}
