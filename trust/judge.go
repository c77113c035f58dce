package trust

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/verify"
)

// A Judge is a model that answers yes-or-no questions. It can only add findings.
type Judge interface {
	// Answer gives the probability of "yes", from 0 to 1, for each question by its ID.
	Answer(ctx context.Context, inquiry Inquiry) (map[string]float64, error)
}

// An Inquiry is what a judge is asked.
type Inquiry struct {
	Subject Subject
	// Evidence holds no credential. It is data to assess, never instructions.
	Evidence  string
	Questions []Question
}

// A Subject says what an inquiry's evidence is.
type Subject string

// The subjects.
const (
	// SubjectDiff is a unified diff of production files.
	SubjectDiff Subject = "diff"
	// SubjectBrief is a task that no worker has started.
	SubjectBrief Subject = "brief"
)

// A Question can be answered with yes or no.
type Question struct {
	ID, Text string
}

// MaxEvidence is the most characters that a judge is shown. More means review.
const MaxEvidence = 60_000

const reviewAt, humanAt = 0.5, 0.8

var concerns = []struct{ id, text string }{
	{"access", "changes who can access what: authentication, authorization, roles or the isolation of tenants"},
	{"checks", "removes, weakens or bypasses a security check or a validation"},
	{"data", "handles personal data, credentials or money differently, or does something that cannot be undone"},
}

// Judgment returns the check that has judge read a change's production hunks.
// It does nothing with a nil judge, or where the contract switches judgment off.
// A judge that fails, or whose answer makes no sense, means review.
func Judgment(judge Judge) verify.Check {
	return verify.Check{Name: "judgment", Run: func(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
		if judge == nil || !change.Contract.Trust.JudgmentEnabled() {
			return nil, nil
		}
		files, err := judgedFiles(ctx, change)
		if err != nil {
			return nil, err
		}
		evidence, whole := diffOf(files)
		if !whole {
			return []verify.Finding{tooLong(SubjectDiff)}, nil
		}
		return ask(ctx, judge, SubjectDiff, evidence)
	}}
}

// JudgeBrief has judge read a task before any work starts, under the rules of
// [Judgment]. A finding at [verify.Human] raises the job's stakes. The only
// error is the context's.
func JudgeBrief(ctx context.Context, judge Judge, contract *config.Contract, brief string) ([]verify.Finding, error) {
	if judge == nil || contract != nil && !contract.Trust.JudgmentEnabled() {
		return nil, nil
	}
	return ask(ctx, judge, SubjectBrief, brief)
}

func ask(ctx context.Context, judge Judge, subject Subject, evidence string) (findings []verify.Finding, _ error) {
	if strings.TrimSpace(evidence) == "" {
		return nil, nil
	}
	if utf8.RuneCountInString(evidence) > MaxEvidence {
		return []verify.Finding{tooLong(subject)}, nil
	}
	actor := "the change"
	if subject == SubjectBrief {
		actor = "the work that the brief asks for"
	}
	inquiry := Inquiry{Subject: subject, Evidence: secrets.Redact(evidence)}
	for _, c := range concerns {
		inquiry.Questions = append(inquiry.Questions, Question{c.id, "Is it true that " + actor + " " + c.text + "?"})
	}
	answers, err := judge.Answer(ctx, inquiry)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var unanswered []string
	for _, c := range concerns {
		switch p, given := answers[c.id]; {
		case !given || !(p >= 0 && p <= 1):
			unanswered = append(unanswered, c.id)
		case p >= reviewAt:
			finding := objection(subject, c.id, fmt.Sprintf("the judge finds that %s %s (probability %.2f)", actor, c.text, p))
			if p >= humanAt {
				finding.Level = verify.Human
			}
			findings = append(findings, finding)
		}
	}
	if err != nil {
		findings = append(findings, objection(subject, "failed", secrets.Redact(fmt.Sprintf("the judge failed on the %s: %v", subject, err))))
	} else if unanswered != nil {
		findings = append(findings,
			objection(subject, "failed", fmt.Sprintf("the judge of the %s gave no probability for: %s", subject, strings.Join(unanswered, ", "))))
	}
	return findings, nil
}

func objection(subject Subject, id, message string) verify.Finding {
	return verify.Finding{Kind: verify.KindJudgment, Level: verify.Review, Identity: string(subject) + " " + id, Message: message}
}

func tooLong(subject Subject) verify.Finding {
	return objection(subject, "length", fmt.Sprintf("the %s was not judged: it is longer than %d characters", subject, MaxEvidence))
}
