package job

import (
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
)

// An Integration asks for jobs to be merged into a branch.
type Integration struct {
	// Jobs are merged in order.
	Jobs []string
	// Into is a local branch. If it is checked out, that checkout has to be clean.
	Into string
	// Profile verifies the merged tree. The default is each profile that the jobs ran.
	Profile string
}

// An IntegrationResult says what became of an [Integration].
type IntegrationResult struct {
	Into string `json:"into"`
	// Jobs includes those that the named ones were built on.
	Jobs []string `json:"jobs"`
	// Before is the branch's old tip. Commit is its new one, and empty after a refusal.
	Before string `json:"before"`
	Commit string `json:"commit,omitempty"`
	// Report is about the merged tree. It is nil if nothing was left to merge, or no merge was made.
	Report *verify.Report `json:"report,omitempty"`
}

// Open returns Report with only what is still to be acted on: once the branch has moved,
// each finding for a person has been accepted by one, and is shown as info.
func (r *IntegrationResult) Open() *verify.Report {
	if r.Report == nil || r.Commit == "" {
		return r.Report
	}
	open := *r.Report
	open.Findings = slices.Clone(open.Findings)
	for i := range open.Findings {
		if f := &open.Findings[i]; f.Level == verify.Human {
			f.Level, f.Waived = verify.Info, "a person accepted the job"
		}
	}
	open.Add(&config.Contract{})
	return &open
}

// A Refusal is the error for work that may not be integrated as it stands.
type Refusal struct {
	// Verdict says who can lift it: a reviewer, a person, or only other work.
	Verdict verify.Verdict `json:"verdict"`
	Reason  string         `json:"reason"`
}

// Error gives the reason.
func (r *Refusal) Error() string { return r.Reason }
