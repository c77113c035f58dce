package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/verify"
)

func TestABotCanTellErrorsApart(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	r.Git("switch", "--quiet", "--orphan", "stranger")
	r.Commit("other", repotest.Files{"a": "1"})
	r.Git("switch", "--quiet", "main")
	repo, ctx := open(t, r.Dir, nomarmy.Options{}), t.Context()
	failure := func(_ any, err error) error { return err }
	for want, got := range map[error]error{
		nomarmy.ErrNoRef:          failure(repo.Check(ctx, nomarmy.Target{Base: "nowhere"})),
		nomarmy.ErrNoMergeBase:    failure(repo.Check(ctx, nomarmy.Target{Head: "stranger"})),
		nomarmy.ErrUnknownProfile: failure(repo.Verify(ctx, nomarmy.Target{}, verify.Options{Profile: "slow"})),
		nomarmy.ErrUnknownAgent:   failure(repo.Run(ctx, nomarmy.Job{Task: "x", Agent: "nobody"})),
		nomarmy.ErrNoRepository:   failure(nomarmy.Open(ctx, t.TempDir(), nomarmy.Options{})),
	} {
		if !errors.Is(got, want) {
			t.Errorf("%v does not match %v", got, want)
		}
	}
}

const exitPolicy = `
trust: {sensitive: [{paths: [pay/**], reason: money}]}
rules: [{id: no-exit, added: {call: sys.exit}, level: blocked}]
policy: {require_regression_check: true}
`

func TestNoContractLowersAPolicy(t *testing.T) {
	t.Parallel()
	waivers := "waivers: [{kind: no-exit, reason: x}, {kind: sensitive-path, reason: x}, {kind: untested, reason: x}]\n"
	r := repotest.New(t, calculator(waivers+"trust: {sensitive: [{paths: [pay/**], reason: money}]}\n"))
	r.Write(repotest.Files{"pay/a.py": "import sys\nsys.exit(1)\n", "add.sh": "echo $(($1 - $2 + 0))\n"})
	file := filepath.Join(t.TempDir(), "policy.yml")
	repo := open(t, r.Dir, nomarmy.Options{PolicyFile: file})
	if _, err := repo.Check(t.Context(), nomarmy.Target{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing policy: %v", err)
	}
	r.Must(os.WriteFile(file, []byte(exitPolicy), 0o600))
	report, err := repo.Verify(t.Context(), nomarmy.Target{}, verify.Options{})
	r.Must(err)
	wantKinds(t, report, "no-exit", verify.KindSensitivePath, verify.KindUntested)
	if _, err := repo.Verify(t.Context(), nomarmy.Target{}, verify.Options{NoRegression: true}); err == nil {
		t.Error("the revert check was switched off")
	}
	record, err := repo.Run(t.Context(), nomarmy.Job{Task: "x", Worker: nomarmy.CommandWorker("printf 'import sys\\nsys.exit()\\n' > b.py")})
	if err != nil || record.Verdict != verify.VerdictBlocked || record.Findings[0].Kind != "no-exit" {
		t.Errorf("a job: %+v, %v", record, err)
	}
}

func TestAChangeHasNoSayInItsPolicy(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{"ci/policy.yml": exitPolicy})
	r.Must(os.Symlink("ci", r.Path("link")))
	r.Commit("link", nil)
	check := func(name string, target nomarmy.Target) error {
		_, err := open(t, r.Dir, nomarmy.Options{PolicyFile: r.Path(name)}).Check(t.Context(), target)
		return err
	}
	r.Must(check("link/policy.yml", nomarmy.Target{}))
	r.Write(repotest.Files{"ci/policy.yml": "{}", "new.yml": "{}"})
	for _, err := range []error{
		check("link/policy.yml", nomarmy.Target{}), check("ci/policy.yml", nomarmy.Target{Staged: true}), check("new.yml", nomarmy.Target{}),
	} {
		if !errors.Is(err, nomarmy.ErrPolicyEdited) {
			t.Errorf("got %v", err)
		}
	}
}

func TestRulesAndChecksFromMemory(t *testing.T) {
	t.Parallel()
	floor, floorErr := config.ParseFloor("floor", []byte(exitPolicy))
	contract, err := config.ParseContract("contract", []byte("trust: {sensitive: [{content: [DROP], reason: data}]}"))
	if err = errors.Join(err, floorErr); err != nil {
		t.Fatal(err)
	}
	odd := verify.Check{Name: "odd", Kinds: []verify.KindInfo{{Kind: "odd", Why: "because"}}}
	odd.Run = func(context.Context, *verify.Change) ([]verify.Finding, error) {
		return []verify.Finding{{Kind: "odd", Level: 9}}, nil
	}
	options := nomarmy.Options{Contract: contract, Policy: floor, Checks: []verify.Check{odd}, WithoutChecks: []string{"secret"}, ConfigDir: t.TempDir()}
	report, err := nomarmy.CheckFiles(t.Context(), nil, verify.FileSet{"pay/a.txt": []byte("DROP " + repotest.Token())}, options)
	if err != nil {
		t.Fatal(err)
	}
	wantKinds(t, report, "odd", verify.KindSensitivePath, verify.KindSensitiveContent)
	if first := report.Findings[0]; report.Verdict != verify.VerdictBlocked || first.Why != "because" ||
		!strings.Contains(fmt.Sprint(report), "switched off") {
		t.Errorf("%+v", report)
	}
	options.WithoutChecks = []string{"secrets"}
	if _, err := nomarmy.CheckFiles(t.Context(), nil, nil, options); err == nil {
		t.Error("an unknown check was left out")
	}
}

func TestAFrozenChangeOutlastsEdits(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{"a": "1"})
	r.Write(repotest.Files{"a": "2"})
	change, err := open(t, r.Dir, nomarmy.Options{}).Freeze(t.Context(), nomarmy.Target{})
	r.Must(err)
	r.Write(repotest.Files{"a": "3"})
	if data, err := fs.ReadFile(change.New, "a"); string(data) != "2" || len(change.Files) != 1 || change.Base != r.Git("rev-parse", "HEAD") {
		t.Errorf("%q, %v", data, err)
	}
	r.Must(change.Close())
}

// A peakBackend remembers how many of its sandboxes were open at once.
type peakBackend struct {
	sandbox.Backend
	sandbox.Environment
	*peak
}

type peak struct {
	sync.Mutex
	now, most int
}

func (p *peak) add(n int) {
	p.Lock()
	defer p.Unlock()
	p.now += n
	p.most = max(p.most, p.now)
}

func (b peakBackend) Prepare(ctx context.Context, recipe sandbox.Recipe) (_ sandbox.Environment, err error) {
	b.Environment, err = b.Backend.Prepare(ctx, recipe)
	return b, err
}

func (b peakBackend) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	b.add(1)
	box, err := b.Environment.Start(ctx, spec)
	return countedBox{box, b.peak}, err
}

type countedBox struct {
	sandbox.Sandbox
	*peak
}

func (b countedBox) Close() error {
	defer b.add(-1)
	return b.Sandbox.Close()
}

func TestCallsShareACapacityAndHearOnlyTheirOwnSteps(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator("  other:\n    commands: ['sh tests/sum_test.sh']\n"))
	r.Write(calculatorFix())
	backend := peakBackend{Backend: local.New(local.Options{CacheDir: t.TempDir()}), peak: &peak{}}
	repo := open(t, r.Dir, nomarmy.Options{Backend: backend, Capacity: sandbox.NewCapacity(1)})
	var calls sync.WaitGroup
	for _, profile := range []string{"quick", "other"} {
		calls.Go(func() {
			var mu sync.Mutex
			var tests []string
			var stages []verify.Stage
			ctx := verify.WithProgress(t.Context(), func(p verify.Progress) {
				mu.Lock()
				defer mu.Unlock()
				stages = append(stages, p.Stage)
				if strings.HasPrefix(p.Step, "running profile") {
					tests = append(tests, p.Step)
				}
			})
			report, err := repo.Verify(ctx, nomarmy.Target{}, verify.Options{Profile: profile})
			if err != nil || report.Regression.Status != verify.Proven || !slices.Equal(tests, []string{"running profile " + profile}) {
				t.Errorf("%s heard %q: %+v, %v", profile, tests, report, err)
			}
			if got := fmt.Sprint(slices.Compact(stages)); got != "[check test prove]" {
				t.Errorf("%s had the stages %s", profile, got)
			}
		})
	}
	if calls.Wait(); backend.most != 1 {
		t.Errorf("%d sandboxes were open at once", backend.most)
	}
}

func TestAToolsResultsOnChangedLinesBecomeFindings(t *testing.T) {
	t.Parallel()
	result := func(rule string, line int) string {
		const form = `{"ruleId":%q,"message":{"text":"no"},` +
			`"locations":[{"physicalLocation":{"artifactLocation":{"uri":"a%%20b.txt"},"region":{"startLine":%d}}}]}`
		return fmt.Sprintf(form, rule, line)
	}
	log := `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"lint"}},"results":[` + result("old", 1) + "," + result("new", 2) + "]}]}"
	for command, want := range map[string]string{"cat log": "sarif lint/new", "cp log out.sarif": "sarif lint/new", "echo x > out.sarif": "unchecked "} {
		r := repotest.New(t, repotest.Files{".nomarmy.yml": "verification: {quick: {commands: ['" + command + "']}}", "log": log, "docs/a b.txt": "1\n"})
		r.Write(repotest.Files{"docs/a b.txt": "1\n2\n"})
		report, err := open(t, r.Dir, nomarmy.Options{}).Verify(t.Context(), nomarmy.Target{}, verify.Options{})
		r.Must(err)
		if len(report.Findings) != 1 || string(report.Findings[0].Kind)+" "+report.Findings[0].Symbol != want {
			t.Errorf("%s: %+v", command, report.Findings)
		}
	}
}

func TestAPatchIsReadWithOrWithoutItsRepository(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x = 1\n", 20)
	r := repotest.New(t, repotest.Files{
		"test_a.py": "def test_a():\n    assert f() == 1\n", "big.py": long + "y = 1\n" + long, "old name.txt": long, "gone.txt": "-- a\n", "end.txt": "a",
	})
	r.Git("switch", "--quiet", "--create", "topic")
	r.Git("mv", "old name.txt", "né w.txt")
	r.Git("rm", "--quiet", "gone.txt")
	r.Commit("edit", repotest.Files{
		"test_a.py": "def test_a():\n    pass\n", "big.py": long + "y = 2\n" + long,
		"key.txt": "\n" + repotest.Token() + "\n", "end.txt": "a\r\nb", "run": "#!/bin/sh\n",
	})
	tree, options := r.Git("rev-parse", "HEAD^{tree}"), nomarmy.Options{ConfigDir: t.TempDir()}
	for _, command := range [][]string{{"diff", "main", "topic"}, {"format-patch", "--stdout", "main..topic"}} {
		diff := []byte(r.Git(command...) + "\n")
		inside, err := nomarmy.CheckPatch(t.Context(), r.Dir, options, diff, "")
		r.Must(err)
		if wantKinds(t, inside, verify.KindSecret, verify.KindTestWeakened); inside.Tree != tree {
			t.Errorf("%s gives tree %s, not %s", command[0], inside.Tree, tree)
		}
		alone, err := nomarmy.CheckPatch(t.Context(), t.TempDir(), options, diff, "")
		r.Must(err)
		if wantKinds(t, alone, verify.KindSecret, verify.KindTestWeakened, verify.KindUnchecked); alone.Findings[0].Line != 2 {
			t.Errorf("%+v", alone.Findings)
		}
	}
	for _, bad := range []string{"no diff\n", "--- a/big.py\n+++ b/big.py\n@@ -1 +1 @@\n-z\n+y\n",
		"--- a/../x\n+++ b/../x\n@@ -1 +1 @@\n-z\n+y\n", "--- a/x\n+++ b/x\n@@ -1,3 +1,3 @@\n-z\n"} {
		if report, err := nomarmy.CheckPatch(t.Context(), r.Dir, options, []byte(bad), ""); err == nil {
			t.Errorf("%q gave %+v", bad, report)
		}
	}
}
