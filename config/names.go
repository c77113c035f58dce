package config

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// Names are what a contract can refer to beyond itself.
type Names struct {
	// Harnesses are all that the catalogue has.
	Harnesses []string
	// Kinds are the built-in kinds of finding. A custom check may raise
	// others, so only a near miss of one of these is an error.
	Kinds []string
}

// ParseContract is [ParseContract], and also reports each name that is unknown or misspelt.
func (n Names) ParseContract(name string, data []byte) (*Contract, error) {
	return loaded(strictyaml.Decode(name, data, n.check))
}

// ReadContract is [ReadContract], and also reports each name that is unknown or misspelt.
func (n Names) ReadContract(path string) (*Contract, error) {
	return loaded(strictyaml.Load(path, n.check))
}

func (n Names) check(c *Contract, at place) {
	c.check(at)
	checkEach(c.Harnesses, at.Key("harnesses"), n.checkHarness)
	checkEach(c.ExcludeHarnesses, at.Key("exclude_harnesses"), n.checkHarness)
	for _, rule := range c.Rules {
		if len(n.Kinds) > 0 {
			n.Kinds = append(slices.Clip(n.Kinds), rule.ID)
		}
	}
	checkEach(c.Waivers, at.Key("waivers"), n.checkKind)
}

func (n Names) checkHarness(name string, at place) {
	if !slices.Contains(n.Harnesses, name) {
		at.Errorf("no harness is named %q: choose from %s", strictyaml.Name(name), strings.Join(n.Harnesses, ", "))
	}
}

func (n Names) checkKind(w Waiver, at place) {
	if len(n.Kinds) == 0 || len(w.Kind) > 64 || slices.Contains(n.Kinds, w.Kind) {
		return
	}
	typed := strings.ReplaceAll(strings.ToLower(w.Kind), "_", "-")
	distance := func(kind string) int { return levenshtein.ComputeDistance(typed, kind) }
	if meant := slices.MinFunc(n.Kinds, func(a, b string) int { return distance(a) - distance(b) }); distance(meant) <= 2 {
		at.Key("kind").Errorf("unknown kind; did you mean %q?", meant)
	}
}
