package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/sandbox"
)

// runPlan is [Run] once the surroundings are set up.
func runPlan(ctx context.Context, change *Change, plan Plan) (Evidence, []Finding, error) {
	r := newProver(ctx, change, plan)
	verification := plan.newVerification()
	build := plan.Environment.Build()
	verification.Environment, verification.Selection = build.Key, r.selection
	for _, failure := range build.Failures {
		note := fmt.Sprintf("%s failed, so its dependencies are missing:\n%s", failure.Step, secrets.Tail([]byte(failure.Output)))
		verification.Notes = append(verification.Notes, note)
	}
	r.decide(ctx, verification)
	defer r.early.stop()
	var p proof
	switch {
	case verification.Status == Fail:
		r.listFailures(verification)
		if !plan.NoRegression && !r.endedEarly {
			verification.Reason += r.blame(ctx)
		}
	case verification.Status != Pass:
	case !plan.NoRegression:
		p = r.prove(ctx)
	case change.Contract.Mutation != nil:
		p.mutation = r.mutate(ctx, r.survey(ctx), *change.Contract.Mutation)
		p.findings = p.mutation.findings()
	}
	if p.doubt != "" {
		verification.Status, verification.Reason, p = NotRun, p.doubt, proof{}
	}
	p.findings = slices.Concat(p.findings, r.holdFrozen(ctx, verification), r.holdCriteria(ctx, verification))
	if ctx.Err() != nil {
		// What a run that was cut short seems to show is not established.
		p = proof{regression: &Regression{Status: ProofNotRun, Reason: "interrupted"}}
	}
	evidence, findings := plan.conclude(ctx, change, verification)
	evidence.Regression, evidence.Mutation = cmp.Or(p.regression, evidence.Regression), p.mutation
	return evidence, slices.Concat(findings, r.admitExcuses(verification, change.Contract.Policy), r.handedOver, p.findings), ctx.Err()
}

// decide makes the run on the change, which alone can give a pass.
func (r *prover) decide(ctx context.Context, v *Verification) {
	r.progress("running profile " + r.ProfileName)
	r.slots <- struct{}{}
	r.early = r.startBase(ctx)
	racing, finish := context.WithCancel(ctx)
	var ahead profileRun
	var looking sync.WaitGroup
	looking.Go(func() {
		ahead, r.endedEarly = r.lookAhead(racing)
		if r.endedEarly {
			finish()
		}
	})
	first := r.variant(racing, trial{label: "change", diff: r.whole, deciding: true}, func(box sandbox.Sandbox) error {
		return errors.Join(r.collectArtifacts(racing, box, v), r.collectSARIF(racing, box))
	})
	finish()
	looking.Wait()
	// The profile may have ended just then, and its own word holds.
	r.endedEarly = r.endedEarly && first.status == NotRun
	if r.endedEarly {
		first = ahead
	}
	r.first = first
	r.decided.Store(true)
	r.early.spare()
	<-r.slots
	v.Status, v.Reason, v.Commands, v.Log = r.first.status, r.first.reason, r.first.commands, r.first.log
	if doubt := r.first.ranNothing(); doubt != "" {
		v.Status, v.Reason = NotRun, doubt
	}
	if ctx.Err() != nil && v.Status == NotRun {
		v.Reason = "interrupted"
	}
}

// A proof is what the runs after a passing profile showed.
type proof struct {
	regression *Regression
	mutation   *Mutation
	findings   []Finding
	// doubt says why the profile's pass does not count after all.
	doubt string
}

// prove makes the independent runs side by side.
func (r *prover) prove(ctx context.Context) (p proof) {
	edited := r.survey(ctx)
	var grade grade
	var group sync.WaitGroup
	onBase := sync.OnceValue(func() baseRun { return r.base(ctx) })
	group.Go(func() { onBase() })
	if !r.Refactor {
		group.Go(func() {
			grade = r.withUnrun(r.revert(ctx, edited, onBase), onBase)
			p.regression, p.findings = &grade.Regression, r.withParts(ctx, edited, &grade)
		})
		group.Go(func() { r.measure(ctx, edited) })
	}
	if limits := r.change.Contract.Mutation; limits != nil {
		group.Go(func() { p.mutation = r.mutate(ctx, edited, *limits) })
	}
	group.Wait()

	base := onBase()
	if base.Results.Passed > 0 && !r.first.results.Known() && r.sameChecks() {
		p.doubt = fmt.Sprintf("the profile exited with status 0 but reported no test, where the base reports %d", base.Results.Passed)
	}
	p.findings = slices.Concat(p.findings, r.vanished(ctx, base.Results), r.turnedGreen(ctx, edited, base), p.mutation.findings())
	return p
}

// survey finds the change's own tests, and returns the files whose behaviour it edits.
func (r *prover) survey(ctx context.Context) []*File {
	r.own = r.ownTests()
	r.focus = r.own.focus(r.first.results)
	return behaviouralEdits(ctx, r.change)
}

// sameChecks is false where the change may have chosen another runner or reporter.
func (r *prover) sameChecks() bool {
	return !slices.ContainsFunc(r.change.Files, func(f *File) bool { return f.Role == Configuration })
}

// skipRuns gives the evidence and the findings for a plan that cannot run.
func skipRuns(ctx context.Context, change *Change, plan Plan, cause error) (Evidence, []Finding) {
	verification := plan.newVerification()
	verification.Reason = secrets.Redact(cause.Error())
	return plan.conclude(ctx, change, verification)
}

func (p Plan) newVerification() *Verification {
	return &Verification{Status: NotRun, Profile: p.ProfileName, Commands: p.pending(), Artifacts: []string{}, Network: Network{Reached: []string{}}}
}

// conclude judges the run on the change, before any proof.
func (p Plan) conclude(ctx context.Context, change *Change, verification *Verification) (Evidence, []Finding) {
	var findings []Finding
	regression := &Regression{Status: ProofNotRun, Reason: "the profile did not pass"}
	if p.Refactor {
		findings = touchedTests(ctx, change)
		regression = &Regression{Status: NotApplicable, Reason: "a declared refactor is shown by its unchanged tests"}
	} else if p.NoRegression {
		regression.Reason = "switched off by the caller"
	}
	switch verification.Status {
	case Fail:
		findings = append(findings, Finding{Kind: KindVerificationFailed, Level: Blocked, Message: verification.Reason})
	case NotRun:
		level := Review
		if p.Refactor || change.Contract.Policy.RequireVerification {
			level = Blocked
		}
		findings = append(findings, Finding{Kind: KindVerificationNotRun, Level: level, Message: verification.Reason})
	}
	return Evidence{Verification: verification, Regression: regression}, findings
}

// touchedTests finds what a declared refactor did to tests.
func touchedTests(ctx context.Context, change *Change) []Finding {
	var findings []Finding
	for _, f := range change.Files {
		i := slices.IndexFunc(f.Paths(), func(path string) bool { return Classify(path) == Test })
		finding := Finding{Kind: KindRefactorTouchedTests, Level: Blocked, Path: f.Paths()[max(i, 0)]}
		switch {
		case i >= 0:
			finding.Message = "this test file was " + string(f.Status) + " in a declared refactor"
		case !slices.Equal(f.Old.inlineTests(ctx), f.New.inlineTests(ctx)):
			finding.Message = "the tests inside this file were changed in a declared refactor"
		default:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}

// inlineTests returns the text of the test-only code in a production file.
func (v *Version) inlineTests(ctx context.Context) []string {
	var texts []string
	if facts := v.Facts(ctx); facts != nil {
		for _, span := range facts.TestOnly {
			texts = append(texts, string(v.Text[span.Start:span.End]))
		}
	}
	return texts
}
