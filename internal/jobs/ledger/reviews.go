package ledger

import (
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// Objections are a job's rejection, its defects, and the answers of the reviewers who did not approve.
func (l Ledger) Objections(rec *job.Record) (texts []string) {
	if ack := rec.Acknowledgement(); ack != nil && ack.Decision == job.Rejected {
		texts = append(texts, ack.Reason)
	}
	for _, defect := range rec.Defects {
		texts = append(texts, defect.File+": "+defect.Reason)
	}
	for _, review := range rec.ReviewedBy {
		if scout, err := l.Job(review.Job); err == nil && !review.Approves {
			texts = append(texts, secrets.Tail([]byte(scout.WorkerReport)))
		}
	}
	return texts
}

// conclusion is a scout's review, if it came to one. An objection always counts,
// and an approval only where nothing is wrong with the answer that gives it.
func conclusion(j *job.Record) (_ job.Review, concluded bool) {
	review := job.Review{Job: j.ID, Vendor: j.Vendor, Approves: j.Claim.Status == job.ClaimDone && j.Verdict == verify.VerdictAccept}
	return review, j.Reviews != "" && (review.Approves || j.Claim.Status == job.ClaimBlocked)
}

// TellOthers notes a finished job in the record of the one that it continued or reviewed.
func (l Ledger) TellOthers(rec *job.Record) error {
	review, judged := conclusion(rec)
	if rec.State != job.Finished || rec.ContinueFrom == "" && !judged {
		return nil
	}
	_, err := l.Store().Update(rec.ContinueFrom+rec.Reviews, func(other *job.Record) error {
		if judged {
			other.ReviewedBy = append(other.ReviewedBy, review)
		} else {
			other.ContinuedBy = rec.ID
		}
		return nil
	})
	return UnlessGone(err)
}
