package verify

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/secrets"
)

// ReportVersion is the version of a report's JSON form.
const ReportVersion = 1

// MaxFindings is how many findings of one kind a report lists.
const MaxFindings = 1000

// A Report is what is safe to believe about one frozen tree. It holds no credential.
type Report struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"`
	// Base is the commit that the change starts from, found through BaseRef.
	Base    string `json:"base" mask:"-"`
	BaseRef string `json:"baseRef,omitempty"`
	// Head is the change's last commit. Uncommitted is true where Tree has edits on top of it.
	Head        string `json:"head,omitempty" mask:"-"`
	Uncommitted bool   `json:"uncommitted,omitempty"`
	// Tree is the git tree that was judged. The verdict is void for any other.
	Tree string `json:"tree" mask:"-"`
	// Contract names the file that the rules came from, if any.
	Contract string `json:"contract,omitempty"`
	// Files counts the changed files. Empty is true when there are none.
	Files int  `json:"files"`
	Empty bool `json:"empty"`
	// Changes lists the first [MaxListedFiles] of them.
	Changes []ChangedFile `json:"changes,omitempty"`
	// Links is the address of a line at the forge, with {commit}, {path} and {line} to fill in, where that is known.
	Links string `json:"links,omitempty"`
	// Approved is true when the caller says that a person approved Tree.
	Approved bool `json:"approved,omitempty"`
	// Findings are sorted, the highest level first.
	Findings []Finding `json:"findings"`
	// Omitted counts the findings past the first [MaxFindings] of their kind. They are never of a higher level.
	Omitted int   `json:"omitted,omitempty"`
	Trust   Trust `json:"trust"`
	// Evidence is empty where nothing was to be run.
	Evidence
}

// Trust sums up the findings that concern access and sensitive areas.
type Trust struct {
	Level   TrustLevel `json:"level"`
	Reasons []string   `json:"reasons"`
}

// A TrustLevel says who has to look at a change before it is integrated.
type TrustLevel string

// The trust levels.
const (
	TrustNormal TrustLevel = "normal"
	TrustReview TrustLevel = "review"
	TrustHuman  TrustLevel = "human"
)

// Add puts findings in the report, lowers those that contract waives, and
// works out the verdict again. A verdict can only rise. A nil contract waives
// nothing, and a finding whose level is none of the four is blocked.
func (r *Report) Add(contract *config.Contract, findings ...Finding) {
	r.Version, contract = ReportVersion, cmp.Or(contract, &config.Contract{})
	r.Findings = append([]Finding{}, r.Findings...)
	taken := map[string]bool{}
	for _, f := range r.Findings {
		taken[f.Fingerprint] = true
	}
	repeats := map[string]int{}
	for _, f := range slices.SortedStableFunc(slices.Values(findings), byPlace) {
		f = f.redacted()
		if f.Level < Info || f.Level > Blocked {
			f.Level = Blocked
		}
		identity := fmt.Sprintf("%q", []string{string(f.Kind), f.Path, f.Symbol, cmp.Or(f.Identity, f.Message)})
		for f.Fingerprint = ""; f.Fingerprint == "" || taken[f.Fingerprint]; repeats[identity]++ {
			sum := sha256.Sum256(fmt.Append(nil, identity, repeats[identity]))
			f.Fingerprint = hex.EncodeToString(sum[:8])
		}
		taken[f.Fingerprint], f.Identity = true, ""
		r.Findings = append(r.Findings, f.waivedBy(contract))
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(b.Level, a.Level), byPlace(a, b)) })
	listed, all := map[Kind]int{}, len(r.Findings)
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		listed[f.Kind]++
		return listed[f.Kind] > MaxFindings
	})
	r.Omitted += all - len(r.Findings)
	r.Verdict = VerdictAccept
	if len(r.Findings) > 0 {
		r.Verdict = r.Findings[0].Level.Verdict()
	}
	r.Trust = summarize(r.Findings)
}

// Permits reports whether the change may go ahead: its verdict is below
// failOn, or a person approved it. No approval covers a secret, an unfinished
// scan for secrets, or a verification that was due and did not pass.
func (r *Report) Permits(failOn Level) bool {
	if r.Verdict.Level() < max(failOn, Review) {
		return true
	}
	leaks := slices.ContainsFunc(r.Findings, Finding.mayLeak)
	return r.Approved && !leaks && (r.Verification == nil || r.Verification.Status == Pass)
}

func byPlace(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Message, b.Message))
}

func (f Finding) redacted() Finding {
	f.Path, f.Symbol, f.Message = secrets.Redact(f.Path), secrets.Redact(f.Symbol), secrets.Redact(f.Message)
	if f.Why+f.Remedy != "" {
		f.Why, f.Remedy = secrets.Redact(f.Why), secrets.Redact(f.Remedy)
	}
	return f
}

// mayLeak reports whether f is a blocking secret, or stands for a whole scan that may have held one.
func (f Finding) mayLeak() bool {
	return f.Kind == KindSecret && f.Level == Blocked || f.Unscanned && f.Path == ""
}

// binding is true where a waiver would undo the gate on the rules themselves, or a policy.
func (f Finding) binding() bool {
	switch f.Kind {
	case KindTrustConfig, KindBaseFailing, KindTestFlaky, KindFrozenTestChanged:
		return true
	case KindVerificationFailed, KindVerificationNotRun, KindRefactorTouchedTests:
		return f.Level == Blocked
	}
	return f.Policy || f.Unscanned && f.Path == ""
}

// Waivable reports whether a waiver of the finding's fingerprint would lower it.
func (f Finding) Waivable() bool { return f.Level > Info && !f.binding() }

// redactName spares most paths the scan, since a token is longer than an ordinary name.
func redactName(path string) string {
	const shortestToken = 20
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if len(name) >= shortestToken {
			return secrets.Redact(path)
		}
	}
	return path
}

// proofKinds say that the tests were not shown to catch a change.
var proofKinds = []Kind{KindUntested, KindUntestedPart, KindRevertPassed, KindProofMissing, KindProofWeak}

// demandsProof is true for any policy that asks for more than a passing profile.
func demandsProof(policy config.Policy) bool {
	policy.RequireVerification = false
	return policy != config.Policy{}
}

func (f Finding) waivedBy(contract *config.Contract) Finding {
	if floor := contract.Floor; floor != nil && demandsProof(floor.Policy) && slices.Contains(proofKinds, f.Kind) {
		f.Policy = true
	}
	for _, waiver := range contract.Waivers {
		// Waiving what the grammars cannot parse must not waive what was never scanned.
		tooWide := f.Unscanned && waiver.Fingerprint == "" && !slices.ContainsFunc(waiver.Paths, config.Pattern.Narrow)
		if !f.binding() && !tooWide && f.Level > Info && waiver.Covers(string(f.Kind), f.Path, f.Fingerprint) {
			f.Level, f.Waived = Info, waiver.Reason
		}
	}
	return f
}

func summarize(findings []Finding) Trust {
	trust := Trust{Level: TrustNormal, Reasons: []string{}}
	for _, f := range findings {
		if info, _ := f.Kind.Info(); f.Level == Info || !info.Trust && f.Level != Human {
			continue
		}
		if f.Level >= Human {
			trust.Level = TrustHuman
		} else if trust.Level == TrustNormal {
			trust.Level = TrustReview
		}
		reason := f.Message
		if f.Path != "" {
			reason = f.Path + ": " + reason
		}
		trust.Reasons = append(trust.Reasons, reason)
	}
	trust.Reasons = slices.Compact(trust.Reasons)
	return trust
}
