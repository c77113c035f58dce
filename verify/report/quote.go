package report

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// quoted gives a finding's code as a diff shows it: what was lost, then what stands there now.
func quoted(f verify.Finding) (lines []string) {
	for _, line := range plain.Lines(f.OldExcerpt) {
		lines = append(lines, "- "+clip(line, lineWidth))
	}
	mark := "  "
	switch {
	case f.Side == verify.OldSide:
		mark = "- "
	case f.EndLine <= f.Line && f.Anchor == verify.Anchor{Side: verify.NewSide, Line: f.Line}: // A range may hold unchanged lines.
		mark = "+ "
	}
	for _, line := range plain.Lines(f.Excerpt) {
		lines = append(lines, mark+clip(line, lineWidth))
	}
	return lines
}

// waiver is the item to paste under waivers in the contract, or "" where none would hold.
func waiver(f verify.Finding) string {
	if !f.Waivable() {
		return ""
	}
	return fmt.Sprintf("- {fingerprint: %q, reason: why this is fine}", f.Fingerprint)
}

// link is the address of a finding's line at the forge, or "".
func link(r *verify.Report, f verify.Finding) string {
	commit := r.Head
	if f.Side == verify.OldSide {
		commit = r.Base
	}
	if !strings.HasPrefix(r.Links, "https://") || f.Side == "" {
		return ""
	}
	// Parentheses would end a link in Markdown.
	path := strings.NewReplacer("(", "%28", ")", "%29").Replace((&url.URL{Path: f.Path}).EscapedPath())
	return strings.NewReplacer("{commit}", commit, "{path}", path, "{line}", strconv.Itoa(max(f.Line, 1))).Replace(r.Links)
}
