package verify

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/internal/runner"
)

func TestANamesakeStandsInOnlyForATestWithNoResultOfItsOwn(t *testing.T) {
	results := []runner.Test{
		{Runner: runner.Gradle, Unit: "app.CsvTest", Name: "decodes()"},
		{Runner: runner.Gradle, Unit: "app.XMLTest", Name: "decodes()"},
		{Runner: runner.Gradle, Unit: "app.XMLTest", Name: "encodes()"},
	}
	for file, want := range map[string][]runner.Test{
		"src/test/java/app/XMLTest.java":      results[1:2],
		"src/test/java/app/AbstractTest.java": results[:2],
	} {
		own := []declaredTest{{path: file, name: "decodes", title: runner.NewTitle(file, "decodes", "")}}
		if diff := cmp.Diff(want, resultsOf(own, results)); diff != "" {
			t.Errorf("%s: %s", file, diff)
		}
	}
}
