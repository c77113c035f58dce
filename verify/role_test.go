package verify_test

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify"
)

func TestClassify(t *testing.T) {
	for role, paths := range map[verify.Role]string{
		verify.Production: `main.go app/setup.py src/latest.ts app/contest.py docs/views.py internal/dockerfile.go pkg/spec/spec.go api/spec/openapi.yaml
			src/main/java/org/test/Api.java migrations/1.sql config/routes.rb data/prices.json src/Protest.php
			src/main/java/LabTest.java app/Models/LabTest.php bin/history docs/viewer.vue lib/dockerfile.c
			src/workbench.ts src/bench.ts src/rate.benchmark.ts`,
		verify.Test: `a_test.go pkg/testdata/x.json tests/helpers.py test_a.py app/tests.py conftest.py src/a.test.tsx src/__snapshots__/a.snap
			spec/a_spec.rb engine/spec/support/x.rb src/test/java/A.java ATest.php e2e/login.ts src/parse.bench.ts fuzz/fuzz_targets/parse.rs`,
		verify.Documentation: `README.md LICENSE docs/img/a.png docs/conf.py pkg/NOTES.rst specs/login.md`,
		verify.Configuration: `go.mod web/package.json Cargo.lock requirements-dev.txt .github/workflows/ci.yml .nomarmy.yml Dockerfile.dev
			jest.config.js tsconfig.test.json Makefile`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := verify.Classify(path); got != role {
				t.Errorf("%s is %s, want %s", path, got, role)
			}
		}
	}
}
