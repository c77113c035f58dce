package runner

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/internal/shell"
)

func TestEachRunnerGetsTestsInItsOwnForm(t *testing.T) {
	tree := fstest.MapFS{"src/shop/__init__.py": {}, "tool/go.mod": {}, "e2e/a_test.go": {Data: []byte("//go:build e2e")}}
	for _, c := range [][3]string{
		{"go test", "a/a_test.go a/b_test.go tool/a_test.go e2e/a_test.go", "./a ./e2e/..."},
		{"uv run pytest", "tests/test_a.py", "tests/test_a.py"},
		{"python manage.py test", "src/shop/tests.py tests/test_a.py", "shop.tests tests.test_a"},
		{"./gradlew test", "src/test/java/a/ATest.java", "--tests ATest"},
		{"./gradlew test", "a/src/test/java/ATest.java b/src/test/java/BTest.java", ""},
		{"mvn test", "a/ATest.java b/BTest.kt", "-Dtest=ATest,BTest -Dsurefire.failIfNoSpecifiedTests=false"},
	} {
		files := strings.Fields(c[1])
		if got := strings.Join(ArgumentsFor(shell.Calls(".", c[0])).Spell(tree, files, files), " "); got != c[2] {
			t.Errorf("%s gets %q, want %q", c[0], got, c[2])
		}
	}
}

func TestAFocusCanOnlyAddToTheFilesThatACommandNames(t *testing.T) {
	tree := fstest.MapFS{"package.json": {Data: []byte(`{"scripts": {"test": "vitest run", "one": "jest a.test.js"}}`)}}
	for script, want := range map[string]bool{
		"npx vitest run src/a.test.ts": true, "npm run one": true, "npm test -- src": true, "npx vitest run $FILES": true,
		"npm test": false, "npx vitest run --config unit.ts": false, "pnpm run test": false, "pytest tests": false,
	} {
		if got := NamesItsFiles(shell.Follow(t.Context(), tree, []string{script}, nil).Calls); got != want {
			t.Errorf("%q: got %v", script, got)
		}
	}
}
