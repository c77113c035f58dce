package harness_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
)

func contract(t testing.TB, text string) *config.Contract {
	t.Helper()
	c, err := config.ParseContract("contract", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want %q in it", err, part)
		}
	}
}

func TestDetect(t *testing.T) {
	repo := tree{
		"go.mod": "", "web/package.json": `{"devDependencies": {"@playwright/test": "1"}}`, "web/yarn.lock": "",
		"docs/requirements.txt": "sphinx", "internal/testdata/Cargo.toml": "", "examples/java/pom.xml": "",
	}
	for rules, want := range map[string][]string{
		"": {"go: go.mod", "node: web/package.json, web/yarn.lock", "browser-playwright: web/package.json depends on @playwright/test"},
		"{harnesses: [mock-oidc], exclude_harnesses: [node, browser-playwright]}": {"go: go.mod",
			"mock-oidc: the contract names it"},
		"{exclude_harnesses: [go, node, browser-playwright], " +
			"verification: {q: {commands: [cd examples/java && mvn test]}}}": {"java: examples/java/pom.xml"},
	} {
		matches, err := harness.Builtin().Detect(repo.fs(), contract(t, rules))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, match := range matches {
			got = append(got, match.Harness.Name+": "+strings.Join(match.Reasons, ", "))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n%s", rules, diff)
		}
	}
}

func TestNamesThatAContractMayNotUse(t *testing.T) {
	catalogue := harness.Builtin()
	if err := catalogue.Add(harness.Harness{Name: "okta", Network: harness.NetworkAllowlist}); err != nil {
		t.Fatal(err)
	}
	for rules, want := range map[string]string{
		"harnesses: [nod]": `"nod"`, "exclude_harnesses: [nod]": `"nod"`, "harnesses: [okta]": "verification_network",
	} {
		_, err := catalogue.Compose(tree{}.fs(), contract(t, rules))
		wantError(t, err, want, "browser-playwright, dotnet, go, gradle, java, mock-oidc, node")
	}
	if slices.ContainsFunc(harness.Builtin().All(), func(h harness.Harness) bool { return h.Name == "okta" }) {
		t.Error("Add changed another catalogue")
	}
}

func load(t *testing.T, files tree) (*harness.Catalogue, error) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, files.fs()); err != nil {
		t.Fatal(err)
	}
	return harness.Load(dir)
}

func TestTheOperatorsHarness(t *testing.T) {
	catalogue, err := load(t, tree{"harnesses/README.md": "", "harnesses/db/harness.yml": `
name: db
detect: [{package: psycopg}]
after: [python]
image: {apt: [libpq-dev], run: [touch /etc/db]}
verification: {db: {environment: integration, commands: [pytest db]}}
requires: {memoryMb: 100, shmMb: 1024}
network: services
services: [{name: db, image: "postgres:16", port: 5432}]
env: {PGHOST: db, PGUSER: test}
`})
	if err != nil {
		t.Fatal(err)
	}
	repo := tree{"requirements.txt": "Psycopg[binary]>=3\n"}.fs()
	plan, err := catalogue.Compose(repo, contract(t, "environment: {env: {PGUSER: mine}, packages: [jq]}"))
	if err != nil {
		t.Fatal(err)
	}
	last := plan.Recipe.Steps[len(plan.Recipe.Steps)-1]
	got := []any{plan.Recipe.Packages, last.Script, last.Root, plan.Env["PGHOST"], plan.Env["PGUSER"], plan.Services[0].Image, plan.Limits.MemoryMB,
		plan.Limits.ShmMB}
	if diff := cmp.Diff([]any{[]string{"jq", "libpq-dev"}, "touch /etc/db", true, "db", "mine", "postgres:16", 0, 1024}, got); diff != "" {
		t.Error(diff)
	}
	if profiles, err := catalogue.Profiles(repo, nil); err != nil || !profiles["db"].NeedsServices() {
		t.Errorf("got %v, %v", profiles, err)
	}
}

func TestFaultyHarnesses(t *testing.T) {
	_, err := load(t, tree{
		"harnesses/stray.yml": "name: stray",
		"harnesses/a/harness.yml": "name: b\ndetect: [{file: x, package: y}]\nimage: {builtin: cobol, apt: [--force]}\nartifacts: [../x]\n" +
			"services: [{name: s, image: 'host:5000/s'}]\nsummery: x\n",
	})
	wantError(t, err, "stray.yml: a harness belongs in", "harness.yml:1", "exactly one of", "must be one of", "one Debian package",
		"inside the repository", "needs network: services", "pinned", "summary")
	wantError(t, harness.Builtin().Add(harness.Harness{Name: "No Good"}), "lower-case")

	catalogue, err := load(t, tree{"harnesses/a/harness.yml": "{name: a, after: [b]}", "harnesses/b/harness.yml": "{name: b, after: [a]}"})
	if err != nil {
		t.Fatal(err)
	}
	_, err = catalogue.Detect(tree{}.fs(), contract(t, "harnesses: [a, b]"))
	wantError(t, err, "cycle: a, b")
}
