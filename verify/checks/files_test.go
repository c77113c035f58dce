package checks_test

import (
	"testing"

	"github.com/nomarmy/nomarmy/verify/checks"
	"github.com/nomarmy/nomarmy/verify/checktest"
)

func TestStrayFiles(t *testing.T) {
	checktest.Run(t, "testdata/stray/*", checks.StrayFiles())
}

func TestRewrittenChecks(t *testing.T) {
	checktest.Run(t, "testdata/rewritten/*", checks.RewrittenChecks())
}

func TestRunnerConfig(t *testing.T) {
	checktest.Run(t, "testdata/runner/*", checks.RunnerConfig())
}

func TestSilencedChecks(t *testing.T) {
	checktest.Run(t, "testdata/silenced/*", checks.SilencedChecks())
}
