package checks

import (
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/gaming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/gutted"
	"github.com/nomarmy/nomarmy/verify/checks/internal/shadow"
	"github.com/nomarmy/nomarmy/verify/checks/internal/unwired"
)

// codeChecks are the checks on production code.
func codeChecks() []verify.Check {
	return []verify.Check{
		{Name: "test-special-cased", Run: gaming.Tricks, InParts: true},
		{Name: "hard-coded-answers", Run: gaming.Answers, InParts: true},
		{Name: "code-gutted", Run: gutted.Find, InParts: true},
		{Name: "unwired-code", Run: unwired.Find, InParts: true},
		{Name: "fake-module", Run: shadow.Find},
	}
}
