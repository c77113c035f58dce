package job

import (
	"github.com/nomarmy/nomarmy/verify"
)

// A ClaimStatus is how far a worker says that it got.
type ClaimStatus string

// The statuses.
const (
	ClaimDone    ClaimStatus = "done"
	ClaimPartial ClaimStatus = "partial"
	ClaimBlocked ClaimStatus = "blocked"
)

// A Claim is a worker's four-line report. A line that is missing or makes no sense is empty.
type Claim struct {
	Status  ClaimStatus    `json:"status,omitempty"`
	Tests   verify.Outcome `json:"tests,omitempty"`
	NotDone string         `json:"notDone,omitempty"`
	Note    string         `json:"note,omitempty"`
}

// A Subtask is one part of a task that a worker split up.
type Subtask struct {
	Task       string   `json:"task"`
	Acceptance []string `json:"acceptance,omitempty"`
	Files      []string `json:"files,omitempty"`
}

// A Citation is a scout's reference to lines of the base.
type Citation struct {
	Path  string `json:"path"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	// Claim is what the answer says around the citation.
	Claim string `json:"claim"`
	// Fault says why the base has no such lines. It is empty if it has them.
	Fault string `json:"fault,omitempty"`
}
