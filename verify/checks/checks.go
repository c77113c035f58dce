// Package checks holds the built-in checks for secrets and tampering. They only
// read a change, and need no sandbox, set-up or model.
package checks

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify"
)

// All returns every built-in check.
func All() []verify.Check {
	all := slices.Concat(fileChecks(), testChecks(), codeChecks(), damageChecks(), []verify.Check{Rules()})
	for i := range all {
		all[i].Timeout = verify.CheckTimeout
	}
	return all
}
