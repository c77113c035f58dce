package project

import (
	"strings"
	"testing"
)

func TestOnlyCopiesAreVendored(t *testing.T) {
	for file, want := range map[string]bool{
		"vendor/a.php": true, "tools/vendor/github.com/x/a.go": true, "web/static/vendor/a.js": true, "a/node_modules/b/c.js": true,
		"app/vendor/orders.py": false, "vendor.go": false,
	} {
		if IsVendored(file) != want {
			t.Errorf("%s: want %v", file, want)
		}
	}
}

func TestAFileThatRunnersCollectByItsSuffixIsATest(t *testing.T) {
	for file, want := range map[string]Role{"src/user-test.js": Test, "src/ab-test.js": Production, "Shop.Tests/Cart.cs": Test} {
		if got := RoleOf(file); got != want {
			t.Errorf("%s is %s", file, got)
		}
	}
}

func TestStepsTakeTheSettingsAroundThem(t *testing.T) {
	steps, _ := Steps(".gitlab-ci.yml", []byte(`
variables: {A: top}
.database: {services: [postgres:16], allow_failure: true}
.run: &run [pytest]
unit: {extends: .database, variables: {B: own}, script: *run}
`))
	if len(steps) != 1 {
		t.Fatalf("%+v", steps)
	}
	if s := steps[0]; s.Job != "unit" || s.Env["A"]+s.Env["B"] != "topown" || s.Services["postgres"].Image != "postgres:16" || s.Muted == "" {
		t.Errorf("%+v", s)
	}
}

func TestAliasesCannotGrowAPipelineWithoutEnd(t *testing.T) {
	text := "a0: &a0 [x, x]\n"
	for _, n := range strings.Split("01 12 23 34 45 56 67 78 89", " ") {
		text += "a" + n[1:] + ": &a" + n[1:] + " [" + strings.Repeat("*a"+n[:1]+", ", 20) + "x]\n"
	}
	if steps, ok := Steps(".travis.yml", []byte(text+"script: *a9\nloop: &loop {script: *loop}")); !ok || len(steps) > maxAliasedNodes {
		t.Errorf("%d steps, %v", len(steps), ok)
	}
}
