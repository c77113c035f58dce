package shell_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/internal/shell"
)

func TestProgramLooksThroughLaunchers(t *testing.T) {
	for script, want := range map[string][2]string{
		"A=1 env B=2 uv run --group x coverage run --source a -m pytest -x": {"pytest -x", "pytest -x"},
		"python -u ./tests/runtests.py app":                                 {"runtests.py app", "runtests.py app"},
		"pnpm exec vitest run":                                              {"vitest run", "vitest run"},
		"npm --prefix web run test:unit":                                    {"npm --prefix web run test:unit", "test:unit"},
		"make -C sub lint":                                                  {"make -C sub lint", "lint"},
		"env":                                                               {"", ""},
	} {
		call := shell.Calls(".", script)[0]
		if got := [2]string{strings.Join(call.Program(), " "), strings.Join(call.Task(), " ")}; got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestChainTakesOnlyPlainCommands(t *testing.T) {
	for script, want := range map[string]int{"a && b 'c && d'": 2, "a || b": 0, "a; b": 0, "a | b": 0, "a > f": 0, "a $(b)": 0, "a # b": 0, "! a": 0} {
		if got := len(shell.Chain(script)); got != want {
			t.Errorf("%s has %d commands, want %d", script, got, want)
		}
	}
}

func TestFollowReachesTheRunner(t *testing.T) {
	tree := fstest.MapFS{
		"Makefile":         {Data: []byte("test:\n\tsh scripts/test.sh\n")},
		"scripts/test.sh":  {Data: []byte("\ufeffcd web\r\nnpm test\r\n")},
		"web/package.json": {Data: []byte(`{"scripts": {"test": "cross-env A=1 vitest run"}}`)},
	}
	trace := shell.Follow(t.Context(), tree, []string{"make test"}, nil)
	if last := trace.Calls[len(trace.Calls)-1]; last.Text != "vitest run" || last.Dir != "web" || trace.Opaque {
		t.Errorf("%+v", trace)
	}
	for _, command := range []string{"$RUNNER test", "tox", "if"} {
		if !shell.Follow(t.Context(), tree, []string{command}, nil).Opaque {
			t.Errorf("%s seems to be followed", command)
		}
	}
}

func TestQuotedWordsSurviveAShell(t *testing.T) {
	words := []string{"", "a b", "it's", "$(id)", "*", "x\ny", "-n"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+shell.Quote(words...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("%q, %v", got, err)
	}
	if exec.CommandContext(t.Context(), "sh", "-c", shell.In("no such folder", "false || true")).Run() == nil {
		t.Error("a script ran without its folder")
	}
}
