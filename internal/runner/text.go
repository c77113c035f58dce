package runner

import (
	"slices"
	"strconv"
	"strings"
)

// count returns the number before word in a summary such as "3 passed, 1 failed".
func count(summary, word string) int {
	fields := strings.Fields(summary)
	for i := 1; i < len(fields); i++ {
		if strings.TrimRight(fields[i], ",;.") == word {
			return number(fields[i-1])
		}
	}
	return 0
}

func number(digits string) int {
	n, _ := strconv.ParseUint(digits, 10, 31)
	return int(n)
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func contains(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// following returns the few lines after line i, up to the first for which stop holds.
func following(lines []string, i int, stop func(string) bool) []string {
	rest := lines[i+1 : min(len(lines), i+400)]
	if end := slices.IndexFunc(rest, stop); end >= 0 {
		return rest[:end]
	}
	return rest
}

func firstText(lines []string) string {
	for _, line := range lines {
		if text := strings.TrimSpace(line); text != "" {
			return text
		}
	}
	return ""
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

var (
	assertionStart = pattern(`^([\w.\\]*(Assert\w*|ComparisonFailure|MultipleFailuresError|ExpectationFailed\w*|ExpectationNotMet\w*)\b|` +
		`assert\b|Failed: |(Error: )?(expect(\(|\.| )|[Ee]xpected\b|Snapshot\b|promise resolved))`)
	timeoutText = pattern(`(?i)^[\w.]*:? ?["']?(test |hook )?(timed out|timeout (of|>|\()|exceeded timeout)|` +
		`^[\w.]*Timeout\w*(Error|Exception|Expired)`)
)

// failure tells from the first line of an error how a test failed.
func failure(message string) Status {
	switch {
	case timeoutText().MatchString(message):
		return Stalled
	case assertionStart().MatchString(message) && !wrappedLookup().MatchString(message):
		return Asserted
	}
	return Crashed
}

// An assertion about what is thrown also fails when the function is not there.
var wrappedLookup = pattern(`is not a function|is not defined|is not a constructor`)
