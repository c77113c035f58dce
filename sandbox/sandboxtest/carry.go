package sandboxtest

import (
	"crypto/rand"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
)

// RunCarry tests the caches that carry from one environment or base to the next.
func RunCarry(t *testing.T, backend sandbox.Backend) {
	t.Helper()
	newSuite(t, backend).run(t, []testCase{{"Downloads", suite.carriedDownloads}, {"BuildCaches", suite.carriedBuildCaches}})
}

func (s suite) carriedDownloads(t *testing.T) {
	nonce := rand.Text()
	// Each build notes what it finds in the cache, and adds its own name.
	build := func(repository, name string, trusted bool, want string, secrets ...sandbox.Secret) {
		t.Helper()
		env := s.prepare(t, sandbox.Recipe{Repository: repository + nonce, Trusted: trusted, Env: map[string]string{"NONCE": nonce}, Steps: []sandbox.Step{
			{Offline: true, Script: "true", Secrets: secrets},
			{Offline: true, Script: `cat "$NOMARMY_CACHE/all" >found; printf ` + name + ` >>"$NOMARMY_CACHE/all"`},
		}})
		expect(t, start(t, env, sandbox.Spec{}), `cat found; ls -A "$NOMARMY_CACHE"`, want)
	}
	build("ours", "a", true, "")
	build("ours", "b", false, "a")
	build("ours", "c", false, "a")
	// The second change has landed.
	build("ours", "c", true, "a")
	build("ours", "d", true, "", sandbox.Secret{Name: "token"})
	build("ours", "e", false, "ac")
	build("theirs", "e", true, "")
}

func (s suite) carriedBuildCaches(t *testing.T) {
	recipes := map[string]sandbox.Recipe{"base": unique(), "change": unique(), "other": unique()}
	repository := rand.Text()
	warm := func(environment, base, want string) {
		t.Helper()
		recipe := recipes[environment]
		recipe.Repository, recipe.Trusted, recipe.Steps = repository, environment == "base", []sandbox.Step{{Offline: true}}
		box := start(t, s.prepare(t, recipe), sandbox.Spec{Base: Files{Text("name", base)}, Carry: []string{"kept"}, Warm: []sandbox.Command{{
			Script: `cd "$NOMARMY_CACHE"; mkdir -p kept own; find kept -type f -newer /workspace/name >own/newer
				cat /workspace/name >>kept/all; cat /workspace/name >>own/all`,
		}}, UntrustedWarm: base == "untrusted"})
		expect(t, box, `cd "$NOMARMY_CACHE"; cat kept/all own/newer; echo; cat own/all`, want+"\n"+base)
	}
	warm("base", "1", "1")
	warm("base", "untrusted", "1untrusted")
	warm("base", "2", "12")
	// This tree was laid out before the cache that it starts from.
	warm("change", "1", "121")
	warm("other", "3", "123")
}
