package nomarmy

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/frozen"
	"github.com/nomarmy/nomarmy/verify"
)

func (m *merge) profiles() []string {
	if m.Profile != "" {
		return []string{m.Profile}
	}
	var names []string
	for _, job := range m.jobs {
		if job.Verification != nil && !slices.Contains(names, job.Verification.Profile) {
			names = append(names, job.Verification.Profile)
		}
	}
	if names == nil {
		return []string{""}
	}
	return names
}

func (m *merge) verify(ctx context.Context) error {
	if m.tip == m.before {
		return nil
	}
	tree, err := m.store.TreeOf(m.tip)
	if err != nil {
		return err
	}
	for _, profile := range m.profiles() {
		change, err := frozen.Between(ctx, m.store, m.before, tree)
		if err != nil {
			return err
		}
		change.BaseRef, m.paths = m.Into, nil
		for _, file := range change.Files {
			m.paths = append(m.paths, file.Paths()...)
		}
		if err := m.judge(ctx, change, profile); err != nil {
			return err
		}
		if err := m.conclude(ctx, m.result.Report); err != nil {
			return err
		}
	}
	return nil
}

func (m *merge) judge(ctx context.Context, change *frozen.Change, profile string) error {
	rules, err := m.repo.checkoutRules(change.Old)
	if err != nil {
		return err
	}
	v, err := m.repo.planVerification(rules.contract, change.Old, verify.Options{Profile: profile})
	if err != nil {
		return err
	}
	if v.local, err = m.repo.localFile(ctx, true); err != nil {
		return err
	}
	if v.grant, err = m.repo.checkoutGrant(ctx, v.local, change.Store, change.Old); err != nil {
		return err
	}
	// Each job has had its own revert check, and one of them together would prove less.
	v.plan.NoRegression, v.plan.ArtifactDir = true, filepath.Join(m.repo.jobs().Path(m.Jobs[0]), "integration")
	report := rules.govern(change)
	if err = v.judge(ctx, change, report); err == nil {
		m.result.Report = report
	}
	return err
}

func (m *merge) conclude(ctx context.Context, report *verify.Report) error {
	if v := report.Verification; v.Status != verify.Pass {
		return refuse(verify.VerdictBlocked, "the merged tree's verification did not pass: %s", v.Reason)
	}
	for _, f := range report.Findings {
		if f.Level == verify.Blocked || f.Level == verify.Human && !m.accepted(f) {
			return refuse(f.Level.Verdict(), "the merged tree has a new finding, %s: %s", strings.TrimSpace(string(f.Kind)+" "+f.Path), f.Message)
		}
		if f.Level == verify.Human && f.Path != "" {
			if err := m.requireOnlyJobsEdit(ctx, f.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// requireOnlyJobsEdit keeps the acceptance of a job's edit from covering another commit's edit of that file.
func (m *merge) requireOnlyJobsEdit(ctx context.Context, path string) error {
	var judged []string
	for _, job := range m.jobs {
		judged = append(judged, job.Commit)
	}
	edits, err := m.repo.git.Output(ctx, slices.Concat(
		[]string{"rev-list", "--no-merges", "--full-history", "^" + string(m.before)}, judged, []string{"--", ":(top,literal)" + path})...)
	for commit := range strings.FieldsSeq(string(edits)) {
		if !slices.Contains(judged, commit) {
			return refuse(verify.VerdictHuman, "%s needs a person, and the commit %.10s, which no accepted job made, edits it too", path, commit)
		}
	}
	return err
}

// accepted reports whether a job had this finding, and so, being past its gate, a person's acceptance of it.
func (m *merge) accepted(f verify.Finding) bool {
	return slices.ContainsFunc(m.jobs, func(job *JobRecord) bool {
		return slices.ContainsFunc(job.Findings, func(seen verify.Finding) bool {
			same := seen.Kind == f.Kind && seen.Path == f.Path && seen.Symbol == f.Symbol && seen.Message == f.Message
			return seen.Level == verify.Human && (same || seen.Fingerprint == f.Fingerprint)
		})
	})
}
