package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/nomarmy/nomarmy/internal/text/markdown"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// open lists the findings that no waiver covers. A tool that has no notion of a waiver would raise the others.
func open(r *verify.Report) (findings []verify.Finding) {
	for _, f := range r.Findings {
		if f.Waived == "" {
			findings = append(findings, f)
		}
	}
	return findings
}

// newLine is where a tool that knows only the new version shows a finding: on an added line, if there is one near.
func newLine(f verify.Finding) int {
	if f.Anchor.Side == verify.NewSide {
		return f.Anchor.Line
	}
	return max(f.Line, 1)
}

// GitLab writes the findings as a Code Quality report, which a merge request shows beside its lines.
func GitLab(w io.Writer, r *verify.Report) error {
	type issue struct {
		Description string `json:"description"`
		Check       string `json:"check_name"`
		Fingerprint string `json:"fingerprint"`
		Severity    string `json:"severity"`
		Location    struct {
			Path  string `json:"path"`
			Lines struct {
				Begin int `json:"begin"`
			} `json:"lines"`
		} `json:"location"`
	}
	issues := []issue{}
	for _, f := range open(r) {
		i := issue{
			Description: strings.Join(strings.Fields(plain.Text(clip(describe(f), messageWidth))), " "), Check: string(f.Kind),
			Fingerprint: f.Fingerprint, Severity: [...]string{"info", "major", "critical", "blocker"}[f.Level],
		}
		i.Location.Path, i.Location.Lines.Begin = cmp.Or(f.Path, wholeChange), newLine(f)
		issues = append(issues, i)
	}
	return writeJSON(w, issues)
}

// RDJSON writes the findings for reviewdog, which posts them as comments on any forge.
func RDJSON(w io.Writer, r *verify.Report) error {
	type diagnostic struct {
		Message  string `json:"message"`
		Severity string `json:"severity"`
		Code     struct {
			Value string `json:"value"`
		} `json:"code"`
		Location struct {
			Path  string `json:"path"`
			Range struct {
				Start struct {
					Line int `json:"line"`
				} `json:"start"`
			} `json:"range"`
		} `json:"location"`
	}
	var result struct {
		Source struct {
			Name string `json:"name"`
		} `json:"source"`
		Diagnostics []diagnostic `json:"diagnostics"`
	}
	result.Source.Name, result.Diagnostics = "nomarmy", []diagnostic{}
	for _, f := range open(r) {
		d := diagnostic{Message: Comment(f), Severity: [...]string{"INFO", "WARNING", "ERROR", "ERROR"}[f.Level]}
		d.Code.Value, d.Location.Path, d.Location.Range.Start.Line = markdown.Text(string(f.Kind)), cmp.Or(f.Path, wholeChange), newLine(f)
		result.Diagnostics = append(result.Diagnostics, d)
	}
	return writeJSON(w, result)
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// end makes the case a failure, or else skipped.
func (c junitCase) end(fails bool, message, text string) junitCase {
	outcome := &junitOutcome{plain.Line(clip(message, messageWidth)), plain.Text(text)}
	c.Class, c.Name, c.File = plain.Line(c.Class), plain.Line(c.Name), plain.Line(c.File)
	if fails {
		c.Failure = outcome
	} else {
		c.Skipped = outcome
	}
	return c
}

// JUnit writes a test case for the verdict, one for each finding, and one for each test that failed.
// What is only info, or is a known failure, is skipped.
func JUnit(w io.Writer, r *verify.Report) error {
	cases := []junitCase{{Class: "nomarmy", Name: withDetail("verdict", tally(r.Evidence))}}
	if r.Verdict != verify.VerdictAccept {
		cases[0] = cases[0].end(true, string(r.Verdict), headline(r))
	}
	for _, f := range r.Findings {
		info, _ := f.Info()
		c := junitCase{Class: "nomarmy." + string(f.Kind), Name: strings.TrimSpace(place(f) + " " + f.Fingerprint), File: f.Path, Line: f.Line}
		cases = append(cases, c.end(f.Level > verify.Info, describe(f), strings.Join([]string{f.Excerpt, info.Why, info.Remedy}, "\n")))
	}
	if r.Verification != nil {
		for _, f := range r.Verification.Failures {
			first, _, _ := strings.Cut(f.Message, "\n")
			cases = append(cases, junitCase{Class: "tests", Name: f.Test, File: f.Path, Line: f.Line}.end(f.Known == "", first, f.Message))
		}
	}
	suite := struct {
		XMLName  xml.Name    `xml:"testsuite"`
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Cases    []junitCase `xml:"testcase"`
	}{Name: "nomarmy", Tests: len(cases), Cases: cases}
	for _, c := range cases {
		if c.Failure != nil {
			suite.Failures++
		} else if c.Skipped != nil {
			suite.Skipped++
		}
	}
	data, err := xml.MarshalIndent(suite, "  ", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, data)
	}
	return err
}
