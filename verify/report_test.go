package verify_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checktest"
)

func TestLevelsOnlyRise(t *testing.T) {
	finding := rapid.Custom(func(t *rapid.T) verify.Finding {
		return verify.Finding{
			Kind:  rapid.SampledFrom(verify.Kinds()).Draw(t, "kind").Kind,
			Level: verify.Level(rapid.IntRange(0, 3).Draw(t, "level")),
			Path:  rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "path"),
		}
	})
	for seed := range 200 {
		var report verify.Report
		highest, count := verify.Info, 0
		for _, batch := range rapid.SliceOfN(rapid.SliceOf(finding), 1, 4).Example(seed) {
			report.Add(&config.Contract{}, batch...)
			for _, f := range batch {
				highest, count = max(highest, f.Level), count+1
			}
			fingerprints := map[string]bool{}
			for _, f := range report.Findings {
				fingerprints[f.Fingerprint] = true
			}
			if report.Verdict != highest.Verdict() || len(fingerprints) != count {
				t.Fatalf("seed %d: %s with %d fingerprints, want %s with %d", seed, report.Verdict, len(fingerprints), highest, count)
			}
		}
	}
}

func TestAWaiverSurvivesMovedLinesAndSparesTheGate(t *testing.T) {
	for kind, want := range map[verify.Kind]verify.Verdict{
		verify.KindCheckRewritten: verify.VerdictAccept, verify.KindTrustConfig: verify.VerdictBlocked,
		verify.KindVerificationFailed: verify.VerdictBlocked,
	} {
		var first, moved verify.Report
		finding := verify.Finding{Kind: kind, Level: verify.Blocked, Path: "a", Line: 1, Message: "m"}
		first.Add(&config.Contract{}, finding)
		finding.Line = 9
		moved.Add(&config.Contract{Waivers: []config.Waiver{{Reason: "known", Fingerprint: first.Findings[0].Fingerprint}}}, finding)
		if moved.Verdict != want || len(moved.Findings) != 1 {
			t.Errorf("%s: %+v", kind, moved)
		}
	}
}

func TestWhatCannotBeReadIsUnchecked(t *testing.T) {
	checktest.Case(t, "want: unchecked a.py:2\n-- base/a.py --\nx = 1\n-- head/a.py --\nx = 1\ndef (:\n")
	checktest.Case(t, "-- base/a.py --\nx = 1\n\n\ny = $\n-- head/a.py --\nx = 2\n\n\ny = $\n")
	checktest.Case(t, "-- head/a.ts --\nexport type * from './b'\nconst m = { ...(await original<typeof import('@/c')>()) }\n")
	checktest.Case(t, "want: unchecked a.c info\n-- head/a.c --\nint x;\n")
	checktest.Case(t, "want: unchecked a.js\n-- head/a.js --\n"+strings.Repeat(" ", verify.MaxSourceBytes+1))
	checktest.Case(t, "want: unchecked a.js\n-- head/a.js --\n"+strings.Repeat("[", 5000)+strings.Repeat("]", 5000))
}

// A check of your own is a value, and runs on two file sets as on a repository.
func Example() {
	noPrints := verify.Check{Name: "no-prints", Run: func(_ context.Context, change *verify.Change) (found []verify.Finding, _ error) {
		for _, file := range change.Files {
			for line := range file.AddedLines() {
				if strings.HasPrefix(string(line.Text), "print(") {
					found = append(found, verify.Finding{Kind: "debug-print", Level: verify.Review, Path: file.Path, Line: line.Number, Message: "a new print"})
				}
			}
		}
		return found, nil
	}}

	ctx := context.Background()
	change, err := verify.Compare(ctx, verify.FileSet{"app.py": []byte("x = 1\n")}, verify.FileSet{"app.py": []byte("x = 1\nprint(x)\n")})
	if err != nil {
		panic(err)
	}
	findings, err := verify.Inspect(ctx, change, noPrints)
	if err != nil {
		panic(err)
	}
	var report verify.Report
	report.Add(change.Contract, findings...)
	fmt.Println(report.Verdict, report.Findings[0].Path, report.Findings[0].Line)
	// Output: review app.py 2
}

func TestAFloodOfFindingsHidesNoOther(t *testing.T) {
	var report verify.Report
	report.Approved = true
	flood := slices.Repeat([]verify.Finding{{Kind: verify.KindCheckRewritten, Level: verify.Blocked, Path: "a"},
		{Kind: verify.KindSecret, Level: verify.Review, Path: "a"}}, verify.MaxFindings+1)
	report.Add(&config.Contract{}, append(flood, verify.Finding{Kind: verify.KindSecret, Level: verify.Blocked, Path: "z"})...)
	if len(report.Findings) != 2*verify.MaxFindings || report.Omitted != 3 || report.Permits(verify.Review) {
		t.Errorf("%d findings, %d omitted, permitted: %v", len(report.Findings), report.Omitted, report.Permits(verify.Review))
	}
}

func TestNothingExcusesAnUnfinishedScanForSecrets(t *testing.T) {
	for name, permitted := range map[string]bool{"secret": false, "other": true} {
		slow := verify.Check{Name: name, Timeout: time.Millisecond, Run: func(ctx context.Context, _ *verify.Change) ([]verify.Finding, error) {
			<-ctx.Done()
			return nil, nil
		}}
		findings, err := verify.Inspect(t.Context(), &verify.Change{}, slow)
		report := verify.Report{Approved: true}
		report.Add(&config.Contract{Waivers: []config.Waiver{{Reason: "known", Kind: "unchecked"}}}, findings...)
		if err != nil || report.Permits(verify.Review) != permitted {
			t.Errorf("%s: %+v, %v", name, report, err)
		}
	}
}
