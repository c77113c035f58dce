package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/verify"
)

func TestCommandsRunForTheirOwnPaths(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{"api/a.sh": "", "web/b.sh": "", ".nomarmy.yml": `verification:
  quick:
    commands:
      - {run: 'test "$NOMARMY_CHANGED_PRODUCTION_FILES" = a.sh && test -s a.sh', dir: api, paths: [api/**]}
      - {run: 'false', dir: web, paths: [web/**]}
`})
	r.Write(repotest.Files{"api/a.sh": "true"})
	v := verifyTree(t, r, nomarmy.Options{}, verify.Options{NoRegression: true}).Verification
	if v.Status != verify.Pass || v.Commands[1].Status != verify.Skipped {
		t.Errorf("%+v", v)
	}
	r.Write(repotest.Files{"shared.sh": "true"})
	v = verifyTree(t, r, nomarmy.Options{}, verify.Options{NoRegression: true}).Verification
	if v.Commands[1].Status != verify.Fail {
		t.Errorf("a file that no paths cover: %+v", v)
	}
}

func TestOnlyAffectedTestsRun(t *testing.T) {
	t.Parallel()
	// Each test's second line is a comment that holds its shell code.
	const run = `for f in $NOMARMY_AFFECTED_TEST_FILES; do test -f "$f" && sed -n 's/^# //p' "$f" | sh || exit 1; done`
	r := repotest.New(t, repotest.Files{
		"tax.py": "RATE = 1\n", "mail.py": "", "tests/test_mail.py": "import mail\n# false\n", "tests/test_old.py": "import tax\n# true\n",
		".nomarmy.yml": "verification:\n  quick:\n    commands:\n      - |\n        " + run + "\n",
	})
	r.Write(repotest.Files{"tax.py": "RATE = 2\n", "tests/test_tax.py": "import tax\n# grep -q 2 tax.py\n"})
	report := verifyTree(t, r, nomarmy.Options{}, verify.Options{})
	if v := report.Verification; v.Status != verify.Pass || v.Selection.String() != "affected tests only: 2 of 3 files" {
		t.Errorf("%+v, %v", v, v.Selection)
	}
	if report.Regression.Status != verify.Proven {
		t.Errorf("%+v", report.Regression)
	}
	r.Write(repotest.Files{"rates.csv": "2"})
	v := verifyTree(t, r, nomarmy.Options{}, verify.Options{NoRegression: true}).Verification
	if v.Commands[0].Status != verify.Fail || !strings.Contains(v.Selection.Widened, "rates.csv") {
		t.Errorf("changed data: %+v, %v", v, v.Selection)
	}
}

// listingVitest stands in for vitest: it passes the files that it is given, with 300 tests each, but for a new test on the old code.
const listingVitest = `#!/bin/sh
echo " RUN  v3.0.0"
n=0
for file; do
	case $file in *.test.js) ;; *) continue ;; esac
	if grep -q doubles "$file" && ! grep -q 2 tax.js; then
		printf ' FAIL  %s > doubles\nAssertionError: expected 1 to be 2\n      Tests  1 failed\n' "$file"
		exit 1
	fi
	echo " ✓ $file (300 tests)"
	n=$((n + 300 + $(grep -c doubles "$file")))
done
echo "      Tests  $n passed"
`

func TestTheProofLoadsNoFileThatItDoesNotNeed(t *testing.T) {
	t.Parallel()
	const test = "import { rate } from './tax.js'\ntest('is set', () => { expect(rate).toBeGreaterThan(0) })\n"
	for _, arguments := range []string{"tax.test.js", "$NOMARMY_AFFECTED_TEST_FILES"} {
		r := repotest.New(t, repotest.Files{
			".nomarmy.yml": fmt.Sprintf("verification: {quick: {commands: ['chmod +x vitest && PATH=$PWD:$PATH vitest run %s']}}\n", arguments),
			"vitest":       listingVitest, "tax.js": "export const rate = 1\n", "tax.test.js": test, "cart.test.js": test, "mail.test.js": "",
		})
		r.Write(repotest.Files{"tax.js": "export const rate = 2\n", "tax.test.js": test + "test('doubles', () => { expect(rate).toBe(2) })\n"})
		report := verifyTree(t, r, nomarmy.Options{}, verify.Options{})
		if report.Regression.Status != verify.Proven {
			t.Errorf("%s: %+v, %+v", arguments, report.Verification, report.Regression)
		}
		logs, _ := filepath.Glob(filepath.Join(filepath.Dir(report.Verification.Log), "*.log"))
		for _, file := range logs {
			if log, _ := os.ReadFile(file); file != report.Verification.Log && strings.Contains(string(log), "cart.test.js") {
				t.Errorf("%s: %s has a test that nothing asked for:\n%s", arguments, filepath.Base(file), log)
			}
		}
	}
}

// A specWatch notes the last spec, and starts no sandbox.
type specWatch struct {
	sandbox.Backend
	sandbox.Environment
	spec sandbox.Spec
}

func (w *specWatch) Prepare(ctx context.Context, _ sandbox.Recipe) (_ sandbox.Environment, err error) {
	w.Environment, err = w.Backend.Prepare(ctx, sandbox.Recipe{})
	return w, err
}

func (w *specWatch) Start(_ context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	w.spec = spec
	return nil, errors.New("only watching")
}

func TestAWarmUpThatTheChangeAltersIsUntrusted(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{
		".nomarmy.yml": "verification: {quick: {commands: [make test]}}\n", "go.mod": "module shop\n", "Makefile": "test:\n\tgo test ./...\n",
	})
	watch := &specWatch{Backend: local.New(local.Options{CacheDir: t.TempDir()})}
	for makefile, untrusted := range map[string]bool{"test:\n\tgo test -v ./...\n": false, "test:\n\tgo test -gcflags=-N ./...\n": true} {
		r.Write(repotest.Files{"Makefile": makefile})
		_, err := open(t, r.Dir, nomarmy.Options{Backend: watch}).Verify(t.Context(), nomarmy.Target{}, verify.Options{NoRegression: true})
		if err != nil || len(watch.spec.Warm) == 0 || watch.spec.UntrustedWarm != untrusted {
			t.Errorf("%q: %v, %+v", makefile, err, watch.spec)
		}
	}
}
