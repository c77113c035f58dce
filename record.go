package nomarmy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/internal/brief"
	"github.com/nomarmy/nomarmy/internal/jobstore"
	"github.com/nomarmy/nomarmy/internal/ledger"
	"github.com/nomarmy/nomarmy/verify"
)

// A JobState says how far a job got. Its Active method reports whether the job has yet to end.
type JobState = ledger.State

// The states. Only a finished job has a verdict.
const (
	JobQueued    = ledger.Queued
	JobRunning   = ledger.Running
	JobVerifying = ledger.Verifying
	JobFinished  = ledger.Finished
	// JobFailed means that nomArmy itself could not do the job.
	JobFailed = ledger.Failed
	// JobInterrupted means that the job was cancelled, or that its process died.
	JobInterrupted = ledger.Interrupted
)

// What is read from a worker's words.
type (
	// A Claim is the four-line report: Status, Tests, NotDone and Note.
	Claim = brief.Claim
	// A Citation is a scout's Claim about Path from Start to End, with a Fault if the base has no such lines.
	Citation = brief.Citation
	// A Subtask is a Task with its Acceptance criteria and Files.
	Subtask = brief.Subtask
)

// A JobRecord is what is kept of a job. It holds no credential.
type JobRecord struct {
	verify.Report
	ID    string   `json:"id"`
	State JobState `json:"state"`
	// Error says why the job is not finished.
	Error string `json:"error,omitempty"`
	// Repo is the repository's git folder.
	Repo    string    `json:"repo"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`

	// These are the [Job]'s, with their defaults. Vendor is the maker of Model.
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
	// EarlierVendors made the work that this job took up, so they cannot approve it either.
	EarlierVendors []string `json:"earlierVendors,omitempty"`
	// Masked is true if that work came with a mask in the place of a credential.
	Masked bool `json:"masked,omitempty"`

	// Branch and Commit are empty when nothing was committed.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// WorkerReport is a scout's answer, or the end of what another worker said.
	WorkerReport string     `json:"workerReport,omitempty"`
	Claim        Claim      `json:"claim,omitzero"`
	Citations    []Citation `json:"citations,omitempty"`
	Subtasks     []Subtask  `json:"subtasks,omitempty"`
	Usage        Usage      `json:"usage,omitzero"`
	// HostTools is true if the worker had tools that run outside the sandbox.
	HostTools bool `json:"hostTools,omitempty"`

	// Acknowledgements are people's decisions, oldest first. Defects are what reviews found.
	Acknowledgements []Acknowledgement `json:"acknowledgements,omitempty"`
	Defects          []Defect          `json:"defects,omitempty"`
	// ReviewedBy lists the reviews that came to a conclusion, oldest first.
	ReviewedBy []Review `json:"reviewedBy,omitempty"`
	// ContinuedBy is the last finished job that took up this one's work.
	ContinuedBy string `json:"continuedBy,omitempty"`
	// IntegratedInto is the branch that [Repo.Integrate] last merged the job into.
	IntegratedInto string `json:"integratedInto,omitempty"`
}

const patchFile, workFile, branchPrefix = "change.patch", "work.gob", "agent/"

func (r *Repo) jobs() jobstore.Store[JobRecord] {
	return jobstore.Store[JobRecord]{Dir: filepath.Join(r.options.StateDir, "jobs")}
}

// Job returns a job's record. The error for an unknown job matches [fs.ErrNotExist].
func (r *Repo) Job(id string) (*JobRecord, error) {
	record, err := r.jobs().Load(id)
	if err != nil {
		return nil, err
	}
	if record.Version != verify.ReportVersion {
		return nil, fmt.Errorf("job %s has a record of version %d, and this nomArmy reads version %d", id, record.Version, verify.ReportVersion)
	}
	if record.State.Active() && !r.jobs().Claimed(id) {
		record = r.bury(record)
	}
	record.Mode = cmp.Or(record.Mode, ModeImplement)
	return record, nil
}

// bury closes the record of a job that no process has, unless it ended since it was read.
func (r *Repo) bury(record *JobRecord) *JobRecord {
	interrupt := func(record *JobRecord) error {
		if record.State.Active() {
			record.State, record.Verdict, record.Error, record.Ended = JobInterrupted, "", "its process died", time.Now().UTC()
		}
		return nil
	}
	// A reader that may not write still has to see the truth.
	_ = r.jobs().Tidy(record.ID)
	if buried, err := r.jobs().Update(record.ID, interrupt); err == nil {
		return buried
	}
	_ = interrupt(record)
	return record
}

// ownJob is Job, for a job of this repository.
func (r *Repo) ownJob(id string) (*JobRecord, error) {
	record, err := r.Job(id)
	if err == nil && record.Repo != r.git.CommonDir {
		return nil, fmt.Errorf("job %s belongs to another repository, %s", id, record.Repo)
	}
	return record, err
}

// Jobs returns the repository's whole records, newest first. Where some cannot be
// read, it returns the others along with the error. [Repo.JobSummaries] is quicker.
func (r *Repo) Jobs() ([]*JobRecord, error) {
	ids, err := r.jobs().IDs()
	records, faults := []*JobRecord{}, []error{err}
	for _, id := range ids {
		record, err := r.Job(id)
		if faults = append(faults, unlessGone(err)); err == nil && record.Repo == r.git.CommonDir {
			records = append(records, record)
		}
	}
	slices.SortStableFunc(records, func(a, b *JobRecord) int { return b.Started.Compare(a.Started) })
	return records, errors.Join(faults...)
}

// JobPatch returns a job's work, committed or not, as a patch against its base
// for git apply. Credentials in it are masked. It is empty if there was no work.
// For an active job, or one whose process died, it is the last checkpoint.
func (r *Repo) JobPatch(id string) ([]byte, error) {
	if _, err := r.Job(id); err != nil {
		return nil, err
	}
	patch, err := os.ReadFile(r.jobs().Path(id, patchFile))
	return patch, unlessGone(err)
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
