package job

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/text/markdown"
	"github.com/nomarmy/nomarmy/verify"
)

// ErrRunLimit is wrapped by the error of a job that its run has no room for.
var ErrRunLimit = errors.New("the run has reached its limit")

// A RunStatus is a group of jobs as it stands: what it used of its limits, its jobs and its trust gate.
type RunStatus struct {
	ID      string           `json:"id"`
	Name    string           `json:"name"`
	Started time.Time        `json:"started"`
	Ended   time.Time        `json:"ended,omitzero"`
	Limits  config.RunLimits `json:"limits"`
	// USD and Hours are what the run has used.
	USD   float64 `json:"usd"`
	Hours float64 `json:"hours"`
	// Warnings name the limits that are near or reached.
	Warnings []string `json:"warnings"`
	// Trust is the highest level among the jobs' commits, with their reasons.
	Trust verify.Trust `json:"trust"`
	// Gated names the jobs whose commits may not be integrated as things stand.
	Gated []string `json:"gated"`
	// Jobs are in the order of their admission.
	Jobs []Summary `json:"jobs"`
}

// Markdown is the run as a block for a pull request's description.
func (s *RunStatus) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## nomArmy run: %s\n\n", markdown.Text(cmp.Or(s.Name, s.ID)))
	fmt.Fprintf(&out, "**Trust gate: %s.** %s\n\n", s.Trust.Level, s.GateText())
	for _, reason := range s.Trust.Reasons {
		fmt.Fprintf(&out, "- %s\n", markdown.Text(reason))
	}
	if len(s.Trust.Reasons) > 0 {
		out.WriteString("\n")
	}
	out.WriteString("| Job | Task | Verdict | Profile | Revert check | Findings | Where it stands |\n|---|---|---|---|---|---|---|\n")
	for _, job := range s.Jobs {
		var kinds []string
		for _, kind := range job.Kinds {
			kinds = append(kinds, string(kind))
		}
		out.WriteString("| " + markdown.Cell(job.ID))
		cells := []string{job.Task, job.Outcome(), string(job.Verification), string(job.Regression), strings.Join(kinds, ", "), job.Standing()}
		for _, cell := range cells {
			out.WriteString(" | " + markdown.Text(cell))
		}
		out.WriteString(" |\n")
	}
	fmt.Fprintf(&out, "\nUsed: %s.\n", s.UsageText())
	return out.String()
}

// GateText says in a sentence whether anything is held back.
func (s *RunStatus) GateText() string {
	switch len(s.Gated) {
	case 0:
		return "No job is held back."
	case 1:
		return "1 job may not be integrated as it stands."
	}
	return fmt.Sprintf("%d jobs may not be integrated as they stand.", len(s.Gated))
}

// UsageText sets what the run used against its limits.
func (s *RunStatus) UsageText() string {
	return fmt.Sprintf("%d of %d jobs, %.2f of %g dollars, %.2f of %g hours",
		len(s.Jobs), s.Limits.MaxJobs, s.USD, s.Limits.MaxAPIUSD, s.Hours, s.Limits.MaxHours)
}
