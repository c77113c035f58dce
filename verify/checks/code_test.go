package checks

import (
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/checktest"
)

func TestProductionCode(t *testing.T) {
	checktest.Run(t, "testdata/code/*.txtar", codeChecks()...)
}
