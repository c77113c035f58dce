package ledger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// load refuses a record that no job could have written, since its gate might stand open.
func (l Ledger) load(id string) (*job.Record, error) {
	record, err := l.Store().Load(id)
	if err == nil && record.Version > verify.ReportVersion {
		return nil, fmt.Errorf("job %s has a record of version %d, and this nomArmy reads version %d", id, record.Version, verify.ReportVersion)
	}
	if err == nil {
		if field := wrongField(id, record); field != "" {
			err = l.Store().Damaged(id, fmt.Errorf("its %q cannot be right", field))
		}
	}
	if errors.Is(err, jobstore.ErrDamaged) {
		err = fmt.Errorf("%w (nomarmy jobs %s --patch prints its work, and --remove --force deletes it)", err, id)
	}
	if err != nil {
		return nil, err
	}
	return record, nil
}

func wrongField(id string, record *job.Record) string {
	highest := verify.Info
	for _, finding := range record.Findings {
		highest = max(highest, finding.Level)
	}
	switch {
	case record.Version != verify.ReportVersion:
		return "version"
	case record.ID != id:
		return "id"
	case record.Repo == "":
		return "repo"
	case !record.State.Active() && !slices.Contains([]job.State{job.Finished, job.Failed, job.Interrupted}, record.State):
		return "state"
	case record.Stakes != job.StakesNormal && record.Stakes != job.StakesHigh:
		return "stakes"
	case record.State == job.Finished && record.Verdict != highest.Verdict():
		return "verdict"
	}
	return ""
}

// unlessDamaged takes a damaged record for no fault.
func unlessDamaged(err error) error {
	if errors.Is(err, jobstore.ErrDamaged) {
		return nil
	}
	return err
}

func (l Ledger) ownFault(id string, err error) error { return ownFault(l, l.Store(), id, err) }

// ownFault keeps a record that cannot be read from stopping any repository but its own.
func ownFault[R any](l Ledger, store jobstore.Store[R], id string, err error) error {
	if UnlessGone(err) == nil {
		return nil
	}
	switch store.Owner(id) {
	case l.Git.CommonDir:
		return err
	case "":
		l.Warn(err.Error())
	}
	return nil
}
