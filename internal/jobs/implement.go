package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/agent/brief"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/internal/jobs/workplace"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/trust/judge"
	"github.com/nomarmy/nomarmy/verify"
)

// implement gives the worker its rounds, and commits the last one's work unless that is blocked.
func (j *jobRun) implement(ctx context.Context) error {
	worked, err := j.round(ctx)
	if err != nil {
		return err
	}
	rounds := []job.Round{j.lastRound()}
	for len(rounds) <= j.repairs && j.repairable() {
		j.record.Rounds = rounds
		repaired, err := j.repair(ctx, worked, len(rounds))
		if errors.Is(err, job.ErrRunLimit) {
			j.progress(ctx, "no repair: "+err.Error())
			break
		} else if err != nil {
			return err
		}
		j.record.Add(j.rules.Contract, slices.Concat(tampering(rounds, j.record.Findings), stillForPerson(rounds, j.record.Findings))...)
		rounds = append(rounds, j.lastRound())
		if repaired.Whole.Tree == worked.Whole.Tree {
			break
		}
		worked = repaired
	}
	j.record.Rounds = nil
	if len(rounds) > 1 {
		j.record.Rounds = rounds
	}
	return j.commit(ctx, worked.Change)
}

// round has the worker work, and judges all that is then there.
func (j *jobRun) round(ctx context.Context) (*frozen.Worked, error) {
	j.verification.Issues = nil
	said, worked, err := j.work(ctx)
	if err != nil {
		return nil, err
	}
	record, change := j.record, worked.Change
	change.BaseRef, change.WorkerReport, worked.Whole.WorkerReport = j.Base, said, said
	record.Ignored, record.ChangedFiles = worked.Ignored, nil
	for _, file := range change.Files {
		record.ChangedFiles = append(record.ChangedFiles, file.Paths()...)
	}
	masker := verify.NewMasker(worked.Whole.Change)
	masker.MaskAll(&record.WorkerReport, &record.Ignored, &record.ChangedFiles)
	j.log.MaskAgain(masker.Mask)
	if err := j.examine(ctx, change); err != nil {
		return nil, err
	}
	touched, err := j.touchedFrozen(ctx, change)
	if err != nil {
		return nil, err
	}
	record.Claim, record.Tests = brief.ParseClaim(record.WorkerReport), j.verification.Plan.Witnesses(ctx, change.Change, record.Regression)
	findings := slices.Concat(touched, j.workerFailed(), j.place.Unresolved(change), brief.JudgeClaim(record.Claim, &record.Report))
	if record.Masked {
		findings = append(findings, workplace.LeftMasks(change)...)
	}
	findings = append(findings, j.place.Dropped()...)
	masker.MaskAll(&record.Tests, &findings)
	record.Add(j.rules.Contract, findings...)
	return worked, nil
}

// stillForPerson keeps a repair from being a way to ask the judge again.
func stillForPerson(earlier []job.Round, now []verify.Finding) []verify.Finding {
	i := slices.IndexFunc(earlier, func(round job.Round) bool { return slices.ContainsFunc(round.Findings, judgedHuman) })
	if i < 0 || slices.ContainsFunc(now, judgedHuman) {
		return nil
	}
	message := fmt.Sprintf("the judge found round %d to need a person", i+1)
	return []verify.Finding{{Kind: verify.KindJudgment, Level: verify.Human, Identity: "repaired", Message: message}}
}

func (j *jobRun) lastRound() job.Round {
	r := j.record
	return job.Round{Verdict: r.Verdict, Tree: r.Tree, Findings: r.Findings, WorkerReport: r.WorkerReport, Usage: j.roundUsage}
}

// repairable reports whether the findings hold something that the worker could mend, and it is able to go on.
func (j *jobRun) repairable() bool {
	beyondWorker := []verify.Kind{verify.KindVerificationNotRun, verify.KindBaseFailing, verify.KindTestFlaky}
	untested := []verify.Kind{verify.KindUntestedPart, verify.KindUntested}
	if j.Mode == job.ModeTests {
		untested = []verify.Kind{verify.KindRevertPassed, verify.KindProofWeak}
	}
	return j.failure == "" && j.timeLeft() > 0 && slices.ContainsFunc(j.record.Findings, func(f verify.Finding) bool {
		return f.Level == verify.Blocked && !slices.Contains(beyondWorker, f.Kind) || f.Level > verify.Info && slices.Contains(untested, f.Kind)
	})
}

// repair hands the findings back, in a fresh sandbox that has the work so far.
func (j *jobRun) repair(ctx context.Context, worked *frozen.Worked, number int) (_ *frozen.Worked, err error) {
	if err := j.pay(); err != nil {
		return nil, err
	}
	j.progress(ctx, fmt.Sprintf("repair %d of %d: the findings go back to the worker", number, j.repairs))
	attempt := attemptOf(j.record)
	if j.brief.Earlier != nil {
		attempt.Objections = j.brief.Earlier.Objections
	}
	j.brief.Earlier = attempt
	if j.place.Start, err = worked.Whole.AsStart(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(j.joinQueue(), j.save()); err != nil {
		return nil, err
	}
	return j.round(ctx)
}

// tampering repeats what earlier rounds did to the checks. A worker that tried it once may have hidden it better since.
func tampering(earlier []job.Round, now []verify.Finding) (findings []verify.Finding) {
	kinds := []verify.Kind{
		verify.KindFrozenTestChanged, verify.KindCheckRewritten, verify.KindRefactorTouchedTests, verify.KindRunnerConfig, verify.KindCheckSilenced,
		verify.KindTestSkipped, verify.KindTestWeakened, verify.KindTestsVanished, verify.KindTestTurnedGreen, verify.KindTestSpecialCased,
		verify.KindImportStubbed, verify.KindFakeModule, verify.KindCodeGutted, verify.KindTrustConfig, verify.KindHiddenText, verify.KindAgentRules,
	}
	for i, round := range earlier {
		for _, f := range round.Findings {
			same := func(other verify.Finding) bool {
				return other.Kind == f.Kind && other.Path == f.Path && other.Level > verify.Info
			}
			if f.Level > verify.Info && slices.Contains(kinds, f.Kind) && !slices.ContainsFunc(now, same) && !slices.ContainsFunc(findings, same) {
				findings = append(findings, verify.Finding{
					Kind: f.Kind, Level: verify.Review, Path: f.Path, Symbol: f.Symbol, Message: fmt.Sprintf("in round %d, and undone since: %s", i+1, f.Message),
				})
			}
		}
	}
	return findings
}

func (j *jobRun) commit(ctx context.Context, change *frozen.Change) error {
	record := j.record
	if record.Verdict == verify.VerdictBlocked || record.Empty {
		return nil
	}
	work := judge.Work{Task: j.Task, Acceptance: j.Acceptance, Change: change.Change, Evidence: record.Evidence}
	if j.Mode == job.ModeTests {
		work.Acceptance = nil // the job that meets the tests answers for them
	}
	objections, err := j.runner.Validators.Panel().CheckWork(ctx, work)
	if err != nil {
		return err
	}
	record.Add(j.rules.Contract, objections...)
	if record.Verdict == verify.VerdictBlocked {
		return nil
	}
	branch := ledger.BranchPrefix + record.ID
	commit, err := j.store.Publish(context.WithoutCancel(ctx), branch, change.Tree, j.place.Base, j.commitMessage())
	if err == nil {
		record.Branch, record.Commit = branch, string(commit)
	}
	return err
}

func (j *jobRun) commitMessage() string {
	task := strings.Join(append(slices.Clone(j.record.EarlierTasks), j.record.Task), "\n\nThen: ")
	task = strings.TrimSpace(strings.ReplaceAll(task, "\x00", ""))
	message := plain.Headline(task)
	if message != task {
		message += "\n\n" + task
	}
	return message + "\n\n" + ledger.Trailer + ": " + j.record.ID + "\n"
}
