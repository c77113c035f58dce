package detector_test

import (
	"testing"

	"github.com/nomarmy/nomarmy/trust/detector"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checktest"
)

var check = verify.Check{Name: "detector", Run: detector.Detect}

func TestCases(t *testing.T) { checktest.Run(t, "testdata/*.txt", check) }
