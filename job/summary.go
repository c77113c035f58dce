package job

import (
	"cmp"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// A Summary is the part of a job's record that lists and statistics need.
type Summary struct {
	ID   string `json:"id"`
	Repo string `json:"-"`
	Mode Mode   `json:"mode"`
	// Task is the start of the task's first line.
	Task    string         `json:"task"`
	State   State          `json:"state"`
	Verdict verify.Verdict `json:"verdict,omitempty"`
	// Step is what an active job is doing. Turns counts its worker's so far.
	Step  string `json:"step,omitempty"`
	Turns int    `json:"turns,omitempty"`
	// Kinds are those of the findings above info, once each.
	Kinds        []verify.Kind  `json:"kinds,omitempty"`
	Trust        verify.Trust   `json:"trust"`
	Gate         Gate           `json:"gate,omitempty"`
	Verification verify.Outcome `json:"verification,omitempty"`
	Regression   verify.Proof   `json:"regression,omitempty"`
	Agent        string         `json:"agent,omitempty"`
	Branch       string         `json:"branch,omitempty"`
	Commit       string         `json:"commit,omitempty"`
	ContinuedBy  string         `json:"continuedBy,omitempty"`
	// IntegratedInto names a branch.
	IntegratedInto string `json:"integratedInto,omitempty"`
	// USD is what the job spent through API keys, for its worker and the validators.
	USD     float64   `json:"usd,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Summary returns the record's summary.
func (r *Record) Summary() Summary {
	s := Summary{
		ID: r.ID, Repo: r.Repo, Mode: r.Mode, Task: plain.Headline(r.FirstTask()), State: r.State, Verdict: r.Verdict,
		Trust: r.Trust, Gate: r.Gate(), Agent: r.Agent, Branch: r.Branch, Commit: r.Commit, ContinuedBy: r.ContinuedBy, IntegratedInto: r.IntegratedInto,
		USD: r.Usage.USD + r.JudgeUsage.USD, Started: r.Started, Ended: r.Ended, Step: r.Step, Turns: r.Usage.Turns,
	}
	for _, f := range r.Findings {
		if f.Level > verify.Info && !slices.Contains(s.Kinds, f.Kind) {
			s.Kinds = append(s.Kinds, f.Kind)
		}
	}
	if r.Verification != nil {
		s.Verification = r.Verification.Status
	}
	if r.Regression != nil {
		s.Regression = r.Regression.Status
	}
	return s
}

// FirstTask is the task that the work began with, however often it was continued.
func (r *Record) FirstTask() string {
	if len(r.EarlierTasks) > 0 {
		return r.EarlierTasks[0]
	}
	return r.Task
}

// Outcome is the verdict, or the state of a job that has none.
func (s Summary) Outcome() string { return cmp.Or(string(s.Verdict), string(s.State)) }

// Standing says what became of the job's work.
func (s Summary) Standing() string {
	switch {
	case s.State.Active():
		return s.Step
	case s.IntegratedInto != "":
		return "integrated into " + s.IntegratedInto
	case s.Gate != "" && s.Gate != GateOpen:
		return string(s.Gate)
	case s.ContinuedBy != "":
		return "continued by " + s.ContinuedBy
	case s.Gate == GateOpen:
		return "ready"
	}
	return ""
}

// Stats sum up jobs.
type Stats struct {
	Totals
	Modes map[Mode]int `json:"modes"`
	// Findings counts the jobs that had each kind above info.
	Findings map[verify.Kind]int `json:"findings"`
	// Trust counts the finished jobs at each level, and Gates the commits that are not integrated.
	Trust      map[verify.TrustLevel]int `json:"trust"`
	Gates      map[Gate]int              `json:"gates"`
	Integrated int                       `json:"integrated"`
	Agents     map[string]Totals         `json:"agents"`
}

// Totals count jobs by verdict, or by state where there is none.
type Totals struct {
	Jobs     int            `json:"jobs"`
	Outcomes map[string]int `json:"outcomes"`
	USD      float64        `json:"usd"`
}

func (t Totals) plus(job Summary) Totals {
	if t.Outcomes == nil {
		t.Outcomes = map[string]int{}
	}
	t.Jobs++
	t.Outcomes[job.Outcome()]++
	t.USD += job.USD
	return t
}

// Sum returns the statistics of jobs.
func Sum(jobs []Summary) Stats {
	stats := Stats{
		Totals: Totals{Outcomes: map[string]int{}}, Modes: map[Mode]int{}, Findings: map[verify.Kind]int{},
		Trust: map[verify.TrustLevel]int{}, Gates: map[Gate]int{}, Agents: map[string]Totals{},
	}
	for _, job := range jobs {
		stats.Totals = stats.plus(job)
		stats.Modes[job.Mode]++
		if job.Agent != "" {
			stats.Agents[job.Agent] = stats.Agents[job.Agent].plus(job)
		}
		for _, kind := range job.Kinds {
			stats.Findings[kind]++
		}
		if job.State == Finished {
			stats.Trust[job.Trust.Level]++
		}
		if job.IntegratedInto != "" {
			stats.Integrated++
		} else if job.Gate != "" {
			stats.Gates[job.Gate]++
		}
	}
	return stats
}
