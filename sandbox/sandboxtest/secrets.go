package sandboxtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
)

func secretCases() []testCase {
	return []testCase{
		{"Secrets", suite.secrets},
		{"LeakedSecret", suite.leakedSecret},
	}
}

func newSecret(name string) []sandbox.Secret {
	value := rand.Text()
	return []sandbox.Secret{{Name: name, Data: []byte(value), Values: []string{value}}}
}

func (s suite) secrets(t *testing.T) {
	const traces = `ls "$HOME/trace" "$NOMARMY_CACHE/trace" /tmp/trace 2>/dev/null | wc -l`
	recipe := unique(
		sandbox.Step{Name: "plant", Script: `mkdir "$NOMARMY_DEPS/bin"; cp /bin/true "$NOMARMY_DEPS/bin/wc"; touch "$HOME/trace"`},
		sandbox.Step{Name: "login", Secrets: newSecret("token"), Script: `set -e; cd "$NOMARMY_SECRETS"
			{ wc -c <token; ` + traces + `; (: >token) 2>/dev/null || echo read-only; } >"$NOMARMY_WORKDIR/seen"
			tee "$HOME/trace" "$NOMARMY_CACHE/trace" /tmp/trace <token; exit 1`},
		sandbox.Step{Name: "other", Secrets: newSecret("other"), Script: `{ ls "$NOMARMY_SECRETS"; ` + traces + `; } >>seen`},
		sandbox.Step{Name: "after", Script: `echo "[$NOMARMY_SECRETS]" >>seen; cat "$HOME/trace" /tmp/trace /*/nomarmy-secrets/* >>seen 2>/dev/null; true`},
	)
	recipe.Path = []string{sandbox.DepsDir + "/bin"}
	env := s.prepare(t, recipe)
	if got := env.Build().Failures; len(got) != 1 || got[0] != (sandbox.StepFailure{Step: "login", Output: sandbox.Withheld}) {
		t.Errorf("got failures %+v", got)
	}
	expect(t, start(t, env, sandbox.Spec{}), `cat seen; echo "[$NOMARMY_SECRETS]"`,
		fmt.Sprintf("%d\n0\nread-only\nother\n0\n[]\n[]\n", len(rand.Text())))
}

func (s suite) leakedSecret(t *testing.T) {
	step := sandbox.Step{Name: "leak", Secrets: newSecret("token"), Script: `base64 "$NOMARMY_SECRETS/token" >"$NOMARMY_DEPS/log"`}
	// That a later step removes the file is no help: it could read it, and a layer would keep it.
	if _, err := s.backend.Prepare(t.Context(), unique(step, sandbox.Step{Name: "tidy", Script: `rm "$NOMARMY_DEPS/log"`})); !errors.Is(err,
		sandbox.ErrLeak) {
		t.Errorf("got %v", err)
	}
	step.Root, step.Script = true, "true"
	if _, err := s.backend.Prepare(t.Context(), unique(step)); err == nil {
		t.Error("root was given a secret")
	}
}
