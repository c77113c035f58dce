package shadow

import (
	"testing"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

func TestEveryEcosystemHasItsRow(t *testing.T) {
	for _, language := range syntax.Languages() {
		if _, ok := finders[language.Traits().Ecosystem]; !ok {
			t.Errorf("finders has no row for the ecosystem of %s", language)
		}
	}
}
