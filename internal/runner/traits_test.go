package runner

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestEveryRunnerSetsEveryTrait(t *testing.T) {
	for _, r := range all() {
		for field, value := range reflect.ValueOf(*r).Fields() {
			if value.IsZero() {
				t.Errorf("%s leaves %s unset", r.ID, field.Name)
			}
		}
		if r.ID.runner() != r {
			t.Errorf("two runners are named %s", r.ID)
		}
	}
}

func TestStoredResultsOfAnUnknownRunnerAreRefused(t *testing.T) {
	var run Run
	if json.Unmarshal([]byte(`{"Runners":["pytest"]}`), &run) != nil || json.Unmarshal([]byte(`{"Runners":["other"]}`), &run) == nil {
		t.Errorf("got %+v", run)
	}
}
