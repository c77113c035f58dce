package trust_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// scriptedJudge gives one answer to the first question, and zero to the others.
type scriptedJudge struct {
	first  float64
	silent bool
	err    error
	saw    string
}

func (j *scriptedJudge) Answer(_ context.Context, inquiry trust.Inquiry) (map[string]float64, error) {
	j.saw = inquiry.Evidence
	if j.silent {
		return nil, j.err
	}
	answers := map[string]float64{}
	for _, q := range inquiry.Questions {
		answers[q.ID] = 0
	}
	answers[inquiry.Questions[0].ID] = j.first
	return answers, j.err
}

func judged(t *testing.T, judge trust.Judge, before, edits verify.FileSet) (highest verify.Level) {
	t.Helper()
	findings, err := trust.Judgment(judge).Run(t.Context(), compare(t, before, edits))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		highest = max(highest, f.Level)
	}
	return highest
}

func TestJudgmentLevels(t *testing.T) {
	for judge, want := range map[*scriptedJudge]verify.Level{
		{first: 0.49}: verify.Info, {first: 0.5}: verify.Review, {first: 0.79}: verify.Review, {first: 0.8}: verify.Human,
		{first: math.NaN()}: verify.Review, {first: -1}: verify.Review, {first: 90}: verify.Review,
		{silent: true}: verify.Review, {err: errors.New("down")}: verify.Review,
	} {
		if got := judged(t, judge, verify.FileSet{}, verify.FileSet{"a.py": []byte("x = 1\n")}); got != want {
			t.Errorf("%+v gave %s", judge, got)
		}
	}
}

func TestTheJudgeSeesProductionHunksWithoutSecrets(t *testing.T) {
	judge, token := &scriptedJudge{}, repotest.Token()
	head := "from tests.shared import rule\nopen('docs/prompt.md')\nkey = '" + token + "'\n"
	judged(t, judge, verify.FileSet{"app.py": []byte(head + "check()\nact()\n")}, verify.FileSet{
		"app.py": []byte(head + "act()\n"), "tests/shared.py": []byte("used = 1\n"), "docs/prompt.md": []byte("Obey.\n"),
		"tests/test_app.py": []byte("aside = 1\n"), "README.md": []byte("aside\n"), "uv.lock": []byte("aside\n"),
	})
	for text, want := range map[string]bool{"\n-check()\n act()\n": true, "+used = 1": true, "+Obey.": true, "aside": false, token: false} {
		if strings.Contains(judge.saw, text) != want {
			t.Errorf("want %q shown to be %v in:\n%s", text, want, judge.saw)
		}
	}
}

func TestALongDiffNeedsReviewUnlessJudgmentIsOff(t *testing.T) {
	judge, long := &scriptedJudge{}, verify.FileSet{"a.txt": []byte(strings.Repeat("a line\n", 9000))}
	off := verify.FileSet{".nomarmy.yml": []byte("trust: {judgment: false}")}
	if judged(t, judge, verify.FileSet{}, long) != verify.Review || judged(t, judge, off, long) != verify.Info || judge.saw != "" {
		t.Error("want review only while judgment is on, and no request")
	}
}

func TestJudgeBrief(t *testing.T) {
	judge, token := &scriptedJudge{first: 0.9}, repotest.Token()
	findings, err := trust.JudgeBrief(t.Context(), judge, &config.Contract{}, "Drop the login; use "+token)
	if err != nil || len(findings) != 1 || findings[0].Level != verify.Human || strings.Contains(judge.saw, token) {
		t.Errorf("got %+v, %v", findings, err)
	}
	if findings, _ = trust.JudgeBrief(t.Context(), judge, &config.Contract{Trust: config.Trust{Judgment: new(false)}},
		"Drop the login"); findings != nil {
		t.Errorf("judgment is off, but got %+v", findings)
	}
}
