package e2e

import (
	"slices"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/verify"
)

// open opens a repository with state, configuration and cache folders of the
// test's own, unless options name them.
func open(t testing.TB, dir string, options nomarmy.Options) *nomarmy.Repo {
	t.Helper()
	for _, folder := range []*string{&options.StateDir, &options.ConfigDir, &options.CacheDir} {
		if *folder == "" {
			*folder = t.TempDir()
		}
	}
	if options.Sandbox == "" {
		options.Sandbox = nomarmy.SandboxLocal
	}
	repo, err := nomarmy.Open(t.Context(), dir, options)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

// raised lists the kinds of a report's findings above info, sorted and once each.
func raised(report *verify.Report) []verify.Kind {
	var kinds []verify.Kind
	for _, f := range report.Findings {
		if f.Level > verify.Info {
			kinds = append(kinds, f.Kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// wantKinds fails unless exactly these kinds were raised.
func wantKinds(t testing.TB, report *verify.Report, kinds ...verify.Kind) {
	t.Helper()
	if slices.Sort(kinds); !slices.Equal(raised(report), kinds) {
		t.Errorf("want %v, got %+v\nverification: %+v", kinds, report.Findings, report.Verification)
	}
}

// calculator is a repository in shell, which needs no toolchain. Its add subtracts.
func calculator(contractExtra string) repotest.Files {
	return repotest.Files{
		".nomarmy.yml":       "verification:\n  quick:\n    commands: ['for t in tests/*_test.sh; do sh \"$t\" || exit 1; done']\n" + contractExtra,
		"add.sh":             "echo $(($1 - $2))\n",
		"tests/zero_test.sh": "test \"$(sh add.sh 1 0)\" = 1\n",
	}
}

// calculatorFix mends add, with a test that catches it.
func calculatorFix() repotest.Files {
	return repotest.Files{"add.sh": "echo $(($1 + $2))\n", "tests/sum_test.sh": "test \"$(sh add.sh 2 3)\" = 5\n"}
}
