package pipeline

import (
	"context"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks"
)

// floorKinds are the trust checks that a policy's own rules drive. Each has the name of its kind.
var floorKinds = []verify.Kind{verify.KindSensitivePath, verify.KindSensitiveContent, verify.KindCodeowners}

// Inspect runs the checks on a change under its contract and the policy, and adds their findings to the report.
func Inspect(ctx context.Context, change *verify.Change, all []verify.Check, report *verify.Report, more ...verify.Finding) error {
	findings, err := verify.Inspect(ctx, change, all...)
	if err != nil {
		return err
	}
	binding, err := inspectFloor(ctx, change)
	if err != nil {
		return err
	}
	// Where both say the same, the policy's word stands.
	findings = slices.DeleteFunc(append(findings, more...), func(f verify.Finding) bool {
		return slices.ContainsFunc(binding, func(b verify.Finding) bool {
			return b.Kind == f.Kind && b.Path == f.Path && b.Line == f.Line && b.Message == f.Message && b.Level >= f.Level
		})
	})
	report.Add(change.Contract, findings...)
	if len(binding) > 0 {
		report.Add(nil, binding...)
	}
	report.Locate(change)
	return nil
}

// inspectFloor gives the findings of the policy's rules, which no waiver covers.
func inspectFloor(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	floor := change.Contract.Floor
	if floor == nil {
		return nil, nil
	}
	under := *change
	under.Contract = &config.Contract{Trust: floor.Trust, Rules: floor.Rules}
	own := slices.DeleteFunc(trust.Checks(), func(c verify.Check) bool { return !slices.Contains(floorKinds, verify.Kind(c.Name)) })
	findings, err := verify.Inspect(ctx, &under, append(own, checks.Rules())...)
	findings = slices.DeleteFunc(findings, func(f verify.Finding) bool {
		// A file that could not be read matters to the policy only where one of its rules looks.
		return f.Kind == verify.KindUnchecked && f.Path != "" && (f.Level == verify.Info || !slices.ContainsFunc(floor.Rules, func(rule config.Rule) bool {
			return len(rule.Paths) == 0 || slices.ContainsFunc(rule.Paths, func(p config.Pattern) bool { return p.Guards(f.Path) })
		}))
	})
	for i := range findings {
		findings[i].Policy = true
	}
	return findings, err
}
