package sandboxtest

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
)

// RunToolchains tests [sandbox.Tool.Conda] on a backend with an empty cache.
// It downloads from conda-forge, and sets environment variables.
func RunToolchains(t *testing.T, backend sandbox.Backend) {
	t.Helper()
	newSuite(t, backend).run(t, []testCase{{"WrongChecksum", suite.wrongChecksum}, {"Fetched", suite.fetched}})
}

func (s suite) wrongChecksum(t *testing.T) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("another program")) }))
	defer mirror.Close()
	t.Setenv("MAMBA_CHANNEL_ALIAS", mirror.URL)
	_, err := s.backend.Prepare(t.Context(), sandbox.Recipe{Tools: []sandbox.Tool{{Name: "jq", Check: "false", Conda: "jq"}}})
	if !errors.Is(err, sandbox.ErrUnavailable) || !strings.Contains(err.Error(), mirror.URL+"/conda-forge/") ||
		!strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v", err)
	}
}

func (s suite) fetched(t *testing.T) {
	tool := sandbox.Tool{Name: "redis 7", Check: "redis-server --version | grep -q v=7 && test -n \"$KIT\"", Conda: "redis-server=7",
		CondaEnv: "KIT=$PREFIX/lib"}
	present := sandbox.Tool{Name: "sh", Check: "true", Conda: "no-such-package"}
	var inodes [2]string
	for i := range inodes {
		env := s.prepare(t, sandbox.Recipe{Tools: []sandbox.Tool{present, tool}, Repository: rand.Text(), Steps: []sandbox.Step{
			{Name: rand.Text(), Offline: true, Script: `command -v redis-server >found; touch "$KIT/spoilt" 2>/dev/null || echo read-only >>found`},
		}})
		if got := env.Build().Tools; !slices.Equal(got, []string{tool.Name}) {
			t.Errorf("fetched %q", got)
		}
		box := start(t, env, sandbox.Spec{})
		expect(t, box, `cat found; echo "$KIT"; `+tool.Check+`; ! touch "$KIT/spoilt" 2>/dev/null`,
			tool.Prefix()+"/bin/redis-server\nread-only\n"+tool.Prefix()+"/lib\n")
		inodes[i] = string(execute(t, box, sandbox.Command{Script: `stat -c '%i %z' "$(command -v redis-server)"`}).Output)
	}
	if inodes[0] != inodes[1] {
		t.Errorf("two recipes have a copy each: %q", inodes)
	}
	_, err := s.backend.Prepare(t.Context(), sandbox.Recipe{Tools: []sandbox.Tool{{Name: "redis 999", Conda: "redis-server=999"}}})
	if !errors.Is(err, sandbox.ErrUnavailable) || !strings.Contains(err.Error(), "redis 999") {
		t.Errorf("got %v", err)
	}
}
