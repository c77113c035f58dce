package scan_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/scan"
)

func TestATrialMendsTheProposal(t *testing.T) {
	const ci = ".gitlab-ci.yml"
	pass := scan.Outcome{Passed: true, Passes: 100, Took: time.Second}
	failing := func(passes int, message string) scan.Outcome {
		failures := []scan.Failure{{Test: "TestA", Error: message, Excusable: true}}
		return scan.Outcome{Failed: "x", Passes: passes, Took: time.Second, Failures: failures}
	}
	unless := func(works func(*config.Contract) bool, otherwise scan.Outcome) func(*config.Contract) scan.Outcome {
		return func(c *config.Contract) scan.Outcome {
			if works(c) {
				return pass
			}
			return otherwise
		}
	}
	always := func(o scan.Outcome) func(*config.Contract) scan.Outcome {
		return func(*config.Contract) scan.Outcome { return o }
	}
	runs := func(part string) func(*config.Contract) bool {
		return func(c *config.Contract) bool {
			return strings.Contains(strings.Join(c.Verification["quick"].Commands, ";"), part)
		}
	}
	golang, plainGo := tree{"go.mod": ""}, "verification: {quick: {commands: [go test ./...]}}\n"
	node := tree{"package.json": `{"scripts": {"test": "jest", "build": "tsc"}}`, ci: "t: {script: [npm run build, npm test]}"}
	for name, test := range map[string]struct {
		files tree
		run   func(*config.Contract) scan.Outcome
		want  string
	}{
		"a few failures":    {golang, always(failing(99, "got 1")), plainGo + "known_failures: [{test: TestA, reason: " + knownReason + "}]"},
		"too many failures": {golang, always(failing(9, "got 1")), plainGo},
		"a missing module":  {golang, always(failing(99, "ModuleNotFoundError: x")), plainGo},
		"no connection":     {golang, always(failing(99, "dial tcp: connection refused")), plainGo},
		"a needless build":  {node, always(pass), "verification: {quick: {commands: [npm test]}}"},
		"a needed build":    {node, unless(runs("build"), failing(0, "x")), "verification: {quick: {commands: [npm run build, npm test]}}"},
		"a database from compose": {
			tree{"go.mod": "", "compose.yml": "services: {db: {image: postgres}}"},
			unless(func(c *config.Contract) bool { return c.Verification["quick"].NeedsServices() }, failing(0, "connection refused")), `
verification: {quick: {environment: integration, commands: [go test ./...]}}
environment: {compose: {file: compose.yml}, services: {db: {source: compose, service: db, port: 5432}}}`,
		},
		"an embedded front end": {
			golang, unless(func(c *config.Contract) bool { return len(c.Environment.Setup) > 0 },
				scan.Outcome{Failed: "x", Took: time.Second, Output: "ui/embed.go:9:12: pattern all:dist: no matching files found"}),
			plainGo + "environment: {setup: [mkdir -p ui/dist && touch ui/dist/index.html]}",
		},
		"images that need an engine": {
			tree{"go.mod": "", ci: "t: {services: [postgis/postgis:17, minio/minio], script: go test ./...}"},
			unless(func(c *config.Contract) bool { return len(c.Environment.Services) == 1 }, scan.Outcome{Reason: "no engine"}), `
verification: {quick: {environment: integration, commands: [go test ./...]}}
environment: {services: {postgis: {source: image, image: postgres, port: 5432}}}`,
		},
		"set-up that fails": {
			tree{"go.mod": "", ci: "t: {script: [cp a b, go test ./...]}"},
			unless(func(c *config.Contract) bool { return len(c.Environment.Setup) == 0 }, scan.Outcome{Failed: "cp a b"}), plainGo,
		},
		"a slow suite": {
			tree{"requirements.txt": "", "tests/test_a.py": "", ci: "t: {script: [pytest -q tests]}"},
			always(scan.Outcome{Passed: true, Took: 3 * time.Minute}), `
verification:
  quick: {commands: ["pytest ${NOMARMY_AFFECTED_TEST_FILES:-tests} -q"], command_timeout_seconds: 720}
  full: {commands: [pytest -q tests], command_timeout_seconds: 720}
environment: {python: {requirements: [requirements.txt]}}`,
		},
		"a slow script that would take the selection for files to ignore": {
			tree{"package.json": `{"scripts": {"test": "jest --testPathIgnorePatterns e2e"}}`},
			always(scan.Outcome{Passed: true, Took: 3 * time.Minute}), "verification: {quick: {commands: [npm test], command_timeout_seconds: 720}}",
		},
		"one suite of two has a test that needs the network": {
			tree{"go.mod": "", "a.go": "", "web/package.json": `{"scripts": {"test": "jest"}}`},
			unless(runs("npm test"), failing(99, "lookup example.com on [::1]:53: connection refused")), `
verification: {quick: {commands: [{run: go test ./..., paths: ["**/*.go"]}, {run: npm test, dir: web, paths: ["web/**"]}]}}`,
		},
		"a release of Python that only CI names": {
			tree{"requirements.txt": "", ".github/workflows/t.yml": setUpPython}, always(pass),
			plainPytest + "environment: {python: {version: '3.10', requirements: [requirements.txt]}}",
		},
		"a release of Python that the project names": {
			tree{"requirements.txt": "", ".python-version": "3.12", ".github/workflows/t.yml": setUpPython}, always(pass),
			plainPytest + "environment: {python: {requirements: [requirements.txt]}}",
		},
		"packages that a substitution lists": {
			tree{"go.mod": "", ci: "t: {script: ['go test `go list ./...`']}"},
			unless(func(c *config.Contract) bool { return !runs("go list")(c) }, failing(0, "x")), plainGo,
		},
		"one suite of two fails": {
			tree{"go.mod": "", "web/package.json": `{"scripts": {"test": "jest"}}`}, unless(runs("go test"), failing(0, "x")),
			"verification: {quick: {commands: [go test ./...]}, failing: {commands: [{run: npm test, dir: web}]}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := survey(t, test.files, nil)
			run := func(_ context.Context, c *config.Contract) (scan.Outcome, error) { return test.run(c), nil }
			if err := s.Try(t.Context(), run, 0); err != nil {
				t.Fatal(err)
			}
			text, err := s.Proposal()
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(parse(t, policy+test.want), parse(t, string(text))); diff != "" {
				t.Error(diff)
			}
			if drift := survey(t, test.files, parse(t, string(text))).Drift(); len(drift) > 0 {
				t.Errorf("a new contract has drifted: %v", drift)
			}
		})
	}
}

func TestATrialNamesWhatAFailingTestLacks(t *testing.T) {
	for message, want := range map[string]string{
		"Error Trace: a_test.go:4\n  dial tcp: connection refused": "TestA: dial tcp: connection refused",
		"lookup example.com on [::1]:53: refused":                  "need the network, so list them under known_failures if they may fail offline: TestA",
	} {
		s := survey(t, tree{"go.mod": ""}, nil)
		outcome := scan.Outcome{Failed: "x", Passes: 99, Took: time.Second, Failures: []scan.Failure{{Test: "TestA", Error: message, Excusable: true}}}
		if err := s.Try(t.Context(), func(context.Context, *config.Contract) (scan.Outcome, error) { return outcome, nil }, 0); err != nil {
			t.Fatal(err)
		}
		if got := s.Trials[0].Result; !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}

const knownReason = "failed on the base when this contract was proposed"

const setUpPython = `on: push
jobs: {t: {steps: [{uses: actions/setup-python@v5, with: {python-version: "3.10.4"}}, {run: pytest}]}}`

const plainPytest = `verification: {quick: {commands: [pytest]}}
trust: {sensitive: [{paths: [.github/workflows/**], reason: deploys and CI}]}
`
