package config

import (
	"slices"
	"strings"
)

// KnownFailure names a test that already fails on the base, or fails there by chance.
type KnownFailure struct {
	// Test is the name as a report gives it. It also covers the test's cases and subtests.
	Test   string `yaml:"test" json:"test" want:"required"`
	Reason string `yaml:"reason" json:"reason" want:"required"`
}

// Covers reports whether the entry is any of the names that one test goes by.
func (k KnownFailure) Covers(names ...string) bool {
	return slices.Contains(names, strings.TrimSpace(k.Test))
}

func (k KnownFailure) check(at place) {
	checkLine(k.Test, at.Key("test"))
	checkLine(k.Reason, at.Key("reason"))
}
