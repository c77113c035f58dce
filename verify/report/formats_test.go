package report_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/report"
)

const markup = `</code></pre><script>x()</script><img src=https://example.com/x>]]>`

// lostGuard reports a change that removes a guard from one function, and edits another that is proven.
func lostGuard(t *testing.T, name, token string) *verify.Report {
	t.Helper()
	filler := strings.Repeat("pass\n", 9)
	before := "def a(u):\n    check(u)\n    go()\n" + filler + "def b():\n    return 1\n"
	after := "def a(u):\n    go()\n" + filler + "def b():\n    return '" + token + markup + "'\n"
	change, err := verify.Compare(t.Context(), verify.FileSet{name: []byte(before)}, verify.FileSet{name: []byte(after), "calm.txt": []byte("1\n")})
	if err != nil {
		t.Fatal(err)
	}
	r := reportOf(verify.Finding{Kind: verify.KindRemovedCheck, Level: verify.Review, Path: name, Line: 2, OldLine: 2, Message: "lost"})
	r.Head, r.Links = strings.Repeat("c", 40), "https://forge.test/o/r/blob/{commit}/{path}#L{line}"
	r.Verification = &verify.Verification{Status: verify.Fail, Failures: []verify.Failure{{Test: markup, Message: markup}}}
	r.Regression = &verify.Regression{
		Parts: []verify.Part{{Path: name, Symbol: "b", Line: 12, EndLine: 13, Status: verify.PartProven, Tests: []string{"test_b"}}},
	}
	r.AddDiff(change)
	return r
}

func TestAFindingIsQuotedLinkedAndAnchored(t *testing.T) {
	r := lostGuard(t, "a (1).py", "")
	f := r.Findings[0]
	if f.Anchor != (verify.Anchor{Side: verify.OldSide, Line: 2}) || f.OldExcerpt != "    check(u)" || f.Excerpt != "    go()" || f.EndLine != 2 {
		t.Errorf("%+v", f)
	}
	for _, page := range []string{render(t, plainText, r), render(t, report.Markdown, r)} {
		for _, want := range []string{"-     check(u)", "/o/r/blob/" + r.Head + "/a%20%281%29.py#L2", `{fingerprint: "` + f.Fingerprint} {
			if !strings.Contains(page, want) {
				t.Errorf("no %q in:\n%s", want, page)
			}
		}
	}
}

func TestToolsGetValidDocuments(t *testing.T) {
	r := awkwardReport(markup + "\x00")
	var suites struct {
		Cases []struct {
			File    string    `xml:"file,attr"`
			Failure *struct{} `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(render(t, report.JUnit, r)), &suites); err != nil || len(suites.Cases) != 6 {
		t.Fatalf("%+v, %v", suites, err)
	}
	if bypass, waived := suites.Cases[3], suites.Cases[4]; !strings.HasPrefix(bypass.File, markup) || bypass.Failure == nil || waived.Failure != nil {
		t.Errorf("%+v", suites)
	}
	var quality []struct {
		Severity string
		Location struct{ Lines struct{ Begin int } }
	}
	if err := json.Unmarshal([]byte(render(t, report.GitLab, r)), &quality); err != nil ||
		fmt.Sprint(quality) != "[{blocker {{1}}} {critical {{1}}} {major {{6}}}]" {
		t.Errorf("%v, %v", quality, err)
	}
	var comments struct {
		Diagnostics []struct{ Message, Severity string }
	}
	if err := json.Unmarshal([]byte(render(t, report.RDJSON, r)), &comments); err != nil ||
		strings.Contains(comments.Diagnostics[0].Message, "<script>") {
		t.Errorf("%v, %v", comments, err)
	}
}

// inBrowser returns the document that Chromium makes of a page.
func inBrowser(t *testing.T, page string) string {
	t.Helper()
	enginetest.NeedProgram(t, "chromium")
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking " +
		"--disable-component-update --dump-dom")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	document, err := exec.CommandContext(t.Context(), "chromium", append(flags, "--user-data-dir="+t.TempDir(), "file://"+file)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(document)
}

func TestThePageLeadsWithWhatToReadAndHoldsOnlyText(t *testing.T) {
	token := repotest.Token()
	r := lostGuard(t, "<b>x.py", token+" ")
	for i := range 5000 {
		r.Changes = append(r.Changes, verify.ChangedFile{Path: fmt.Sprint(i), Added: 1, Diff: []verify.DiffLine{{New: 1, Text: "x"}}})
	}
	page := render(t, report.HTML, r)
	order := regexp.MustCompile(`(?s)<h1>review.*To read.*- +check\(u\).*Before, line 2.*Now, ` +
		`line 2.*class="part proven">.*by test_b.*calm.txt.*Failures`)
	if !order.MatchString(page) || strings.Contains(page, token[4:16]) {
		t.Fatalf("%.20000s", page)
	}
	document := inBrowser(t, page)
	if regexp.MustCompile(`<script|<img|<b>x`).MatchString(document) || strings.Count(document, `<details class="file"`) != 5002 {
		t.Errorf("%.20000s", document)
	}
}
