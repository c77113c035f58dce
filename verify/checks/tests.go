package checks

import (
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/stubs"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suitediff"
)

// testChecks are the checks on what the tests still check.
func testChecks() []verify.Check {
	return []verify.Check{
		// One check gives both kinds, since both read one comparison of the suites.
		{Name: "test-skipped and test-weakened", Run: suitediff.Compare, InParts: true},
		{Name: string(verify.KindImportStubbed), Run: stubs.Find, InParts: true},
	}
}
