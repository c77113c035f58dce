package verify

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/runner"
)

// A CriterionResult says whether one criterion of an acceptance contract holds.
type CriterionResult struct {
	// File is the contract's.
	File     string                 `json:"file"`
	ID       string                 `json:"id"`
	Text     string                 `json:"text"`
	Security bool                   `json:"security,omitempty"`
	Status   config.CriterionStatus `json:"status"`
	// Reason names the proof that decided any status but met.
	Reason string `json:"reason,omitempty"`
}

// A criterionProof is one proof of a criterion, with what has been seen of it.
type criterionProof struct {
	config.Proof
	test    namedTest
	outcome Outcome
	// script runs it alone, with that runner if it is a test. It is empty where no way is known.
	script string
	runner runner.ID
	// unseen is true where no output that we can read would name it.
	unseen bool
	// skipsCase is true where a run left out one of its cases.
	skipsCase bool
}

func (p *criterionProof) isScript() bool { return p.test.opaque && p.script != "" }

// unshown reports whether the test may have passed, and nothing shows it.
func (p *criterionProof) unshown() bool { return p.unseen && p.outcome == NotRun }

const unshownWords = "no output that can be read names it, and it cannot be run alone"

func newProof(ctx context.Context, tree fs.FS, proof config.Proof) *criterionProof {
	p := &criterionProof{Proof: proof, outcome: NotRun, script: proof.Command}
	if proof.Command != "" {
		return p
	}
	p.test = lookUpTest(ctx, tree, TestName{proof.File, proof.Test})
	if facts := p.test.source.Facts(ctx); facts != nil {
		var imports []string
		for _, imported := range facts.Imports {
			imports = append(imports, imported.Module)
		}
		p.runner, p.script = runner.Alone(p.test.source.Path, imports, func(file string) bool {
			_, err := fs.Stat(tree, file)
			return err == nil
		})
	} else if p.test.opaque {
		p.script = runner.ShellTest(p.test.source.Path, p.test.source.Text)
	}
	return p
}

func (p *criterionProof) open() bool {
	return p.outcome == NotRun && (p.Command != "" || !p.test.gone())
}

type criterion struct {
	CriterionResult
	proofs []*criterionProof
}

// gatherCriteria looks up the proofs of the criteria that wanted accepts.
func gatherCriteria(
	ctx context.Context, tree fs.FS, contracts []*config.Acceptance, wanted func(config.Criterion) bool,
) (criteria []criterion, proofs []*criterionProof) {
	for _, contract := range contracts {
		for _, c := range contract.Criteria {
			if !wanted(c) {
				continue
			}
			found := criterion{CriterionResult: CriterionResult{File: contract.File, ID: c.ID, Text: c.Text, Security: c.Security, Status: c.Status}}
			for _, proof := range c.ProvenBy {
				if proof.Applies() && c.Status != config.CriterionRetired {
					found.proofs = append(found.proofs, newProof(ctx, tree, proof))
				}
			}
			criteria, proofs = append(criteria, found), append(proofs, found.proofs...)
		}
	}
	return criteria, proofs
}

// result is that of the worst proof.
func (c criterion) result() CriterionResult {
	result := c.CriterionResult
	if result.Status == config.CriterionRetired {
		return result
	}
	result.Status, result.Reason = config.CriterionUnproven, "it has no proof for this system"
	if len(c.proofs) > 0 {
		result.Status, result.Reason = config.CriterionMet, ""
	}
	for _, p := range c.proofs {
		switch {
		case p.outcome == Pass:
		case p.Command != "":
			result.Status, result.Reason = config.CriterionBroken, "`"+p.Command+"` does not pass"
		case p.test.gone():
			result.Status, result.Reason = config.CriterionMissing, p.test.String()+" is gone"
			return result
		case p.outcome == Fail:
			result.Status, result.Reason = config.CriterionBroken, p.test.String()+" fails"
		case p.unshown():
			result.Status, result.Reason = config.CriterionBroken, p.test.String()+" is not shown to pass: "+unshownWords
		default:
			result.Status, result.Reason = config.CriterionBroken, p.test.String()+" does not run"
		}
	}
	return result
}

// readProofs takes what a run of the profile shows of the tests.
func readProofs(proofs []*criterionProof, run profileRun) {
	for _, p := range proofs {
		if p.Command != "" || p.outcome == Pass || p.test.gone() {
			continue
		}
		outcome := p.test.outcome(run)
		p.unseen = p.script == "" && (run.opaque || p.test.opaque)
		if outcome != NotRun && (p.script == "" || !p.test.mayBeNamesake(run.results)) {
			p.outcome, p.skipsCase = outcome, p.test.skipsCase(run.results)
		}
	}
}

func goOn(runner.Run) bool { return true }

// runAlone runs the open proofs in one sandbox, each by a command of its own. It returns a fault of that sandbox.
func (r *prover) runAlone(ctx context.Context, proofs []*criterionProof) (fault string) {
	plan, t := r.Plan, trial{diff: r.whole, goesOn: goOn, focus: &runner.Focus{}, earlier: map[int]runner.Run{}}
	plan.Profile.Commands, plan.Profile.Scoped = nil, nil
	place := map[*criterionProof]int{}
	for _, p := range proofs {
		id, script := p.runner, p.script
		if script == "" || !p.open() {
			continue
		}
		if !slices.Contains(plan.Profile.Commands, script) {
			plan.Profile.Commands = append(plan.Profile.Commands, script)
		}
		i := len(plan.Setup) + slices.Index(plan.Profile.Commands, script)
		place[p] = i
		for _, d := range p.test.declared {
			wanted := runner.Test{Runner: id, Name: d.title.Part()}
			t.focus.Tests = append(t.focus.Tests, wanted)
			t.earlier[i] = runner.Run{Runners: []runner.ID{id}, Tests: append(t.earlier[i].Tests, wanted)}
		}
	}
	if len(place) == 0 {
		return ""
	}
	r.progress("running the acceptance criteria's proofs")
	run := newProver(ctx, r.change, plan).inSlot(ctx, t)
	for p, i := range place {
		switch command := run.commands[i]; {
		case p.Command == "" && !p.isScript():
			p.outcome = p.test.outcome(profileRun{results: run.each[i]})
			p.skipsCase = p.test.skipsCase(run.each[i]) || len(run.each[i].SkippedAt) > 0
		case command.Status == Pass && command.ExitCode == 0:
			p.outcome = Pass
		case command.Status != NotRun:
			p.outcome = Fail
		}
	}
	if run.status == NotRun || run.failed().Setup {
		return run.reason
	}
	return ""
}

// checkCriteria is [Run] for a plan with Criteria. The profile runs only for a test
// that did not pass alone, since it may need the profile's options.
func checkCriteria(ctx context.Context, change *Change, plan Plan) (Evidence, []Finding, error) {
	r := newProver(ctx, change, plan)
	criteria, proofs := gatherCriteria(ctx, change.New, plan.Criteria, func(config.Criterion) bool { return true })
	evidence := Evidence{Verification: plan.newVerification()}
	evidence.Verification.Reason = r.runAlone(ctx, proofs)
	if evidence.Verification.Reason != "" {
		return evidence, nil, ctx.Err()
	}
	if slices.ContainsFunc(proofs, func(p *criterionProof) bool { return p.Command == "" && p.outcome != Pass && !p.test.gone() }) {
		r.progress("running profile " + plan.ProfileName)
		r.first = r.inSlot(ctx, trial{diff: r.whole, testsOnly: true, goesOn: goOn})
		readProofs(proofs, r.first)
		r.confirmScripts(ctx, proofs)
	}
	evidence.Criteria = []CriterionResult{}
	for _, c := range criteria {
		evidence.Criteria = append(evidence.Criteria, c.result())
	}
	return evidence, nil, ctx.Err()
}

// holdCriteria holds the change to what the base's contracts call met, once the profile has run on it.
func (r *prover) holdCriteria(ctx context.Context, v *Verification) (findings []Finding) {
	contracts, err := config.LoadAcceptance(r.change.Old)
	if err != nil {
		findings = append(findings, Finding{Kind: KindUnchecked, Level: Review, Message: "a base's acceptance contract does not load: " + err.Error()})
	}
	criteria, proofs := gatherCriteria(ctx, r.change.New, contracts, func(c config.Criterion) bool { return c.Status == config.CriterionMet })
	readProofs(proofs, r.first)
	// A run that failed may not have reached them, and is a finding already.
	settled := v.Status == Pass
	if settled {
		if fault := r.runAlone(ctx, proofs); fault != "" {
			settled = false
			findings = append(findings, Finding{Kind: KindUnchecked, Level: Review, Message: "the acceptance criteria could not be run: " + fault})
		}
		r.confirmScripts(ctx, proofs)
	}
	for _, c := range criteria {
		findings = append(findings, r.holdCriterion(ctx, c, settled)...)
	}
	return findings
}

func (r *prover) holdCriterion(ctx context.Context, c criterion, settled bool) (findings []Finding) {
	withdrawn := c.withdrawnBy(r.change)
	if i := slices.IndexFunc(c.proofs, (*criterionProof).unshown); i >= 0 && settled {
		findings = append(findings, Finding{
			Kind: KindUnchecked, Level: Review, Path: c.File, Symbol: c.ID, Identity: "unshown",
			Message: c.proofs[i].test.String() + " is not shown to pass: " + unshownWords + ". Give the criterion a command that runs it",
		})
	}
	c.proofs = slices.DeleteFunc(c.proofs, func(p *criterionProof) bool {
		return p.unshown() || p.open() && !settled || p.Command == "" && p.test.gone() && lookUpTest(ctx, r.change.Old, p.test.TestName).gone()
	})
	finding := Finding{Kind: KindAcceptanceBroken, Level: Review, Path: c.File, Symbol: c.ID}
	if c.Security {
		finding.Level = Human
	}
	switch result := c.result(); {
	case result.Status == config.CriterionBroken || result.Status == config.CriterionMissing:
		finding.Identity, finding.Message = "broken", fmt.Sprintf("%q no longer holds: %s", c.Text, result.Reason)
	case withdrawn:
		finding.Identity, finding.Message = "withdrawn", fmt.Sprintf("the change withdraws %q, or a proof of it, or its mark of security", c.Text)
	default:
		return findings
	}
	return append(findings, finding)
}

// withdrawnBy reports whether a change would free the next one from the criterion.
func (c criterion) withdrawnBy(change *Change) bool {
	file := change.File(c.File)
	if file == nil {
		return false
	}
	contracts, _ := config.LoadAcceptance(change.New) // one that does not load promises nothing
	for _, contract := range contracts {
		i := slices.IndexFunc(contract.Criteria, func(now config.Criterion) bool { return now.ID == c.ID })
		if i >= 0 && contract.File == file.Path {
			now := contract.Criteria[i]
			return now.Status != config.CriterionMet || c.Security && !now.Security || slices.ContainsFunc(c.proofs, func(old *criterionProof) bool {
				return !slices.ContainsFunc(now.ProvenBy, old.keptAs)
			})
		}
	}
	return true
}

func (p *criterionProof) keptAs(now config.Proof) bool {
	return now.Applies() && now.File == p.File && now.Test == p.Test && now.Command == p.Command
}
