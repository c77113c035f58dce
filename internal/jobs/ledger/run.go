package ledger

import (
	"fmt"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// A Run is the account of a group of jobs. Removing a job refunds nothing.
type Run struct {
	ID      string           `json:"id"`
	Name    string           `json:"name"`
	Repo    string           `json:"repo"`
	Limits  config.RunLimits `json:"limits"`
	Started time.Time        `json:"started"`
	Ended   time.Time        `json:"ended,omitzero"`
	Entries []Entry          `json:"entries"`
}

// An Entry is one job's place in a run.
type Entry struct {
	Job string `json:"job"`
	// Held is set aside for a worker that has yet to say what it spent.
	Held  float64 `json:"held,omitempty"`
	Spent float64 `json:"spent,omitempty"`
	// Last stands in for a record that was removed.
	Last *job.Summary `json:"last,omitempty"`
}

// Deadline is when the run's workers are stopped.
func (r *Run) Deadline() time.Time { return r.Started.Add(r.Limits.MaxDuration()) }

// Entry returns a job's entry, which it adds if there is none.
func (r *Run) Entry(id string) *Entry {
	i := slices.IndexFunc(r.Entries, func(e Entry) bool { return e.Job == id })
	if i < 0 {
		i, r.Entries = len(r.Entries), append(r.Entries, Entry{Job: id})
	}
	return &r.Entries[i]
}

// Settle takes what was held for a job that died as spent, since it may have been.
func (r *Run) Settle(alive func(id string) bool) {
	for i := range r.Entries {
		if e := &r.Entries[i]; e.Held > 0 && !alive(e.Job) {
			e.Held, e.Spent = 0, e.Spent+e.Held
		}
	}
}

func (r *Run) dollars() (spent, held float64) {
	for _, e := range r.Entries {
		spent, held = spent+e.Spent, held+e.Held
	}
	return spent, held
}

// Room refuses a job where the run is over or full. Only a metered job needs dollars.
func (r *Run) Room(metered bool, now time.Time) error {
	if !r.Ended.IsZero() {
		return fmt.Errorf("run %s is finished: start another", r.ID)
	}
	if len(r.Entries) >= r.Limits.MaxJobs {
		return fmt.Errorf("%w of %d jobs", job.ErrRunLimit, r.Limits.MaxJobs)
	}
	return r.Exhausted(metered, now)
}

// Dollars below crumb buy nothing.
const crumb = 1e-6

// Exhausted says why no more work may start, if that is so.
func (r *Run) Exhausted(metered bool, now time.Time) error {
	if !now.Before(r.Deadline()) {
		return fmt.Errorf("%w of %g hours", job.ErrRunLimit, r.Limits.MaxHours)
	}
	if metered && r.Left() < crumb {
		return fmt.Errorf("%w of $%g", job.ErrRunLimit, r.Limits.MaxAPIUSD)
	}
	return nil
}

// Left is the dollars that are not spent.
func (r *Run) Left() float64 {
	spent, _ := r.dollars()
	return r.Limits.MaxAPIUSD - spent
}

// Hold sets aside a job's share of the dollars that are left, so that workers
// cannot pass the limit together. It gives 0 while others hold too much of them.
func (r *Run) Hold(id string, sharers int) float64 {
	_, held := r.dollars()
	left := r.Left()
	share := left / float64(sharers)
	if left-held < share/2 {
		return 0
	}
	r.Entry(id).Held = min(share, left-held)
	return r.Entry(id).Held
}

// Status sums the run up, given its jobs.
func (r *Run) Status(jobs []job.Summary, now time.Time) *job.RunStatus {
	if !r.Ended.IsZero() {
		now = r.Ended
	}
	s := &job.RunStatus{
		ID: r.ID, Name: r.Name, Started: r.Started, Ended: r.Ended, Limits: r.Limits, Hours: now.Sub(r.Started).Hours(),
		Warnings: []string{}, Trust: verify.Trust{Level: verify.TrustNormal, Reasons: []string{}}, Gated: []string{}, Jobs: jobs,
	}
	s.USD, _ = r.dollars()
	warn(s, float64(len(r.Entries)), float64(r.Limits.MaxJobs), "jobs")
	warn(s, s.USD, r.Limits.MaxAPIUSD, "dollars")
	warn(s, s.Hours, r.Limits.MaxHours, "hours")
	for _, summary := range jobs {
		// Only a commit can reach a branch.
		if summary.Commit == "" {
			continue
		}
		if summary.Gate != job.GateOpen && summary.IntegratedInto == "" {
			s.Gated = append(s.Gated, summary.ID)
		}
		if summary.Trust.Level == verify.TrustHuman || s.Trust.Level == verify.TrustNormal {
			s.Trust.Level = summary.Trust.Level
		}
		for _, reason := range summary.Trust.Reasons {
			s.Trust.Reasons = append(s.Trust.Reasons, summary.ID+": "+reason)
		}
	}
	return s
}

func warn(s *job.RunStatus, used, limit float64, unit string) {
	if used >= limit*s.Limits.WarnAt {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%.4g of %g %s are used", used, limit, unit))
	}
}
