package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

const citationsTimeout = 45 * time.Second

// A Citation is something that a scout says, with the lines that it cites for it.
type Citation struct {
	Claim string
	// Path and Line say where Text starts.
	Path string
	Line int
	Text string
}

// CheckCitations returns a finding for each claim that its cited text does not
// support. A claim with several citations is judged on all of them together.
// The only error is the context's.
func (p Panel) CheckCitations(ctx context.Context, citations []Citation) (findings []verify.Finding, _ error) {
	var claims [][]Citation
	places := map[string]int{}
	for _, c := range citations {
		if _, seen := places[c.Claim]; !seen {
			places[c.Claim], claims = len(claims), append(claims, nil)
		}
		claims[places[c.Claim]] = append(claims[places[c.Claim]], c)
	}
	for _, m := range p {
		if m.Runs(config.CheckScoutCitations) {
			findings = append(findings, m.checkClaims(ctx, claims)...)
		}
	}
	return findings, ctx.Err()
}

// checkClaims asks about each claim alone, so that no other's lines can vouch for it.
func (m Member) checkClaims(ctx context.Context, claims [][]Citation) []verify.Finding {
	ctx, cancel := context.WithTimeoutCause(ctx, citationsTimeout, fmt.Errorf("it took more than %s", citationsTimeout))
	defer cancel()
	found, faults := make([][]verify.Finding, len(claims)), make([]error, len(claims))
	var asking errgroup.Group
	asking.SetLimit(4)
	for i, cited := range claims {
		asking.Go(func() error {
			found[i], faults[i] = m.checkClaim(ctx, cited)
			return nil
		})
	}
	_ = asking.Wait() // no task returns an error
	findings := slices.Concat(found...)
	if err := cmp.Or(faults...); err != nil {
		findings = append(findings, m.failed("every citation", err))
	}
	return findings
}

func (m Member) checkClaim(ctx context.Context, citations []Citation) ([]verify.Finding, error) {
	first, cited := citations[0], map[string]string{}
	for _, c := range citations {
		cited[secrets.Redact(fmt.Sprintf("%s:%d", c.Path, c.Line))] += secrets.Redact(c.Text)
	}
	claim := secrets.Redact(first.Claim)
	evidence := encode(struct {
		Claim string            `json:"claim"`
		Cited map[string]string `json:"cited"`
	}{claim, cited})
	return m.ask(ctx, SubjectCitation, evidence, []doubt{{
		trust.Question{ID: "unsupported", Text: "Is it true that the `cited` lines contradict the `claim`, or do not show what it says?"},
		verify.Finding{
			Kind: verify.KindClaimContradicted, Path: first.Path, Line: first.Line,
			Message: fmt.Sprintf("the cited lines do not support %.200q", claim),
		},
	}})
}
