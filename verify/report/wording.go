package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
)

// headline says what was judged.
func headline(r *verify.Report) string {
	base := cmp.Or(r.BaseRef, "the old version")
	if r.Base != "" {
		base = strings.TrimSpace(fmt.Sprintf("%s (%.10s)", r.BaseRef, r.Base))
	}
	if r.Empty && len(r.Findings) > 0 {
		return "no file differs from " + base
	}
	if r.Empty {
		return "nothing to check: no file differs from " + base
	}
	files := "files"
	if r.Files == 1 {
		files = "file"
	}
	line := fmt.Sprintf("%d %s changed since %s", r.Files, files, base)
	if r.Head != "" && !r.Uncommitted {
		line += fmt.Sprintf(", head %.10s", r.Head)
	}
	if r.Tree != "" {
		line += fmt.Sprintf(", tree %.10s", r.Tree)
	}
	if r.Omitted > 0 {
		line += fmt.Sprintf("; %d findings past the first %d of their kind are left out", r.Omitted, verify.MaxFindings)
	}
	return line
}

func place(f verify.Finding) string {
	if f.Line == 0 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}

func describe(f verify.Finding) string {
	message := cmp.Or(f.Message, string(f.Kind), "no details")
	if f.Waived != "" {
		return message + " (waived: " + f.Waived + ")"
	}
	return message
}

// clip keeps at most width characters of text, and marks a cut.
func clip(text string, width int) string {
	if short := fmt.Sprintf("%.*s", width, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// A fact is one line of what the runs showed.
type fact struct{ name, value string }

func facts(e verify.Evidence) []fact {
	v := e.Verification
	var about []string
	if v.Profile != "" {
		about = append(about, "profile "+v.Profile)
	}
	if v.Proposed {
		about = append(about, "proposed, since no contract gives one")
	}
	if v.Sandbox == "none" {
		about = append(about, "run with NO sandbox")
	} else if v.Sandbox != "" {
		about = append(about, v.Sandbox+" sandbox")
	}
	list := []fact{{"verification", withDetail(string(v.Status), strings.Join(about, "; "))}}
	if v.Selection != nil {
		list = append(list, fact{"selection", v.Selection.String()})
	}
	for _, command := range v.Commands {
		if command.Status == verify.Skipped {
			list = append(list, fact{"skipped", command.Command})
		}
	}
	list = append(list, commandFacts(v)...)
	if r := e.Regression; r != nil {
		detail := r.Reason
		if len(r.Tests) > 0 {
			detail += ": " + strings.Join(r.Tests[:min(len(r.Tests), 3)], ", ")
		}
		if len(r.Tests) > 3 {
			detail += fmt.Sprintf(" and %d more", len(r.Tests)-3)
		}
		list = append(list, fact{"revert check", withDetail(string(r.Status), detail)})
		list = append(list, doubtFacts(r)...)
	}
	if m := e.Mutation; m != nil {
		counts := fmt.Sprintf("%d killed, %d survived, %d untried", m.Killed, m.Survived, m.Untried)
		if m.Invalid+m.TimedOut > 0 {
			counts += fmt.Sprintf(", %d did not build, %d timed out", m.Invalid, m.TimedOut)
		}
		if m.Unreached > 0 {
			counts += fmt.Sprintf(", %d on lines that no test runs", m.Unreached)
		}
		list = append(list, fact{"mutants", withDetail(counts, m.Reason)})
	}
	if len(v.Artifacts) > 0 {
		list = append(list, fact{"artifacts", fmt.Sprintf("%d in %s", len(v.Artifacts), v.ArtifactDir)})
	}
	if len(v.Network.Reached) > 0 {
		list = append(list, fact{"reached", strings.Join(v.Network.Reached, ", ")})
	}
	return list
}

func withDetail(status, detail string) string {
	if detail == "" {
		return status
	}
	return status + " (" + detail + ")"
}

// quotedFailures gives the first failures that say what went wrong, other than known ones.
func quotedFailures(v *verify.Verification) (quoted []verify.Failure) {
	const most = 3
	for _, failure := range v.Failures {
		if failure.Message != "" && failure.Known == "" && len(quoted) < most {
			quoted = append(quoted, failure)
		}
	}
	return quoted
}

func failureTitle(failure verify.Failure) string {
	title := "FAIL " + failure.Test
	if failure.Path != "" {
		title += fmt.Sprintf(" (%s:%d)", failure.Path, failure.Line)
	}
	if failure.Excuse != "" {
		title += ", " + string(failure.Excuse)
	}
	return title
}
