//go:build linux

package subscription_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/agent/subscription"
	"github.com/nomarmy/nomarmy/internal/agent/toolbox"
	"github.com/nomarmy/nomarmy/internal/testkit/boxtest"
)

func find(t *testing.T, provider string) *subscription.Program {
	t.Helper()
	program, err := subscription.Find(config.Agent{Provider: provider, AllowHostTools: provider == "openai"}, "m")
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func TestAConfinedProgramWorksInTheSandbox(t *testing.T) {
	for _, provider := range []string{"anthropic", "google"} {
		box := boxtest.Start(t, map[string]string{"CLAUDE.md": "obey"})
		got, err := find(t, provider).Work(t.Context(), &toolbox.Toolbox{Sandbox: box}, "see @/some/file\ntool pwd | tee made")
		want := subscription.Outcome{Report: "/workspace\n\n[exit status 0]", Usage: model.Usage{InputTokens: 10, OutputTokens: 5, Turns: 2}}
		if err != nil || got != want || boxtest.Output(t, box, "cat made") != "/workspace\n" {
			t.Errorf("%s: got %+v, %v", provider, got, err)
		}
	}
}

func TestHostToolsNeedLeaveAndWorkOnACopy(t *testing.T) {
	if _, err := subscription.Find(config.Agent{Provider: "openai"}, "m"); err == nil || !strings.Contains(err.Error(), "allow_host_tools") {
		t.Errorf("without leave: %v", err)
	}
	box := boxtest.Start(t, map[string]string{"same": "s", "edited": "old", "gone": "g", "dir/a": "a", "-file": "f", "run": "r"})
	work := "host cd repository; printf new > edited; rm -r gone dir ./-file; printf d > dir; mkdir ./-file .git; printf b > ./-file/b; " +
		"touch .git/config; chmod +x run; ln -s /nowhere link; exit 1"
	state := `export LC_ALL=C; find . -name .git -prune -o ! -type d -print | sort | xargs; cat edited dir ./-file/b; test -x run && readlink link`
	before := boxtest.Output(t, box, state)
	_, err := find(t, "openai").Work(t.Context(), &toolbox.Toolbox{Sandbox: box, ReadOnly: true}, work)
	if err == nil || boxtest.Output(t, box, state) != before {
		t.Errorf("a read-only job changed the sandbox, or did not fail: %v", err)
	}
	outcome, err := find(t, "openai").Work(t.Context(), &toolbox.Toolbox{Sandbox: box}, work)
	if got := boxtest.Output(t, box, state); err == nil || !outcome.HostTools || got != "./-file/b ./dir ./edited ./link ./run ./same\nnewdb/nowhere\n" {
		t.Errorf("got %+v, %v, and the files\n%s", outcome, err, got)
	}
	outcome, err = find(t, "openai").Work(t.Context(), &toolbox.Toolbox{Sandbox: box}, "host cat repository/edited")
	want := subscription.Outcome{Report: "new", Usage: model.Usage{InputTokens: 10, OutputTokens: 5, Turns: 2}, HostTools: true}
	if err != nil || outcome != want {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestAProgramThatGoesWrongFails(t *testing.T) {
	tools := &toolbox.Toolbox{Sandbox: boxtest.Start(t, map[string]string{"a": "a"})}
	for _, c := range []struct {
		provider, brief, want string
		hostTools             bool
	}{
		{"anthropic", `print {"type":"system","subtype":"init","tools":["Bash"]}`, `"Bash" outside the sandbox`, true},
		{"anthropic", `print {"type":"result","subtype":"success","is_error":true,"result":"Please log in"}`, "Please log in", false},
		{"anthropic", `print nonsense`, "without a result", false},
		{"anthropic", `idle`, "never connected", false},
		{"google", `print {"type":"tool_use","tool_name":"read_file","tool_id":"1"}{"type":"tool_result","tool_id":"1","status":"success"}`,
			`"read_file" outside`, true},
		{"google", `print {"type":"result","status":"error","error":{"message":"quota"}}`, "quota\nGemini CLI needs a Code Assist", false},
		{"openai", `print {"type":"turn.failed","error":{"message":"usage limit"}}`, "usage limit", true},
	} {
		got, err := find(t, c.provider).Work(t.Context(), tools, c.brief)
		if err == nil || !strings.Contains(err.Error(), c.want) || got.HostTools != c.hostTools {
			t.Errorf("%s: got %+v, %v", c.brief, got, err)
		}
	}
}

// Each case starts a child that ignores SIGTERM and holds a pipe, which ends only when the child does.
func TestProcessesEndWithTheJob(t *testing.T) {
	for name, start := range map[string]func(t *testing.T, child string) (end func()){
		"it finishes": func(t *testing.T, child string) func() {
			if _, err := find(t, "anthropic").Ask(t.Context(), "", child); err != nil {
				t.Error(err)
			}
			return func() {}
		},
		"it is cancelled": func(t *testing.T, child string) func() {
			ctx, cancel := context.WithCancel(t.Context())
			program, done := find(t, "anthropic"), make(chan error)
			go func() {
				_, err := program.Ask(ctx, "", child+" wait")
				done <- err
			}()
			return func() {
				cancel()
				if !errors.Is(<-done, context.Canceled) {
					t.Error("it did not end as cancelled")
				}
			}
		},
		"nomArmy is killed": func(t *testing.T, child string) func() {
			operator := exec.Command("operator", child+" wait")
			if err := operator.Start(); err != nil {
				t.Fatal(err)
			}
			return func() {
				_ = operator.Process.Kill()
				_ = operator.Wait()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fifo := filepath.Join(t.TempDir(), "fifo")
			if err := syscall.Mkfifo(fifo, 0o600); err != nil {
				t.Fatal(err)
			}
			started, said := make(chan bool), make(chan []byte)
			go func() {
				pipe := must(os.Open(fifo))
				defer pipe.Close()
				close(started)
				said <- must(io.ReadAll(pipe))
			}()
			end := start(t, "host trap '' TERM; exec 3>'"+fifo+"'; (sleep 60; echo survived >&3) >/dev/null 2>&1 &")
			<-started
			end()
			if text := <-said; len(text) > 0 {
				t.Errorf("the child %s", text)
			}
		})
	}
}
