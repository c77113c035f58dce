package runner

import (
	"slices"
	"strings"
)

// These bound [Test.Failure].
const (
	maxFailureLines = 12
	maxLineBytes    = 2000
)

var (
	frameLine = pattern(`^(at |❯ |File "|# \.?/|\.\.\. \d+ (more|lines)|[> ]*\d+ ?\||\| +\^|[\^~]+$|[-=⎯]{5}|Traceback \(|` +
		`note: run with|\S+\.\w+:\d+(:in .*)?$)`)
	causeLine = pattern(`^(Caused by: |\[cause\]: |---> )`)
)

// describe keeps the start of an error and its root cause, without the stack and the quoted source.
// A line is kept or dropped whole, since half a credential would escape masking.
func describe(lines []string) string {
	var kept []string
	var cause string
	for _, line := range lines {
		switch text := strings.TrimSpace(line); {
		case text == "" || len(text) > maxLineBytes || frameLine().MatchString(text):
		case causeLine().MatchString(text):
			cause = text
		case len(kept) < maxFailureLines && cause == "":
			kept = append(kept, text)
		}
	}
	return strings.TrimSpace(strings.Join(append(kept, cause), "\n"))
}

// Place returns the line that reported the failure, if the runner names one.
func (t Test) Place() (Site, bool) {
	if len(t.Sites) == 0 {
		return Site{}, false
	}
	return t.Sites[0], true
}

var incidental = pattern(`0x[0-9a-fA-F]+|@[0-9a-f]{6,}|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|/tmp/\S+|` +
	`(\.[a-z]{1,4}|localhost|127\.0\.0\.1):\d+(:\d+)?|(::1?\]?:|\.\d{1,3}:|\.\d{1,3}', |\bport[ =])[3-6]\d{4}\b|` +
	`\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?|\b\d+(\.\d+)? ?[nµm]s\b|\b\d+\.\d+s\b|goroutine \d+|' \(\d+\) panicked`)

// FailsLike reports whether two runs of a test failed with the same error. Addresses, times, ports,
// temporary paths and line numbers may differ. A failure with no text is like no other.
func (t Test) FailsLike(other Test) bool {
	plain := func(t Test) string { return incidental().ReplaceAllString(t.Failure, "_") }
	return t.Failed() && t.Status == other.Status && t.Failure != "" && plain(t) == plain(other)
}

// Judged returns how the test failed, given a line of source that reported it.
func (t Test) Judged(line SourceLine) Status { return t.Runner.runner().judge(t, line) }

var (
	// missingValue is the error of looking into nothing, or for what a value lacks.
	missingValue = pattern(`^[\w.]*(NullPointerException|NullReferenceException|KeyNotFoundException|KeyError|IndexError)|'NoneType' object|` +
		`^TypeError: Cannot read propert|undefined method \S+ for nil|(function \w+\(\)|property "\w+"|offset) on (value of type )?null|` +
		`^called .(Option|Result)::unwrap\(\). on an? .(None|Err). value`)
	// exactClaim gives the two sides of an assertion of equality.
	exactClaim = pattern(`(?:\b[aA]ssert[._]?(?:Are|strict|deep|deepStrict)?(?:[eE]quals?|eq!|Same|same)[( ](.+), (.+?)\)?|^assert (.+) == (.+?)|` +
		`\((.+)\)\.(?:toBe|toEqual|toStrictEqual|isEqualTo|to eq|to\.equal)\(?(.+?)\)?);?$`)
)

// judgeByLine takes an assertion in the code under test for a crash. A test's own claim of an exact value
// has failed where there is no value to compare.
func judgeByLine(t Test, line SourceLine) Status {
	switch {
	case t.Status == Asserted && !line.InTest:
		return Crashed
	case t.Status == Crashed && line.InTest && missingValue().MatchString(t.Failure) && claimsValue(line.claim()):
		return Asserted
	}
	return t.Status
}

// claim puts a statement that a formatter has wrapped back on one line.
func (l SourceLine) claim() string {
	if !strings.Contains(l.Statement, "\n") {
		return l.Text
	}
	return strings.NewReplacer("( ", "(", ", )", ")", " )", ")", " .", ".").Replace(strings.Join(strings.Fields(l.Statement), " "))
}

func claimsValue(line string) bool {
	m := exactClaim().FindStringSubmatch(line)
	if m == nil || contains(line, " or ", "||") {
		return false
	}
	sides := slices.DeleteFunc(m[1:], func(side string) bool { return side == "" })
	return strings.TrimRight(sides[0], ")") != strings.TrimRight(sides[1], ")")
}

var diagnostic = pattern(`([\w.-]+\.go):\d+:\d+: |([\w.-]+\.[cm]?tsx?)(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+`)

// Rejects reports whether output holds a compiler's error about the file of that name. A test may build a program itself.
func Rejects(output, name string) bool {
	found := diagnostic().FindAllStringSubmatch(colour().ReplaceAllString(output, ""), -1)
	return slices.ContainsFunc(found, func(m []string) bool { return slices.Contains(m[1:], name) })
}

var blamedLine = pattern(`([\w.-]+\.\w+)[:(]\[?(\d+)`)

// BlamedLines lists the lines of the file of that name to which a compiler's output points.
func BlamedLines(output, name string) (lines []int) {
	for _, m := range blamedLine().FindAllStringSubmatch(output, -1) {
		if m[1] == name {
			lines = append(lines, number(m[2]))
		}
	}
	return lines
}
