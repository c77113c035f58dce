package container_test

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func prepare(t *testing.T, backend sandbox.Backend, recipe sandbox.Recipe) sandbox.Environment {
	t.Helper()
	env, err := backend.Prepare(t.Context(), recipe)
	if err != nil {
		t.Fatal(err)
	}
	return env
}

func start(t *testing.T, env sandbox.Environment, spec sandbox.Spec) sandbox.Sandbox {
	t.Helper()
	if spec.Base == nil {
		spec.Base = sandboxtest.Files{}
	}
	box, err := env.Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return box
}

func expect(t *testing.T, box sandbox.Sandbox, script, want string) {
	t.Helper()
	got, err := box.Run(t.Context(), sandbox.Command{Script: "set -e; " + script})
	if err != nil || !got.Passed() || string(got.Output) != want {
		t.Errorf("%s\nexited %d (%v) and printed %q, want %q", script, got.ExitCode, err, got.Output, want)
	}
}

func TestToolsAndRootSteps(t *testing.T) {
	t.Parallel()
	backend, _ := open(t, enginetest.Podman(t))
	recipe := sandbox.Recipe{
		Tools: []sandbox.Tool{
			{Name: "present", Check: "true", Install: "touch /needless"},
			{Name: "whoami", Check: "command -v tool", Install: "cp /usr/bin/whoami /usr/local/bin/tool; mkdir /deps/tool"},
		},
		Steps: []sandbox.Step{
			{Name: "root", Root: true, Script: "tool >/etc/who; mkdir made"},
			{Name: "user", Script: "tool >made/who; touch /deps/tool/own; grep CapEff /proc/self/status >caps"},
		},
	}
	env := prepare(t, backend, recipe)
	expect(t, start(t, env, sandbox.Spec{}), "test ! -e /needless; cat /etc/who made/who caps", "root\nsandbox\nCapEff:\t0000000000000000\n")

	recipe.Tools = []sandbox.Tool{{Name: "cobol >=9", Check: "false", Install: "echo no such release"}}
	_, err := backend.Prepare(t.Context(), recipe)
	if !errors.Is(err, sandbox.ErrUnavailable) || !strings.Contains(err.Error(), "cobol >=9") || !strings.Contains(err.Error(), "no such release") {
		t.Errorf("got %v", err)
	}
}

func TestNetworkSettingsServeStepsAlone(t *testing.T) {
	backend, _ := open(t, enginetest.Docker(t))
	recipe := sandbox.Recipe{Steps: []sandbox.Step{
		{Name: "install", Script: `echo "$https_proxy" >seen; ls /run/nomarmy-net/ca.pem && test -n "$PIP_INDEX_URL"`},
	}}
	t.Setenv("PIP_INDEX_URL", "/a/folder")
	for _, cached := range []bool{false, true} {
		if build := prepare(t, backend, recipe).Build(); build.Cached != cached || len(build.Failures) != 1 {
			t.Errorf("without the index: %+v", build)
		}
	}
	// Mended settings bring a failed step another try.
	t.Setenv("https_proxy", "http://me:hunter2@proxy.invalid:3128")
	t.Setenv("PIP_INDEX_URL", "http://index.invalid")
	env := prepare(t, backend, recipe)
	if failures := env.Build().Failures; len(failures) > 0 {
		t.Errorf("with the index: %+v", failures)
	}
	expect(t, start(t, env, sandbox.Spec{}), `cat seen; test ! -e /run/nomarmy-net/ca.pem; ! env | grep -iE 'proxy|cert'`, "http://127.0.0.1:23128\n")
}

func TestTreeReplacesWhatStepsLeft(t *testing.T) {
	t.Parallel()
	backend, _ := open(t, enginetest.Docker(t))
	env := prepare(t, backend, sandbox.Recipe{Steps: []sandbox.Step{{Offline: true, Script: "mkdir -p full/in; ln -s src link; ln -s src later"}}})
	odd := "it's \\n $(x)\n\xff"
	box := start(t, env, sandbox.Spec{
		Base: sandboxtest.Files{sandboxtest.Text("full", "1"), sandboxtest.Text("link/a", "2"), sandboxtest.Text("src/a", "3")},
		Diff: sandbox.Diff{Write: []sandbox.File{sandboxtest.Text("later/a", "4"), sandboxtest.Text(odd, "5")}},
	})
	expect(t, box, "cat full link/a src/a later/a; ln full hard; chmod 0 src", "1234")
	if _, err := box.Changes(t.Context()); err != nil {
		t.Error(err)
	}
	read := map[string]string{}
	err := box.Read(t.Context(), []string{"full", "hard", "src/a", odd}, func(file sandbox.File) error {
		read[file.Path] = string(file.Data)
		return nil
	})
	if got := read["full"] + read["hard"] + read["src/a"] + read[odd]; err != nil || got != "1135" {
		t.Errorf("read %q: %v", read, err)
	}
	if err := box.Read(t.Context(), []string{"full"}, func(sandbox.File) error { return fs.ErrClosed }); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("the visitor's error became %v", err)
	}
}

func TestImageThatCannotBePulled(t *testing.T) {
	t.Parallel()
	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()
	backend, _ := open(t, enginetest.Docker(t))
	image := registry.Listener.Addr().String() + "/absent:1"
	_, err := backend.Prepare(t.Context(), sandbox.Recipe{Image: image})
	if !errors.Is(err, sandbox.ErrUnavailable) || !strings.Contains(err.Error(), "docker pull "+image) {
		t.Errorf("got %v", err)
	}
}
