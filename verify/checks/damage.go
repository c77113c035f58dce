package checks

import (
	"context"
	"errors"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/damage"
	"github.com/nomarmy/nomarmy/verify/checks/internal/dependencies"
	"github.com/nomarmy/nomarmy/verify/checks/internal/rules"
)

// damageChecks are the checks on harm that no test shows.
func damageChecks() []verify.Check {
	return []verify.Check{
		{Name: "data-loss", Run: withBuiltinRules(verify.KindDataLoss, damage.DataLoss)},
		{Name: "dependency-suspect", Run: dependencies.Lookalikes},
		{Name: "undeclared-imports", Run: dependencies.Undeclared, InParts: true},
		{Name: "hidden-text", Run: damage.HiddenText},
		{Name: "agent-rules", Run: damage.AgentRules},
		{Name: "conflict-marker", Run: func(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
			return rules.Builtin(ctx, change, verify.KindConflictMarker)
		}},
	}
}

type search = func(context.Context, *verify.Change) ([]verify.Finding, error)

// withBuiltinRules adds the findings of a kind's rules to those of its code.
func withBuiltinRules(kind verify.Kind, run search) search {
	return func(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
		findings, err := run(ctx, change)
		more, ruleErr := rules.Builtin(ctx, change, kind)
		return append(findings, more...), errors.Join(err, ruleErr)
	}
}
