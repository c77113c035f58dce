package brief

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// A path may hold brackets in pairs, as app/[id]/page.tsx does.
var citationPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[((?:[^\[\]\n:]|\[\[?[^\[\]\n:]*\]\]?)+):L?(\d{1,9})(?:\s?[-–]\s?L?(\d{1,9}))?\]`)
})

const maxCitations = 1000

// Citations looks up each [path:start-end] of an answer in the base.
func Citations(answer string, base fs.FS) []job.Citation {
	var citations []job.Citation
	seen, lengths := map[job.Citation]bool{}, map[string]int{}
	for _, at := range citationPattern().FindAllStringSubmatchIndex(answer, -1) {
		group := func(n int) string { return answer[max(at[2*n], 0):max(at[2*n+1], 0)] }
		c := job.Citation{Path: path.Clean(strings.TrimPrefix(strings.Trim(group(1), " `"), sandbox.WorkDir+"/"))}
		c.Start, _ = strconv.Atoi(group(2)) // the pattern admits only digits
		c.End, _ = strconv.Atoi(cmp.Or(group(3), group(2)))
		if seen[c] || len(citations) > maxCitations {
			continue
		}
		if _, known := lengths[c.Path]; !known {
			lengths[c.Path] = countLines(base, c.Path)
		}
		length := lengths[c.Path]
		// Quoted code, such as items[i:2], and a time of day cite nothing.
		if length < 0 && group(3) == "" && !strings.ContainsAny(c.Path, "./") {
			continue
		}
		switch seen[c] = true; {
		case length < 0:
			c.Fault = "the base has no such file"
		case c.Start < 1 || c.End < c.Start:
			c.Fault = "that is no range of lines"
		case c.End > length:
			c.Fault = fmt.Sprintf("the file ends at line %d", length)
		}
		c.Claim = around(answer, at[0], at[1])
		citations = append(citations, c)
	}
	return citations
}

// around returns the line that holds a citation, with the one before it if it says nothing else.
func around(answer string, start, end int) string {
	const reach = 400
	before, after := answer[max(0, start-reach):start], answer[end:min(len(answer), end+reach)]
	after, _, _ = strings.Cut(after, "\n")
	from := strings.LastIndexByte(before, '\n') + 1
	if !strings.ContainsFunc(before[from:]+after, unicode.IsLetter) {
		from = strings.LastIndexByte(strings.TrimSpace(before[:from]), '\n') + 1
	}
	return strings.ToValidUTF8(strings.TrimSpace(before[from:]+answer[start:end]+after), "")
}

// Quote returns the cited lines.
func Quote(c job.Citation, base fs.FS) string {
	data, _ := fs.ReadFile(base, c.Path) // a citation with a fault has none
	var text strings.Builder
	number := 0
	for line := range bytes.Lines(data) {
		if number++; number >= c.Start && number <= c.End {
			text.Write(line)
		}
	}
	return text.String()
}

func countLines(base fs.FS, file string) int {
	data, err := fs.ReadFile(base, file)
	if err != nil {
		return -1
	}
	lines := 0
	for range bytes.Lines(data) {
		lines++
	}
	return lines
}

// JudgeCitations returns a finding for each false citation, or for having none.
func JudgeCitations(citations []job.Citation) []verify.Finding {
	if len(citations) == 0 {
		return []verify.Finding{{Kind: verify.KindUnchecked, Level: verify.Review, Message: "the answer cites no lines, so nothing in it could be checked"}}
	}
	var findings []verify.Finding
	if len(citations) > maxCitations {
		message := fmt.Sprintf("the answer has more than %d citations, and the rest were not looked up", maxCitations)
		findings = append(findings, verify.Finding{Kind: verify.KindUnchecked, Level: verify.Review, Message: message})
	}
	for _, c := range citations {
		if c.Fault != "" {
			findings = append(findings, verify.Finding{
				Kind: verify.KindClaimContradicted, Level: verify.Review,
				Message: fmt.Sprintf("the answer cites %s:%d-%d, but %s", c.Path, c.Start, c.End, c.Fault),
			})
		}
	}
	return findings
}
