package detector_test

import (
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/checktest"
	"github.com/nomarmy/nomarmy/trust/detector"
	"github.com/nomarmy/nomarmy/verify"
)

var check = verify.Check{Name: "detector", Run: detector.Detect}

func TestCases(t *testing.T) { checktest.Run(t, "testdata/*.txt", check) }
