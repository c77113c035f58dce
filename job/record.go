package job

import (
	"fmt"
	"time"

	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// A Record is what is kept of a job. It holds no credential.
type Record struct {
	verify.Report
	ID    string `json:"id"`
	State State  `json:"state"`
	// Step is what an active job is doing.
	Step string `json:"step,omitempty"`
	// Error says why the job is not finished.
	Error string `json:"error,omitempty"`
	// Repo is the repository's git folder.
	Repo    string    `json:"repo"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`

	// These are what the job asked for, with their defaults. Vendor is the maker of Model.
	Mode         Mode           `json:"mode"`
	Task         string         `json:"task"`
	Acceptance   []string       `json:"acceptance,omitempty"`
	Stakes       Stakes         `json:"stakes"`
	Verify       verify.Options `json:"verify,omitzero"`
	Agent        string         `json:"agent,omitempty"`
	Role         string         `json:"role,omitempty"`
	Model        string         `json:"model,omitempty"`
	Vendor       string         `json:"vendor,omitempty"`
	ContinueFrom string         `json:"continueFrom,omitempty"`
	Reviews      string         `json:"reviews,omitempty"`
	RunID        string         `json:"runId,omitempty"`
	// EarlierTasks are those of the jobs that this one continues, the first one first.
	EarlierTasks []string `json:"earlierTasks,omitempty"`
	// Frozen says which tests the job has to pass untouched.
	Frozen Frozen `json:"frozen,omitzero"`
	// Conflicts names the files that carrying the work onto a new base left for the worker to settle.
	Conflicts []string `json:"conflicts,omitempty"`
	// EarlierVendors made the work that this job took up, so they cannot approve it either.
	EarlierVendors []string `json:"earlierVendors,omitempty"`
	// Masked is true if that work came with a mask in the place of a credential.
	Masked bool `json:"masked,omitempty"`

	// Branch and Commit are empty when nothing was committed.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// ChangedFiles are the paths of the whole change, with continued work.
	ChangedFiles []string `json:"changedFiles,omitempty"`
	// Tests are those that a job of [ModeTests] wrote, or those that proved another job's change.
	Tests []verify.TestName `json:"tests,omitempty"`
	// Rounds has each attempt of a job that was repaired, the last one too.
	Rounds []Round `json:"rounds,omitempty"`
	// Ignored names the new source files that ignore rules kept out of the commit. The job's patch has them.
	Ignored []string `json:"ignored,omitempty"`
	// WorkerReport is a scout's answer, or the end of what another worker said.
	WorkerReport string     `json:"workerReport,omitempty"`
	Claim        Claim      `json:"claim,omitzero"`
	Citations    []Citation `json:"citations,omitempty"`
	Subtasks     []Subtask  `json:"subtasks,omitempty"`
	// Usage is the worker's, over all rounds, and JudgeUsage the validators'.
	Usage      Usage `json:"usage,omitzero"`
	JudgeUsage Usage `json:"judgeUsage,omitzero"`
	// HostTools is true if the worker had tools that run outside the sandbox.
	HostTools bool `json:"hostTools,omitempty"`

	// Acknowledgements are people's decisions, oldest first. Defects are what reviews found.
	Acknowledgements []Acknowledgement `json:"acknowledgements,omitempty"`
	Defects          []Defect          `json:"defects,omitempty"`
	// ReviewedBy lists the reviews that came to a conclusion, oldest first.
	ReviewedBy []Review `json:"reviewedBy,omitempty"`
	// ContinuedBy is the last finished job that took up this one's work.
	ContinuedBy string `json:"continuedBy,omitempty"`
	// IntegratedInto is the branch that the job was last merged into.
	IntegratedInto string `json:"integratedInto,omitempty"`
}

// Frozen tests are those that a job may not touch.
type Frozen struct {
	// Job wrote Files, with Tests in them, as Commit on top of Base.
	Job    string            `json:"job,omitempty"`
	Base   string            `json:"base,omitempty"`
	Commit string            `json:"commit,omitempty"`
	Files  []string          `json:"files,omitempty"`
	Tests  []verify.TestName `json:"tests,omitempty"`
	// Globs select more.
	Globs []string `json:"globs,omitempty"`
}

// A Round is one attempt of a worker's, and what was found in it.
type Round struct {
	Verdict      verify.Verdict   `json:"verdict"`
	Tree         string           `json:"tree"`
	Findings     []verify.Finding `json:"findings"`
	WorkerReport string           `json:"workerReport,omitempty"`
	Usage        Usage            `json:"usage,omitzero"`
}

// Usage is what a worker or a judge spent.
type Usage struct {
	// InputTokens includes those read from a cache.
	InputTokens  int `json:"inputTokens"`
	OutputTokens int `json:"outputTokens"`
	Turns        int `json:"turns"`
	// USD is metered spending, so it is zero for a local model or a subscription.
	USD float64 `json:"usd"`
	// Unpriced is true when tokens were metered at an unknown price, so that USD is a high estimate.
	Unpriced bool `json:"unpriced,omitempty"`
}

// ScoutEntries reads the entries for the trust map in the answer of a finished scout.
func (r *Record) ScoutEntries() (trust.Map, error) {
	if r.Mode != ModeScout {
		return nil, fmt.Errorf("job %s is no scout: its mode is %s", r.ID, r.Mode)
	} else if r.State != Finished {
		return nil, fmt.Errorf("job %s has no answer: it is %s", r.ID, r.State)
	}
	return trust.ParseScoutReport("the answer of job "+r.ID, []byte(r.WorkerReport))
}
