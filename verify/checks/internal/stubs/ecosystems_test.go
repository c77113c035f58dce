package stubs

import (
	"testing"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

func TestEveryEcosystemHasItsRow(t *testing.T) {
	for _, language := range syntax.Languages() {
		if _, ok := readers[language.Traits().Ecosystem]; !ok {
			t.Errorf("readers has no row for the ecosystem of %s", language)
		}
	}
}
