package scan_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/harness/scan"
)

type tree map[string]string

func (t tree) fs() fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range t {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func parse(t *testing.T, text string) *config.Contract {
	t.Helper()
	c, err := config.ParseContract("contract", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func survey(t *testing.T, files tree, current *config.Contract) *scan.Survey {
	t.Helper()
	s, err := scan.Repository(harness.Builtin(), files.fs(), current)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// propose returns the proposal as it loads, having seen that it starts without drift.
func propose(t *testing.T, files tree) *config.Contract {
	t.Helper()
	text, err := survey(t, files, nil).Proposal()
	if err != nil {
		t.Fatal(err)
	}
	c := parse(t, string(text))
	if drift := survey(t, files, c).Drift(); len(drift) > 0 {
		t.Errorf("a new contract has drifted: %v\n%s", drift, text)
	}
	return c
}

func ExampleRepository() {
	repo := fstest.MapFS{"go.mod": {}, "auth/login.go": {}, "auth/login_test.go": {}}
	survey, err := scan.Repository(harness.Builtin(), repo, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(survey.Contract.Verification["quick"].Commands, survey.Contract.Trust.Sensitive[0].Paths)
	// Output: [go test ./...] [auth/**]
}

const policy = "policy: {require_verification: true, require_regression_check: true}\n"

func TestProposals(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)
	for name, test := range map[string]struct {
		files tree
		want  string
	}{
		"nothing": {tree{"README": ""}, ""},
		"make":    {tree{"Makefile": "all:\ntest: all\n"}, "verification: {quick: {commands: [make test]}}"},
		"unit tests with coverage, and a job for the browser": {tree{
			"package.json":   `{"scripts": {"test": "jest", "build": "tsc", "test:coverage": "jest --coverage", "test:integration": "jest -c it.js"}}`,
			".gitlab-ci.yml": "a: {script: [npm run build, npm run test:coverage]}\nui: {variables: {LIVE: x}, script: [npm run test:integration]}",
		}, "verification: {quick: {commands: [npm run build, npm test]}}"},
		"fuzzing beside the tests": {
			tree{"go.mod": "", ".gitlab-ci.yml": "t: {script: [go test ./..., go test ./a -fuzz=FuzzA -fuzztime=5s]}"},
			"verification: {quick: {commands: [go test ./...]}}",
		},
		"make in CI": {tree{"requirements.txt": "", "development.txt": "", "test_a.py": "",
			".github/workflows/ci.yml": "jobs: {t: {steps: [{run: pip install -r development.txt}, {run: sudo make test}]}}"}, `
verification: {quick: {commands: [python -m pytest]}}
environment: {python: {requirements: [requirements.txt, development.txt]}}
trust: {sensitive: [{paths: [.github/workflows/**], reason: deploys and CI}]}`},
		"github": {tree{"requirements.txt": "", "ci/needs.txt": "", "test_a.py": "", "db/migrations/1.sql": "", ".github/workflows/ci.yml": `
env: {FORCE_COLOR: 1, MODE: test, KEY: "${{ secrets.KEY }}", DEPLOY: ` + token + `}
jobs:
  lint: {env: {LINT: yes}, steps: [{run: ruff check}]}
  test:
    services:
      db: {image: "postgres:16", env: {POSTGRES_DB: shop}, ports: ["5433:5432"], options: '--health-cmd "pg_isready -q" --health-retries 5'}
    steps:
      - run: pip install -r ci/needs.txt -e ".[gpu,test]"
      - {run: pytest -x, env: {DB: "postgres://localhost:5433/shop"}}
      - run: pytest -k ${{ matrix.k }}
`}, `
verification: {quick: {environment: integration, commands: [python -m pytest]}}
environment:
  env: {MODE: test, DB: "postgres://db:5432/shop"}
  python: {requirements: [requirements.txt, ci/needs.txt], groups: [gpu]}
  services: {db: {source: image, image: "postgres:16", env: {POSTGRES_DB: shop}, port: 5432, health: pg_isready -q}}
trust:
  sensitive:
    - {paths: [db/migrations/**], reason: database migrations}
    - {paths: [.github/workflows/**], reason: deploys and CI}
    - {content: [DROP TABLE, TRUNCATE TABLE], reason: destructive SQL}`},
		"two languages, and a matrix that splits the tests": {tree{
			"go.mod": "", "a/a_test.go": "", "CHANGELOG.md": "", "web/package.json": `{"scripts": {"test": "vitest", "e2e": "playwright test"}}`,
			".github/workflows/ci.yml": `
jobs:
  go:
    strategy: {matrix: {part: [a, b]}}
    steps: [{run: "go test -race ./${{ matrix.part }}/...", env: {DRIVER: "${{ matrix.part == 'a' && '' || 'sqlite' }}"}}]
  web:
    defaults: {run: {working-directory: web}}
    steps:
      - {run: npm test -- --coverage --shard 1/2}
      - {run: npm run e2e}
      - {run: npm test -- --windows, if: runner.os == 'Windows'}
`}, `
verification: {quick: {commands: [{run: go test ./..., paths: ["**/*.go", "*.md"]}, {run: npm test, dir: web, paths: [web/**]}]}}
environment: {env: {DRIVER: sqlite}}
trust: {sensitive: [{paths: [.github/workflows/**], reason: deploys and CI}]}`},
		"a script that also measures, after a migration": {tree{
			"api/pyproject.toml": "[project]\nname = 'a'", "api/tests/test_a.py": "", "api/start.sh": "alembic upgrade head",
			"api/test.sh":          "MODE=ci coverage run -m pytest tests/\ncoverage report",
			"compose.yml":          "services: {db: {image: 'postgres:17'}, cache: {image: redis}}",
			".circleci/config.yml": `jobs: {t: {steps: [run: docker compose up -d db, run: cd api && uv run bash start.sh && uv run bash test.sh]}}`,
		}, `
verification: {quick: {environment: integration, commands: [{run: MODE=ci python -m pytest tests/, dir: api}]}}
environment:
  setup: [cd api && bash start.sh]
  compose: {file: compose.yml}
  services: {db: {source: compose, service: db, port: 5432}}`},
		"one target for two languages": {tree{
			"go.mod": "", "a.go": "", "ui/package.json": `{"scripts": {"test": "vitest"}}`, ".gitlab-ci.yml": "t: {script: make test}",
			"Makefile": "test:\n\tgo test -race -tags x ./...\n\tcd ui && CI=true yarn test\n",
		}, `verification: {quick: {commands: [{run: go test -tags x ./..., paths: ["**/*.go"]}, {run: CI=true yarn test, dir: ui, paths: [ui/**]}]}}`},
		"a suite in several jobs": {tree{
			"package.json": `{"scripts": {"test:app": "jest app", "test:server": "jest server", "test:e2e": "jest e2e"}}`, ".gitlab-ci.yml": `
app: {script: npm run test:app}
e2e: {script: npm run test:e2e}
server: {services: [redis:7], script: npm run test:server}
server-again: {services: [redis:8], script: npm run test:server}
`}, `
verification: {quick: {environment: integration, commands: [npm run test:app, npm run test:server]}}
environment: {services: {redis: {source: image, image: "redis:7", port: 6379}}}`},
		"trust": {tree{"AGENTS.md": "", "docs/auth/a.md": "", "guide/auth/a.md": "", "tests/auth/a.sh": "", "app/permissions.c": "", "app/author.c": ""}, `
trust: {sensitive: [{paths: [app/permissions.c], reason: access control}, {paths: [AGENTS.md], reason: "agents' instructions"}]}`},
		"gitlab": {tree{"package.json": `{"scripts": {"test": "jest", "build": "tsc"}}`,
			".gitlab-ci.yml": "stages: [test]\ntest:\n  services: [redis:7]\n  script:\n    - npm run build\n    - npm test\n"}, `
verification: {quick: {environment: integration, commands: [npm run build, npm test]}}
environment: {services: {redis: {source: image, image: "redis:7", port: 6379}}}`},
		"compose": {tree{"go.mod": "", "compose.yaml": "services: {app: {build: .}, cache: {image: 'redis:7', ports: [{target: 1}]}}"}, `
verification: {quick: {commands: [go test ./...]}, integration: {environment: integration, commands: [go test ./...]}}
environment: {compose: {file: compose.yaml}, services: {cache: {source: compose, service: cache, port: 6379}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(parse(t, policy+test.want), propose(t, test.files)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestANodeReleaseThatOnlyCIKnows(t *testing.T) {
	files := tree{
		"package.json":             `{"scripts": {"test": "jest"}}`,
		".github/workflows/ci.yml": "jobs: {t: {steps: [{uses: actions/setup-node@v4, with: {node-version: 24}}, {run: npm test}]}}",
	}
	if notes := survey(t, files, nil).Notes; len(notes) != 1 || !strings.Contains(notes[0], "Node 24") {
		t.Errorf("got %q", notes)
	}
	files[".nvmrc"] = "24"
	if notes := survey(t, files, nil).Notes; len(notes) > 0 {
		t.Errorf("with a pin, got %q", notes)
	}
}

// The deploy tools are not run: each case lays out the bundle that its tool documents.
func TestABundleProfileMissesAModule(t *testing.T) {
	for name, test := range map[string]struct {
		files        tree
		build, inDir string
	}{
		"sam": {tree{"template.yaml": "Globals: {Function: {Runtime: python3.12}}\nResources:\n" +
			"  Api: {Type: 'AWS::Serverless::Function', Properties: {Handler: app.handler, Role: !Ref R}}"}, "sam build", ".aws-sam/build/Api"},
		"script": {tree{"build-lambda.sh": "pip install -r r.txt -t out"}, "bash build-lambda.sh", "out"},
		"cdk": {tree{"cdk.json": "", "cdk.out/S.template.json": `{"Resources": {"F": {"Properties": {"Handler": "app.handler", "Runtime": "nodejs20.x"},
			"Metadata": {"aws:asset:path": "asset.1"}}}}`}, "npx cdk synth --quiet", "cdk.out/asset.1"},
	} {
		t.Run(name, func(t *testing.T) {
			program, bundle := "python3", tree{"app.py": "import part\ndef handler(): pass", "part.py": ""}
			if name == "cdk" {
				program, bundle = "node", tree{"app.js": "require('./part'); exports.handler = () => {}", "part.js": ""}
			}
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			commands := propose(t, test.files).Verification["bundle"].Commands
			if len(commands) != 2 || commands[0] != test.build {
				t.Fatalf("got %q", commands)
			}
			for _, whole := range []bool{true, false} {
				dir := t.TempDir()
				if err := errors.Join(os.CopyFS(dir, test.files.fs()), os.CopyFS(filepath.Join(dir, test.inDir), bundle.fs())); err != nil {
					t.Fatal(err)
				}
				load := exec.CommandContext(t.Context(), "sh", "-c", commands[1])
				load.Dir = dir
				if output, err := load.CombinedOutput(); (err == nil) != whole {
					t.Errorf("whole bundle: %v, but got %v\n%s", whole, err, output)
				}
				delete(bundle, "part.py")
				delete(bundle, "part.js")
			}
		})
	}
}

func TestDrift(t *testing.T) {
	files := tree{
		"package.json": `{"scripts": {"test": "jest"}}`, "api/go.mod": "", "requirements.txt": "",
		"compose.yml": "services: {db: {image: postgres}}", "serverless.yml": "functions: {a: {handler: a.b}}",
	}
	var got []string
	for _, drift := range survey(t, files, parse(t, `
verification: {quick: {commands: [npm run test:unit, cd old && cargo test]}}
environment:
  setup: [bash tools/gen.sh, node dist/seed.js]
  python: {requirements: [old.txt]}
  compose: {file: compose.yml}
  services: {cache: {source: compose, service: redis}}`)).Drift() {
		got = append(got, drift.Key+" "+drift.Message)
	}
	if diff := cmp.Diff([]string{
		`verification.quick runs the script "test:unit", which package.json lacks`,
		"verification.quick runs tests in old, which is gone",
		"environment.setup runs tools/gen.sh, which is gone",
		"verification no profile runs these tests: cd api && go test ./...",
		"verification no profile builds the bundle: npx serverless package",
		"environment.python.requirements lists old.txt, which is gone",
		"environment.python.requirements does not list requirements.txt",
		`environment.services.cache names the service "redis", which compose.yml lacks`,
		`environment.services does not declare the service "db"`,
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWriteKeepsAnExistingContract(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, ".nomarmy.yaml")
	if err := os.WriteFile(file, []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"mine", "new"} {
		_, err := scan.Write(dir, []byte("new"), want == "new")
		if got, _ := os.ReadFile(file); string(got) != want || errors.Is(err, fs.ErrExist) != (want == "mine") {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

func FuzzProposalsLoad(f *testing.F) {
	f.Add("jobs: {t: {env: {A: b, '1': c}, services: {'a b': redis, c: {ports: [x]}}, steps: [{run: go test}]}}")
	f.Add("services: {'': {image: redis}}\nt: {script: [go test], services: [{name: 'a b'}]}")
	f.Fuzz(func(t *testing.T, text string) {
		files := tree{"go.mod": "", ".github/workflows/a.yml": text, ".gitlab-ci.yml": text, "compose.yml": text, "template.yml": text}
		if _, err := survey(t, files, nil).Proposal(); err != nil {
			t.Error(err)
		}
	})
}
