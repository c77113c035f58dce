package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const checkName = "nomarmy"

// claim starts a check run, unless another replica has one for the same work. GitHub numbers check runs
// in order, so of two that start together the lower one holds. It gives 0 where the work is another's.
func (c client) claim(ctx context.Context, head, work string) (id int64, _ error) {
	holder := func() (int64, error) {
		found, err := get[struct {
			Runs []checkRun `json:"check_runs"`
		}](ctx, c, fmt.Sprintf("commits/%s/check-runs?check_name=%s&app_id=%s&filter=all&per_page=100", head, checkName, c.id))
		slices.SortFunc(found.Runs, func(a, b checkRun) int { return int(b.ID - a.ID) })
		var first int64
		// Only the latest runs count: an approval may have come and gone since an older one.
		for _, run := range found.Runs {
			if abandoned := run.Status != "completed" && time.Since(run.Started) > longestRun; run.ExternalID != work || abandoned {
				break
			}
			first = run.ID
		}
		return first, err
	}
	if other, err := holder(); other != 0 || err != nil {
		return 0, err
	}
	var own checkRun
	if err := send(ctx, c, http.MethodPost, "check-runs",
		checkRun{Name: checkName, HeadSHA: head, ExternalID: work, Status: "in_progress"}, &own); err != nil {
		return 0, err
	}
	if first, err := holder(); err != nil || first == 0 || first == own.ID {
		return own.ID, nil //nolint:nilerr // Judging twice is better than leaving the run open.
	}
	// Under another name, it does not stand for the required check.
	return 0, c.finish(ctx, own.ID, checkRun{Name: checkName + " (duplicate)", Conclusion: "skipped"})
}

// finish closes a check run, even when the bot is stopping.
func (c client) finish(ctx context.Context, id int64, run checkRun) error {
	run.Status = "completed"
	return send(context.WithoutCancel(ctx), c, http.MethodPatch, fmt.Sprint("check-runs/", id), run, &run)
}
