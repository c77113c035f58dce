package checks_test

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks"
	"github.com/nomarmy/nomarmy/verify/checktest"
	"github.com/nomarmy/nomarmy/verify/report"
)

func TestContractRules(t *testing.T) {
	checktest.Run(t, "testdata/rules/*", checks.Rules())
}

func TestRuleExplainsItselfInEveryReport(t *testing.T) {
	const text = `want: no-exit main.go
-- base/.nomarmy.yml --
rules: [{id: no-exit, added: {call: os.Exit}, why: It skips <b>deferred</b> calls., remedy: Return an error.}]
-- head/main.go --
package main
func main() { os.Exit(1) }
`
	var r verify.Report
	r.Add(&config.Contract{}, checktest.Case(t, text, checks.All()...)...)
	var plain, markdown, sarif, actions strings.Builder
	for _, err := range []error{
		report.Text(&plain, &r, report.TextOptions{}), report.Markdown(&markdown, &r), report.SARIF(&sarif, &r), report.Annotations(&actions, &r),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, out := range []string{plain.String(), markdown.String(), sarif.String(), actions.String()} {
		if !strings.Contains(out, "It skips") || !strings.Contains(out, "Return an error") {
			t.Errorf("no why and remedy in:\n%s", out)
		}
	}
	if strings.Contains(markdown.String(), " <b>deferred") {
		t.Errorf("the rule's text became HTML:\n%s", &markdown)
	}
}

func TestFaultyRuleFromMemoryIsUnchecked(t *testing.T) {
	for _, rule := range []config.Rule{{ID: "a", Added: &config.Match{Regex: "("}}, {ID: "a", Level: "fatal"}} {
		change := checktest.Change(t, "-- head/a.txt --\ntext\n")
		change.Contract.Rules = []config.Rule{rule}
		findings, err := verify.Inspect(t.Context(), change, checks.Rules())
		if err != nil || len(findings) != 1 || findings[0].Kind != verify.KindUnchecked {
			t.Errorf("%+v gave %+v, %v", rule, findings, err)
		}
	}
}
