package brief_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/internal/agent/brief"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

func TestParseClaim(t *testing.T) {
	for text, want := range map[string]job.Claim{
		"STATUS: done\r\nTESTS: pass\r\nNOT_DONE: None.\r\nNOTE: a: b":         {Status: job.ClaimDone, Tests: verify.Pass, Note: "a: b"},
		"- **Status:** Partial\n- **Tests**: `not_run`\nNot done: none of UI":  {Status: job.ClaimPartial, Tests: verify.NotRun, NotDone: "none of UI"},
		"STATUS: done\nTESTS: pass\nOn second thought\nSTATUS: blocked (keys)": {Status: job.ClaimBlocked},
		"Tests: failed, 3 total":                                    {},
		brief.Brief{Mode: job.ModeImplement, Task: "Echo"}.String(): {},
	} {
		if got := brief.ParseClaim(text); got != want {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func TestAClaimIsHeldAgainstTheEvidence(t *testing.T) {
	report := &verify.Report{Empty: true, Evidence: verify.Evidence{Verification: &verify.Verification{Status: verify.Pass}}}
	for claim, want := range map[job.Claim]verify.Kind{
		{Status: job.ClaimDone}:    verify.KindClaimContradicted,
		{Tests: verify.Fail}:       verify.KindClaimContradicted,
		{Status: job.ClaimPartial}: verify.KindWorkerFailed,
	} {
		if got := brief.JudgeClaim(claim, report); len(got) != 1 || got[0].Kind != want {
			t.Errorf("%+v gave %+v", claim, got)
		}
	}
}

var base = fstest.MapFS{"a.go": {Data: []byte("1\n2\n3")}, "app/[id]/my page.tsx": {Data: []byte("1\n")}}

func TestCitations(t *testing.T) {
	const answer = "[a.go:2-3] [./a.go:2-3] [app/[id]/my page.tsx:1] [/workspace/a.go:L1-L2] " +
		"items[i:2] at [12:30] [a.go:3-4] [a.go:2-1] [../a.go:1-1] [app:1-2]"
	var got string
	for _, c := range brief.Citations(answer, base) {
		got += fmt.Sprintf("%s %d %t, ", c.Path, c.Start, c.Fault == "")
	}
	if got != "a.go 2 true, app/[id]/my page.tsx 1 true, a.go 1 true, a.go 3 false, a.go 2 false, ../a.go 1 false, app 1 false, " {
		t.Error(got)
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add("SUBTASK: x [a.go:1-2]\nFILES: a, b\nSTATUS: done")
	f.Fuzz(func(t *testing.T, answer string) {
		brief.ParseClaim(answer)
		brief.ParseSubtasks(answer)
		for _, c := range brief.Citations(answer, base) {
			if c.Fault == "" && brief.Quote(c, base) == "" {
				t.Errorf("%+v holds, and has no text", c)
			}
		}
	})
}
