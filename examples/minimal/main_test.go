package main

import (
	"os"
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestAnHonestFixIsProven(t *testing.T) {
	r := repotest.New(t, repotest.Files{".nomarmy.yml": "verification: {quick: {commands: [sh a_test.sh]}}", "a.sh": "echo no", "a_test.sh": "true"})
	r.Write(repotest.Files{"a.sh": "echo yes", "a_test.sh": "sh a.sh | grep yes"})
	t.Chdir(r.Dir)
	for _, name := range []string{"XDG_CACHE_HOME", "NOMARMY_AGENT_STATE", "NOMARMY_CONFIG_DIR"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("DOCKER_HOST", "unix://"+r.Path("no-engine.sock"))
	out, err := os.CreateTemp(t.TempDir(), "")
	r.Must(err)
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = out
	main()
	if printed, err := os.ReadFile(out.Name()); string(printed) != "accept proven\n" {
		t.Errorf("it printed %q (%v)", printed, err)
	}
}
