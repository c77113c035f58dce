package checks

import (
	"testing"

	"github.com/nomarmy/nomarmy/verify/checktest"
)

func TestProductionCode(t *testing.T) {
	checktest.Run(t, "testdata/code/*.txtar", codeChecks()...)
}
