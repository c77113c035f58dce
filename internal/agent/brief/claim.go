package brief

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// ParseClaim reads the last report in a worker's words, through Markdown's decoration.
func ParseClaim(text string) job.Claim {
	var claim job.Claim
	for key, value := range labelled(text) {
		switch key {
		case "STATUS":
			claim = job.Claim{Status: choice(value, job.ClaimDone, job.ClaimPartial, job.ClaimBlocked)}
		case "TESTS":
			claim.Tests = choice(value, verify.Pass, verify.Fail, verify.NotRun)
		case "NOT_DONE":
			if claim.NotDone = value; choice(value, "none", "nothing", "n/a", "-") != "" && len(strings.Fields(value)) == 1 {
				claim.NotDone = ""
			}
		case "NOTE":
			claim.Note = value
		}
	}
	// A test runner's "Tests: 3 passed" is no report.
	if claim.Status == "" {
		return job.Claim{}
	}
	return claim
}

const decoration = " \t\r\n*`_"

// labelled yields the lines of the form KEY: value.
func labelled(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(text) {
			key, value, ok := strings.Cut(line, ":")
			key = strings.ToUpper(strings.TrimRight(strings.TrimLeft(key, decoration+"->#.0123456789"), decoration))
			if ok && !yield(strings.ReplaceAll(key, " ", "_"), strings.Trim(value, " \t\r\n*")) {
				return
			}
		}
	}
}

// choice returns the option that value starts with. The brief's own list of options is none.
func choice[T ~string](value string, options ...T) T {
	value = strings.ToLower(strings.Trim(value, decoration))
	value = strings.NewReplacer("not run", "not_run", "passed", "pass", "failed", "fail").Replace(value)
	i := slices.IndexFunc(options, func(option T) bool {
		rest, ok := strings.CutPrefix(value, string(option))
		return ok && strings.IndexFunc(rest, unicode.IsLetter) != 0 && !strings.HasPrefix(strings.TrimSpace(rest), "|")
	})
	if i < 0 {
		return ""
	}
	return options[i]
}

// JudgeClaim returns the findings for a claim about a change. No claim lowers a verdict.
func JudgeClaim(c job.Claim, report *verify.Report) []verify.Finding {
	findings := Unfinished(c)
	contradict := func(level verify.Level, message string) {
		findings = append(findings, verify.Finding{Kind: verify.KindClaimContradicted, Level: level, Message: message})
	}
	switch v := report.Verification; {
	case v == nil:
	case c.Tests == verify.Pass && v.Status == verify.Fail:
		contradict(verify.Review, "the worker says that the tests pass, and the profile failed")
	case c.Tests == verify.Fail && v.Status == verify.Pass:
		contradict(verify.Review, "the worker says that tests fail, and the profile passed, so it may not run those tests")
	}
	if c.Status == job.ClaimDone && report.Empty {
		contradict(verify.Review, "the worker says that the task is done, and it changed nothing")
	}
	return findings
}

// Unfinished returns a finding if the worker itself says that it did not finish.
func Unfinished(c job.Claim) []verify.Finding {
	if c.Status != job.ClaimPartial && c.Status != job.ClaimBlocked {
		return nil
	}
	message := "the worker reports its status as " + string(c.Status)
	if c.NotDone != "" {
		message += "; not done: " + c.NotDone
	}
	return []verify.Finding{{Kind: verify.KindWorkerFailed, Level: verify.Review, Message: message}}
}

// ParseSubtasks reads the answer to a brief of the mode decompose.
func ParseSubtasks(text string) []job.Subtask {
	var parts []job.Subtask
	for key, value := range labelled(text) {
		switch last := len(parts) - 1; {
		case value == "":
		case strings.TrimRight(key, "_0123456789") == "SUBTASK":
			parts = append(parts, job.Subtask{Task: value})
		case last >= 0 && key == "ACCEPTANCE":
			parts[last].Acceptance = append(parts[last].Acceptance, value)
		case last >= 0 && key == "FILES":
			for file := range strings.SplitSeq(value, ",") {
				if file = strings.Trim(file, " \t`"); file != "" {
					parts[last].Files = append(parts[last].Files, file)
				}
			}
		}
	}
	return parts
}
