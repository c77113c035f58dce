package checks

import (
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checktest"
)

const earlyPackage = `-- head/deploy/store.py --
def fetch(name):
    return parse(name)
def parse(name):
    return name
-- head/deploy/client.py --
def connect(host):
    return host
`

func reportOn(t *testing.T, waived ...string) []verify.Finding {
	t.Helper()
	change := checktest.Change(t, earlyPackage)
	for _, fingerprint := range waived {
		change.Contract.Waivers = append(change.Contract.Waivers, config.Waiver{Fingerprint: fingerprint, Reason: "known"})
	}
	findings, err := verify.Inspect(t.Context(), change, codeChecks()...)
	if err != nil {
		t.Fatal(err)
	}
	var report verify.Report
	report.Add(change.Contract, findings...)
	return slices.DeleteFunc(report.Findings, func(f verify.Finding) bool { return f.Level == verify.Info })
}

// ownFingerprint is the one that a definition has as a finding of its own.
func ownFingerprint(file, name string) string {
	var report verify.Report
	report.Add(&config.Contract{}, verify.Finding{
		Kind: verify.KindUnwiredCode, Path: file, Symbol: name, Message: name + " is new, and no live production code uses it",
	})
	return report.Findings[0].Fingerprint
}

func TestUnwiredPackageIsOneFindingWhoseMembersCanBeWaived(t *testing.T) {
	connect := ownFingerprint("deploy/client.py", "connect")
	fetch, parse := ownFingerprint("deploy/store.py", "fetch"), ownFingerprint("deploy/store.py", "parse")
	all := reportOn(t)
	if len(all) != 1 || all[0].Symbol != "connect" || !strings.Contains(all[0].Message, "fetch") || strings.Contains(all[0].Message, "parse") {
		t.Fatalf("want one finding that names the entry points, got %+v", all)
	}
	if rest := reportOn(t, connect); len(rest) != 1 || rest[0].Symbol != "fetch" {
		t.Errorf("with one member waived: %+v", rest)
	}
	if rest := reportOn(t, connect, fetch); len(rest) != 1 || rest[0].Fingerprint != parse {
		t.Errorf("with two members waived: %+v", rest)
	}
	for _, waived := range [][]string{{connect, fetch, parse}, {all[0].Fingerprint}} {
		if rest := reportOn(t, waived...); len(rest) != 0 {
			t.Errorf("with %v waived: %+v", waived, rest)
		}
	}
}
