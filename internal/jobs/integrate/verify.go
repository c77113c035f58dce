package integrate

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

func (m *merge) profiles() []string {
	if m.Profile != "" {
		return []string{m.Profile}
	}
	var names []string
	for _, rec := range m.jobs {
		if rec.Verification != nil && !slices.Contains(names, rec.Verification.Profile) {
			names = append(names, rec.Verification.Profile)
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
	rules, err := m.pipeline.Rules.Checkout(change.Old)
	if err != nil {
		return err
	}
	v, err := m.pipeline.Plan(rules.Contract, change.Old, verify.Options{Profile: profile})
	if err != nil {
		return err
	}
	local, err := m.pipeline.Rules.Local(ctx, true)
	if err != nil {
		return err
	}
	if err := v.TrustCheckout(ctx, local, change.Store, change.Old); err != nil {
		return err
	}
	// Each job has had its own revert check, and one of them together would prove less.
	v.Plan.NoRegression, v.Plan.ArtifactDir = true, filepath.Join(m.ledger.Store().Path(m.Jobs[0]), "integration")
	for _, rec := range m.jobs {
		v.Plan.Frozen, v.Plan.MustPass = append(v.Plan.Frozen, rec.Frozen.Tests...), append(v.Plan.MustPass, rec.Frozen.Files...)
		// A job may have started from their branch without freezing them.
		if rec.Mode == job.ModeTests {
			v.Plan.Frozen, v.Plan.MustPass = append(v.Plan.Frozen, rec.Tests...), append(v.Plan.MustPass, rec.ChangedFiles...)
		}
	}
	v.Plan.Frozen = distinct(v.Plan.Frozen)
	report := rules.Govern(change)
	if err = v.Judge(ctx, change, report); err == nil {
		m.result.Report = report
	}
	return err
}

func distinct(tests []verify.TestName) []verify.TestName {
	slices.SortFunc(tests, func(a, b verify.TestName) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(tests)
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
	for _, rec := range m.jobs {
		judged = append(judged, rec.Commit)
	}
	edits, err := m.ledger.Git.Output(ctx, slices.Concat(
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
	return slices.ContainsFunc(m.jobs, func(rec *job.Record) bool {
		return slices.ContainsFunc(rec.Findings, func(seen verify.Finding) bool {
			same := seen.Kind == f.Kind && seen.Path == f.Path && seen.Symbol == f.Symbol && seen.Message == f.Message
			return seen.Level == verify.Human && (same || seen.Fingerprint == f.Fingerprint)
		})
	})
}
