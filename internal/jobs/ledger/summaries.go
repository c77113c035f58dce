package ledger

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/job"
)

// summaryIndex changes with the shape or the meaning of a summary.
const summaryIndex = "summaries-2.gob"

// JobSummaries lists the repository's jobs, newest first. Where some records
// cannot be read, it returns the others along with the error.
func (l Ledger) JobSummaries() ([]job.Summary, error) {
	all, err := jobstore.Summaries(l.Store(), summaryIndex, func(id string) (job.Summary, bool, error) {
		record, err := l.Job(id)
		if err != nil {
			return job.Summary{}, false, l.ownFault(id, err)
		}
		return record.Summary(), !record.State.Active(), nil
	})
	own := slices.DeleteFunc(all, func(s job.Summary) bool { return s.Repo != l.Git.CommonDir })
	for i := range own {
		// The index does not tell an empty list from none.
		own[i].Trust.Reasons = append([]string{}, own[i].Trust.Reasons...)
	}
	slices.SortStableFunc(own, func(a, b job.Summary) int { return b.Started.Compare(a.Started) })
	return own, err
}
