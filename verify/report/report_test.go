package report_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/report"
)

const awkward = "::error::a, 100% `b` [c](https://example.com) <img src=x> @team {0} ##[error]d\n::stop-commands::e\n## f | \x1b[2J"

func reportOf(findings ...verify.Finding) *verify.Report {
	r := &verify.Report{Base: strings.Repeat("a", 40), BaseRef: "main", Tree: strings.Repeat("b", 40), Files: 1}
	r.Add(&config.Contract{Waivers: []config.Waiver{{Kind: "stray-file", Reason: "kept"}}}, findings...)
	return r
}

// awkwardReport has such text wherever a change can put it.
func awkwardReport(text string) *verify.Report {
	r := reportOf(
		verify.Finding{
			Kind: verify.KindBypass, Level: verify.Review, Path: text, Line: 6, Message: text, OldLine: 2, Excerpt: text, OldExcerpt: "```\n" + text,
		},
		verify.Finding{Kind: verify.KindVerificationFailed, Level: verify.Blocked, Message: text},
		verify.Finding{Kind: verify.KindStrayFile, Level: verify.Review, Path: "a.bak"},
		verify.Finding{Kind: "house-rule", Level: verify.Human, Path: "c:/é #1.txt", Message: "no"},
	)
	r.Verification = &verify.Verification{
		Status: verify.Fail, Profile: "quick", Sandbox: "none", Notes: []string{text}, Artifacts: []string{}, Network: verify.Network{Reached: []string{}},
		Commands: []verify.CommandResult{{Command: text, Status: verify.Fail, ExitCode: 1, Output: "```\n" + text}},
	}
	r.Verification.Failures = []verify.Failure{{Test: text, Path: text, Line: 1}}
	r.Changes = []verify.ChangedFile{{Path: text, Status: verify.Added, Role: verify.Production, Added: 1}}
	r.Regression = &verify.Regression{Status: verify.ProofNotRun, Reason: text, Tests: []string{text}}
	r.Mutation = &verify.Mutation{Killed: 1}
	return r
}

func hugeReport() *verify.Report {
	r := reportOf()
	kinds := verify.Kinds()
	for i := range 6000 {
		r.Findings = append(r.Findings, verify.Finding{
			Kind: kinds[i%len(kinds)].Kind, Level: verify.Review, Path: fmt.Sprint(i), Message: strings.Repeat("é*", max(1, 2000-10*i)),
		})
	}
	return r
}

func render(t *testing.T, write func(io.Writer, *verify.Report) error, r *verify.Report) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func plainText(w io.Writer, r *verify.Report) error { return report.Text(w, r, report.TextOptions{}) }

func FuzzNoFormatSpeaksToARunner(f *testing.F) {
	for _, seed := range []string{awkward, "\u00a0:::::x", "###[[", "##vso[task.complete]", "\xff\r::x::"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := awkwardReport(text)
		for _, write := range []func(io.Writer, *verify.Report) error{
			plainText, report.Markdown, report.SARIF, report.JSON, report.GitLab, report.RDJSON, report.JUnit,
		} {
			for line := range strings.Lines(render(t, write, r)) {
				command := strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") || strings.Contains(line, "##vso[")
				if command || strings.ContainsAny(line, "\x1b\r") {
					t.Errorf("a runner or a terminal would obey %q", line)
				}
			}
		}
	})
}

func TestJSONKeepsEveryValue(t *testing.T) {
	var back verify.Report
	r := awkwardReport(awkward)
	if err := json.Unmarshal([]byte(render(t, report.JSON, r)), &back); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(r, &back); diff != "" {
		t.Error(diff)
	}
}

func TestMarkdownKeepsTheChangeAsText(t *testing.T) {
	page := render(t, report.Markdown, awkwardReport(awkward))
	if !strings.HasPrefix(page, "## nomArmy: blocked\n") || !strings.Contains(page, "NO sandbox") {
		t.Errorf("the verdict or the warning is missing:\n%s", page)
	}
	prose, fence := "", ""
	for line := range strings.Lines(page) {
		switch bare := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(bare, "```"):
			fence = strings.TrimSuffix(bare, "diff")
		case fence != "" && strings.HasPrefix(bare, fence):
			fence = ""
		case fence == "":
			prose += line
		}
	}
	if fence != "" || strings.Contains(prose, "\n## f") {
		t.Errorf("a test's output left its block:\n%s", page)
	}
	for _, want := range []string{"\\<img src=x\\> `@team`", "`[c](https://example.com)`", "- ``::error::a, 100% `b` [c]"} {
		if !strings.Contains(prose, want) {
			t.Errorf("no %q in:\n%s", want, prose)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	if page := render(t, report.Markdown, hugeReport()); len(page) > 60_000 || !strings.Contains(page, "left out") {
		t.Errorf("%d bytes, ending in %q", len(page), page[len(page)-80:])
	}
}

func TestAnnotations(t *testing.T) {
	r := reportOf(verify.Finding{Kind: "rule", Level: verify.Review, Path: "a,b::c%.go", Line: 6, Message: "50%0A\n::error::x"})
	want := "::warning title=nomArmy rule (review),file=a%2Cb%3A%3Ac%25.go,line=6::50%250A%0A::error::x\n"
	if diff := cmp.Diff(want, render(t, report.Annotations, r)); diff != "" {
		t.Error(diff)
	}
	if n := strings.Count(render(t, report.Annotations, hugeReport()), "\n"); n != 10 {
		t.Errorf("%d warnings, and GitHub shows 10", n)
	}
}

func ExampleMarkdown() {
	r := &verify.Report{Base: "3f1c9a7be2", BaseRef: "main", Tree: "d04c55e1a9", Files: 1}
	r.Add(&config.Contract{}, verify.Finding{
		Kind: verify.KindTestSkipped, Level: verify.Review, Path: "cart_test.go", Line: 12, Message: "TestTotal is skipped",
	})
	if err := report.Markdown(os.Stdout, r); err != nil {
		fmt.Println(err)
	}
	// Output:
	// ## nomArmy: review
	//
	// 1 file changed since main (3f1c9a7be2), tree d04c55e1a9
	//
	// ### review: `test-skipped`
	//
	// - `cart_test.go:12`: TestTotal is skipped
	//
	//   Waiver: `- {fingerprint: "eea8cbb1815e1ff4", reason: why this is fine}`
	//
	// A test that does not run cannot fail. Let it run, and mend the code that it fails on.
}
