package unwired

import (
	"testing"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

func TestEveryEcosystemHasItsRow(t *testing.T) {
	for _, language := range syntax.Languages() {
		if _, ok := libraries[language.Traits().Ecosystem]; !ok {
			t.Errorf("libraries has no row for the ecosystem of %s", language)
		}
	}
}
