package job

import (
	"errors"
	"time"
)

// ErrUnmerged is wrapped by the error for a job that holds the only copy of its work.
var ErrUnmerged = errors.New("its work is on no other branch")

// SweepOptions choose the ended jobs that a sweep removes.
type SweepOptions struct {
	// OlderThan takes only the jobs that ended at least this long ago.
	OlderThan time.Duration
	// Interrupted takes only the jobs that were interrupted or that failed.
	Interrupted bool
	// Force also takes those whose work is on no other branch, or that the trust map learns from.
	Force bool
	// DryRun removes nothing.
	DryRun bool
}

// A SweepResult lists jobs by ID. Kept gives the reason for each chosen job that stays.
type SweepResult struct {
	Removed []string          `json:"removed"`
	Kept    map[string]string `json:"kept"`
}
