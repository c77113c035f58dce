package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/text/markdown"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// GitHub takes 65,535 bytes in a comment or a check run. The rest is left for the caller's own words.
const (
	markdownBytes   = 60_000
	markdownPerKind = 10
)

// Markdown writes the report for a pull request, with the verdict first. What
// comes from the change makes no markup, link or mention. It writes at most 60,000 bytes.
func Markdown(w io.Writer, r *verify.Report) error {
	head := fmt.Sprintf("## nomArmy: %s\n\n%s\n", r.Verdict.Level().Verdict(), inline(headline(r)))
	if r.Approved {
		head += "\nA person approved this tree.\n"
	}
	var sections []string
	if r.Verification != nil {
		sections = append(sections, markdownParts(r.Evidence), markdownFacts(r.Evidence))
	}
	for _, group := range groups(r.Findings) {
		sections = append(sections, markdownGroup(r, group))
	}
	if r.Verification != nil {
		sections = append(sections, markdownOutput(r.Verification)...)
	}
	sections = append(sections, markdownFiles(r))
	const cut = "\nMore is left out for lack of room. The JSON report has it all.\n"
	page := inertInLogs(head)
	for _, section := range sections {
		if section = inertInLogs(section); len(page)+len(section)+len(cut) > markdownBytes {
			page += cut
			break
		}
		page += section
	}
	_, err := io.WriteString(w, page)
	return err
}

func inline(text string) string { return markdown.Text(clip(text, messageWidth)) }

func markdownParts(e verify.Evidence) string {
	if tally(e) == "" {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\n**%s**\n", tally(e))
	parts, more := toRead(e)
	if len(parts) > 0 {
		out.WriteString("\n")
	}
	for _, p := range parts {
		fmt.Fprintf(&out, "- %s %s: %s\n", inline(string(p.Status)), markdown.Code(clip(partPlace(p), lineWidth)), inline(clip(p.Reason, lineWidth)))
	}
	if more > 0 {
		fmt.Fprintf(&out, "- and %d more\n", more)
	}
	return out.String()
}

func markdownFiles(r *verify.Report) string {
	const most = 50
	if len(r.Changes) == 0 {
		return ""
	}
	list := "\n<details><summary>Changed files</summary>\n\n"
	for _, file := range r.Changes[:min(len(r.Changes), most)] {
		list += fmt.Sprintf("- %s: %s, +%d −%d\n", markdown.Code(clip(file.Path, lineWidth)), inline(string(file.Status)), file.Added, file.Removed)
	}
	if r.Files > most {
		list += fmt.Sprintf("- and %d more\n", r.Files-most)
	}
	return list + "\n</details>\n"
}

func markdownFacts(e verify.Evidence) string {
	table := "\n| Evidence | Result |\n|---|---|\n"
	for _, fact := range facts(e) {
		table += fmt.Sprintf("| %s | %s |\n", fact.name, inline(fact.value))
	}
	return table
}

func markdownGroup(r *verify.Report, findings []verify.Finding) string {
	var out strings.Builder
	first := findings[0]
	fmt.Fprintf(&out, "\n### %s: %s\n\n", first.Level, markdown.Code(clip(string(first.Kind), lineWidth)))
	for _, f := range findings[:min(len(findings), markdownPerKind)] {
		where := markdown.Code(clip(place(f), lineWidth))
		if address := link(r, f); address != "" {
			where = "[" + where + "](" + address + ")"
		}
		if f.Path != "" {
			where += ": "
		}
		out.WriteString("- " + where + inline(describe(f)) + "\n")
		// Indented, the blocks stay inside the item.
		for line := range strings.Lines(markdownDetails(f)) {
			out.WriteString(strings.TrimRight("  "+line, " \n") + "\n")
		}
	}
	if more := len(findings) - markdownPerKind; more > 0 {
		fmt.Fprintf(&out, "- and %d more\n", more)
	}
	if info, ok := first.Info(); ok && first.Level > verify.Info {
		fmt.Fprintf(&out, "\n%s\n", inline(strings.TrimSpace(info.Why+" "+info.Remedy)))
	}
	return out.String()
}

// markdownDetails quotes a finding's code, and gives its waiver.
func markdownDetails(f verify.Finding) (details string) {
	if lines := quoted(f); len(lines) > 0 && f.Level > verify.Info {
		details = "\n" + strings.Replace(markdown.Block(strings.Join(lines, "\n")), "\n", "diff\n", 1)
	}
	if item := waiver(f); item != "" {
		details += "\nWaiver: " + markdown.Code(item) + "\n"
	}
	return details
}

// Comment writes one finding as Markdown, for a comment at its [verify.Finding.Anchor].
func Comment(f verify.Finding) string {
	comment := fmt.Sprintf("**%s** %s: %s\n", f.Level, markdown.Code(clip(string(f.Kind), lineWidth)), inline(describe(f)))
	if info, ok := f.Info(); ok && f.Level > verify.Info {
		comment += "\n" + inline(strings.TrimSpace(info.Why+" "+info.Remedy)) + "\n"
	}
	return inertInLogs(comment + markdownDetails(f))
}

func markdownOutput(v *verify.Verification) (sections []string) {
	failures := quotedFailures(v)
	for _, failure := range failures {
		sections = append(sections, "\n### "+markdown.Code(clip(failureTitle(failure), lineWidth))+"\n\n"+excerptBlock(failure.Message))
	}
	for _, command := range v.Commands {
		if command.Status == verify.Fail && command.Output != "" && len(failures) == 0 {
			sections = append(sections, "\n### Output of "+markdown.Code(clip(command.Command, lineWidth))+"\n\n"+excerptBlock(command.Output))
		}
	}
	for _, note := range v.Notes {
		first, rest, _ := strings.Cut(note, "\n")
		section := "\nNote: " + inline(first) + "\n"
		if rest != "" {
			section += "\n" + excerptBlock(rest)
		}
		sections = append(sections, section)
	}
	return sections
}

func excerptBlock(output string) string {
	lines := runner.Excerpt(plain.Lines(output), 2*outputLines)
	for i, line := range lines {
		lines[i] = clip(line, lineWidth)
	}
	return markdown.Block(strings.Join(lines, "\n"))
}
