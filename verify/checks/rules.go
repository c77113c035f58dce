package checks

import (
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/rules"
)

// Rules runs the rules of the change's contract. Each rule's id is the kind of its findings.
func Rules() verify.Check {
	return verify.Check{Name: "rules", Run: rules.Contract, InParts: true}
}
