package job

import (
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/verify"
)

// A Gate says what stands between a job's commit and its integration.
type Gate string

// The gates. A job without a commit has none.
const (
	// GateOpen lets the commit be integrated.
	GateOpen Gate = "open"
	// GatePerson waits for an [Acknowledgement].
	GatePerson Gate = "awaits-person"
	// GateReview waits for a [Review] by another vendor's agent.
	GateReview Gate = "awaits-review"
	// GateImplementation lets tests be integrated only along with a job that meets them.
	GateImplementation Gate = "awaits-implementation"
	// GateRejected means that a person refused the commit.
	GateRejected Gate = "rejected"
)

// A Decision is a person's answer to a job that needs one.
type Decision string

// The decisions.
const (
	Accepted Decision = "accept"
	Rejected Decision = "reject"
)

// An Acknowledgement records a decision on one tree. It is void for any other.
type Acknowledgement struct {
	Decision Decision  `json:"decision"`
	Who      string    `json:"who"`
	When     time.Time `json:"when"`
	Reason   string    `json:"reason"`
	Tree     string    `json:"tree"`
}

// A Defect is a fault that a review found in a job's work.
type Defect struct {
	File string `json:"file"`
	// Symbol may be empty.
	Symbol string `json:"symbol,omitempty"`
	Reason string `json:"reason"`
}

// A Review is a scout's conclusion about another job's commit.
type Review struct {
	Job      string `json:"job"`
	Vendor   string `json:"vendor,omitempty"`
	Approves bool   `json:"approves"`
}

// Acknowledgement returns the decision that holds, which is the last on the job's tree, or nil.
func (r *Record) Acknowledgement() *Acknowledgement {
	for _, ack := range slices.Backward(r.Acknowledgements) {
		if ack.Tree == r.Tree {
			return &ack
		}
	}
	return nil
}

// independentlyApproved needs another vendor's approval, and no objection since.
func (r *Record) independentlyApproved() bool {
	for _, review := range slices.Backward(r.ReviewedBy) {
		if !review.Approves || review.Vendor != "" && review.Vendor != r.Vendor && !slices.Contains(r.EarlierVendors, review.Vendor) {
			return review.Approves
		}
	}
	return false
}

// Gate says whether the job's commit may be integrated, and else what it waits for.
func (r *Record) Gate() Gate {
	switch ack := r.Acknowledgement(); {
	case r.State != Finished || r.Commit == "":
		return ""
	case ack != nil && ack.Decision != Accepted:
		return GateRejected
	case r.Verdict.Level() == verify.Blocked, ack == nil && r.Verdict == verify.VerdictHuman:
		return GatePerson
	case r.Stakes == StakesHigh && !r.independentlyApproved():
		return GateReview
	case r.Mode == ModeTests:
		return GateImplementation
	}
	return GateOpen
}

// MayIntegrate reports whether tree, which the caller is about to integrate, is
// the job's committed work, and its gate is open.
func (r *Record) MayIntegrate(tree string) bool { return tree == r.Tree && r.Gate() == GateOpen }

// NextStep says in a sentence what to do with the job now. It is empty where nothing is left to do.
func (r *Record) NextStep() string {
	carryOn := "nomarmy run --continue-from " + r.ID
	switch {
	case r.State.Active():
		return "Wait for it: nomarmy jobs " + r.ID + " --wait"
	case r.IntegratedInto != "" || !r.Mode.Commits():
		return ""
	case r.ContinuedBy != "":
		return "See job " + r.ContinuedBy + ", which took up this work."
	}
	switch r.Gate() {
	case GatePerson:
		return "A person has to decide: nomarmy trust ack " + r.ID + " --accept --reason TEXT, or --reject"
	case GateReview:
		return "Have another vendor's agent review it: nomarmy run --reviews " + r.ID + " --agent NAME"
	case GateImplementation:
		return "Have a job meet these tests: nomarmy run --tests-from " + r.ID + " --agent NAME"
	case GateOpen:
		if r.Verdict != verify.VerdictReview {
			return "Integrate it: nomarmy integrate " + r.ID + " --into BRANCH"
		}
		return "Read the findings. Then integrate it, or have them mended: " + carryOn
	}
	return "Say what to do differently, and carry on from its work: " + carryOn
}
