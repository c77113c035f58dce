package e2e

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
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
