package e2e

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

func operatorFolder(t *testing.T, files repotest.Files) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// judgeSaying configures a model judge that gives these replies in turn.
func judgeSaying(t *testing.T, replies ...string) repotest.Files {
	var turns []modeltest.Turn
	for _, reply := range replies {
		turns = append(turns, modeltest.Turn{Text: reply})
	}
	return repotest.Files{
		"agents.yml":     "agents:\n  critic: {kind: local, model: m, base_url: '" + modeltest.Start(t, turns...).URL + "'}\n",
		"validators.yml": "judge: {agent: critic}\n",
	}
}

func TestTheOperatorsValidatorJudgesACheck(t *testing.T) {
	t.Parallel()
	key := rand.Text()
	jev := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+key {
			_, _ = io.WriteString(w, `{"answers":{"access":{"probabilities":{"yes":0.9}},`+
				`"checks":{"probabilities":{"yes":0}},"data":{"probabilities":{"yes":0}}}}`)
		}
	}))
	defer jev.Close()
	r := repotest.New(t, calculator(""))
	r.Write(calculatorFix())
	for _, c := range []struct {
		files   repotest.Files
		verdict verify.Verdict
		message string
	}{
		{repotest.Files{"agents.yml": "of no concern: ["}, verify.VerdictAccept, ""},
		{repotest.Files{"validators.yml": "jev: {enabled: false}"}, verify.VerdictAccept, ""},
		{judgeSaying(t, `{"access":0,"checks":0.1,"data":0}`), verify.VerdictAccept, ""},
		{judgeSaying(t, `{"access":0,"checks":0.6,"data":0}`), verify.VerdictReview, "weakens"},
		{judgeSaying(t, "Ship it."), verify.VerdictReview, "not a JSON object"},
		{repotest.Files{"validators.yml": "jev: {key_file: ./key, endpoint: '" + jev.URL + "'}", "key": key + "\r\n"},
			verify.VerdictHuman, "who can access"},
		{repotest.Files{"validators.yml": "jev: {key_env: TEST_UNSET_KEY, endpoint: '" + jev.URL + "'}"}, verify.VerdictReview, "TEST_UNSET_KEY"},
		{repotest.Files{"validators.yml": "judge: {agent: nobody}"}, verify.VerdictReview, "nobody"},
		{repotest.Files{"validators.yml": "jugde: {}"}, verify.VerdictReview, "validators.yml:1"},
	} {
		report, err := open(t, r.Dir, nomarmy.Options{ConfigDir: operatorFolder(t, c.files)}).Check(t.Context(), nomarmy.Target{})
		if err != nil || report.Verdict != c.verdict || c.message != "" && !strings.Contains(report.Findings[0].Message, c.message) {
			t.Errorf("%v: got %+v, %v", c.files, report, err)
		}
	}
}

func TestValidatorsReadAJobsWorkAndAScoutsCitations(t *testing.T) {
	t.Parallel()
	r, calm := repotest.New(t, calculator("")), `{"access":0,"checks":0,"data":0}`
	files := judgeSaying(t, calm, calm, `{"report":0,"criterion_1":0.1,"criterion_2":0.9,"tests":0}`)
	worker := nomarmy.CommandWorker(mendAdd + "echo '" + reportOfSuccess + "'")
	record, err := open(t, r.Dir, nomarmy.Options{ConfigDir: operatorFolder(t, files)}).Run(t.Context(),
		nomarmy.Job{Task: "Mend add", Acceptance: []string{"it adds", "it is documented"}, Worker: worker})
	if err != nil || record.Verdict != verify.VerdictReview || record.Commit == "" || !strings.Contains(record.Findings[0].Message, "it is documented") {
		t.Errorf("got %+v, %v", record, err)
	}

	jev := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers := `"access":{"probabilities":{"yes":0}},"checks":{"probabilities":{"yes":0}},"data":{"probabilities":{"yes":0}}`
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "multiplies") && strings.Contains(string(body), "$1 - $2") {
			answers = `"unsupported":{"probabilities":{"yes":0.95}}`
		}
		_, _ = io.WriteString(w, `{"answers":{`+answers+`}}`)
	}))
	defer jev.Close()
	files = repotest.Files{"validators.yml": "jev: {key_file: ./key, endpoint: '" + jev.URL + "'}", "key": rand.Text()}
	record, err = open(t, r.Dir, nomarmy.Options{ConfigDir: operatorFolder(t, files)}).Run(t.Context(),
		nomarmy.Job{Task: "What does add do?", Mode: job.ModeScout,
			Worker: nomarmy.CommandWorker("echo 'It multiplies [add.sh:1-1]\n" + reportOfSuccess + "'")})
	if err != nil {
		t.Fatal(err)
	}
	wantKinds(t, &record.Report, verify.KindClaimContradicted)
}

func TestAJudgesDollarsCountAgainstTheRun(t *testing.T) {
	t.Setenv("TEST_JUDGE_KEY", rand.Text())
	// A reply has 1000 tokens of input, so it costs a dollar.
	server := modeltest.Start(t, modeltest.Turn{Text: `{"access":0,"checks":0,"data":0,"report":0,"tests":0}`})
	files := repotest.Files{
		"agents.yml": "agents:\n  critic: {kind: api, provider: openai, auth_env: TEST_JUDGE_KEY, model: m, " +
			"base_url: '" + server.URL + "', prices: {m: {input: 1000, output: 0}}}\n",
		"validators.yml": "judge: {agent: critic}\n",
	}
	r := repotest.New(t, calculator(""))
	repo := open(t, r.Dir, nomarmy.Options{ConfigDir: operatorFolder(t, files)})
	run, err := repo.StartRun(t.Context(), "", config.RunLimits{MaxAPIUSD: 2})
	r.Must(err)
	request := nomarmy.Job{Task: "Mend add", RunID: run.ID, Agent: "local", Worker: nomarmy.CommandWorker(`echo 'echo $(($1 + $2))' > add.sh`)}
	record, err := repo.Run(t.Context(), request)
	r.Must(err)
	run, err = repo.RunStatus(run.ID)
	r.Must(err)
	charged := run.USD >= 2 && run.USD == record.JudgeUsage.USD && run.USD == record.Summary().USD
	if calls := len(server.Requests()); calls != 3 || record.JudgeUsage.Turns != 3 || !charged {
		t.Errorf("after %d calls, the job has %+v and the run $%g", calls, record.JudgeUsage, run.USD)
	}
	if _, err := repo.Run(t.Context(), request); !errors.Is(err, job.ErrRunLimit) || len(server.Requests()) != 3 {
		t.Errorf("past the limit: %v, after %d calls", err, len(server.Requests()))
	}
}

func TestJevsAnswersCountAgainstTheRunUpToTheIntegration(t *testing.T) {
	t.Parallel()
	jev := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"answers":{},"usage":{"input_tokens":1000000,"output_tokens":1}}`)
	}))
	defer jev.Close()
	settings := repotest.At(t, t.TempDir())
	settings.Write(repotest.Files{
		"key": rand.Text(), "validators.yml": "jev: {key_file: ./key, price: {input: 1, output: 0}, endpoint: '" + jev.URL + "'}",
	})
	repo := open(t, repotest.New(t, calculator("")).Dir, nomarmy.Options{ConfigDir: settings.Dir})
	run, err := repo.StartRun(t.Context(), "", config.RunLimits{})
	settings.Must(err)
	record := do(t, repo, nomarmy.Job{Task: "Mend add", RunID: run.ID, Worker: nomarmy.CommandWorker(mendAdd)})
	settings.Must(integrate(t, repo, "main", record))
	if run, err = repo.RunStatus(run.ID); err != nil || record.JudgeUsage.USD < 2 || run.USD != record.JudgeUsage.USD+1 {
		t.Errorf("the job spent %+v, and the run %+v, %v", record.JudgeUsage, run, err)
	}
}
