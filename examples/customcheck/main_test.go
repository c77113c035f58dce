package main

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestOnlyAReleasedMigrationIsFrozen(t *testing.T) {
	r := repotest.New(t, repotest.Files{"migrations/1.sql": "create table a ();\n"})
	for _, step := range []struct {
		file string
		want bool
	}{{"migrations/2.sql", true}, {"migrations/1.sql", false}} {
		r.Write(repotest.Files{step.file: "create table b ();\n"})
		var out strings.Builder
		permitted, err := run(t.Context(), r.Dir, &out)
		if err != nil || permitted != step.want || strings.Contains(out.String(), "human migration-edited") == step.want {
			t.Errorf("after writing %s: %v, %v\n%s", step.file, permitted, err, out.String())
		}
	}
}
