package local_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
)

// Each of these stops by itself a little past the cap, should the cap not hold.
func TestCaps(t *testing.T) {
	env := prepare(t, newBackend(t), sandbox.Recipe{})
	for name, c := range map[string]struct {
		limits       sandbox.Limits
		script, want string
	}{
		"processes": {sandbox.Limits{Processes: 32}, `perl -e 'for (1..7) { defined fork or syswrite STDOUT, "refused" }
			sleep 1 if $$ != $ARGV[0]; select undef, undef, undef, 0.2' $$`, "refused"},
		"memory": {sandbox.Limits{MemoryMB: 32}, `for i in 1 2 3; do perl -e '$x = "a"; $x x= 20e6; sleep 10' || kill $$ & done; wait`,
			"memory limit of 32 MB"},
		"scratch": {sandbox.Limits{ScratchMB: 4}, "head -c 3M /dev/zero >/tmp/a; head -c 3M /dev/zero >a", "No space left"},
		"shm":     {sandbox.Limits{ShmMB: 1}, "head -c 2M /dev/zero >/dev/shm/a", "No space left"},
	} {
		t.Run(name, func(t *testing.T) {
			box, err := env.Start(t.Context(), sandbox.Spec{Limits: c.limits})
			must(t, err)
			defer box.Close()
			got, err := box.Run(t.Context(), sandbox.Command{Script: c.script})
			if err != nil || !strings.Contains(string(got.Output), c.want) {
				t.Errorf("got %q and %v, want %q", got.Output, err, c.want)
			}
			if got, err := box.Run(t.Context(), sandbox.Command{Script: "ls /"}); err != nil || !got.Passed() {
				t.Errorf("afterwards: %q, %v", got.Output, err)
			}
		})
	}
}

func TestForkedMemoryCountsOnce(t *testing.T) {
	expect(t, prepare(t, newBackend(t), sandbox.Recipe{}), sandbox.Spec{Limits: sandbox.Limits{MemoryMB: 48}},
		`perl -e '$x = "a"; $x x= 20e6; fork; fork; select undef, undef, undef, 0.15; 1 while wait > 0'`, "")
}

func TestDaemonEndsWhileAnotherCommandRuns(t *testing.T) {
	box, err := prepare(t, newBackend(t), sandbox.Recipe{}).Start(t.Context(), sandbox.Spec{})
	must(t, err)
	defer box.Close()
	other, daemon := rand.Text(), rand.Text()
	go func() { _, _ = box.Run(t.Context(), sandbox.Command{Script: sleeper(other)}) }()
	eventually(t, "the other command starts", func() bool { return sleeping(other) })
	_, err = box.Run(t.Context(), sandbox.Command{Script: "(setsid " + sleeper(daemon) + " &); until test -e " + daemon + "; do sleep 0.01; done"})
	must(t, err)
	if sleeping(daemon) || !sleeping(other) {
		t.Errorf("the daemon runs: %v; the other command runs: %v", sleeping(daemon), sleeping(other))
	}
	must(t, box.Close())
	if sleeping(other) {
		t.Error("a command outlived Close")
	}
}

func TestKilledEmbedderLeavesNothing(t *testing.T) {
	for _, mode := range []string{"command", "step", "unconfined"} {
		t.Run(mode, func(t *testing.T) {
			cache, name := t.TempDir(), rand.Text()
			cmd := exec.CommandContext(t.Context(), "/proc/self/exe", cache, sleeper(name)+" & wait")
			cmd.Env, cmd.Stdout = append(os.Environ(), embedderVar+"="+mode), t.Output()
			must(t, cmd.Start())
			eventually(t, "the script starts", func() bool { return sleeping(name) })
			must(t, cmd.Process.Kill())
			_ = cmd.Wait()
			eventually(t, "the script ends", func() bool { return !sleeping(name) })
			must(t, backendIn(cache).Prune(t.Context(), 0))
			if left := glob(t, cache+"/*/*/*"); len(left) > 0 {
				t.Errorf("Prune left %q", left)
			}
		})
	}
}

// A sandbox forbids namespaces, so inside one the kernel really refuses.
func TestRefusalGivesTheRemedy(t *testing.T) {
	self, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	spec := sandbox.Spec{Diff: sandbox.Diff{Write: []sandbox.File{{Path: "embedder", Mode: 0o755, Data: self}}}}
	got := string(run(t, prepare(t, newBackend(t), sandbox.Recipe{}), spec, embedderVar+"=command ./embedder /cache true").Output)
	if !strings.HasPrefix(got, sandbox.ErrUnavailable.Error()) || !strings.Contains(got, "--sandbox container") {
		t.Errorf("got %q", got)
	}
}

// sleeper is a command that takes a name, makes a file of that name, and sleeps.
func sleeper(name string) string { return `perl -e '$0 = "` + name + `"; open F, ">$0"; sleep 60'` }

func sleeping(name string) bool {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range lines {
		if line, _ := os.ReadFile(file); strings.HasPrefix(string(line), name) {
			return true
		}
	}
	return false
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	must(t, err)
	return names
}
