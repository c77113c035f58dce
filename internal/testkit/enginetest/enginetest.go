// Package enginetest gives tests the container engines that .ci/engines
// started, and the programs that .ci/run installed. It never looks for any other engine.
package enginetest

import (
	"os"
	"os/exec"
	"testing"
)

// An Engine is a running Docker or Podman that holds the test images.
type Engine struct {
	// Name is "docker", "podman" or "podman-rootless".
	Name string
	// Host is the engine's address, as DOCKER_HOST takes it.
	Host string
	// Image is a bare Debian.
	Image string
	// Offline is true where this machine cannot give the engine's containers a network.
	Offline bool
}

// Docker returns the Docker engine. Without one, it skips the test, or fails
// it under CI=true.
func Docker(t testing.TB) Engine {
	t.Helper()
	return engine(t, "docker", need(t, "NOMARMY_TEST_DOCKER"))
}

// Podman is [Docker] for Podman run by root.
func Podman(t testing.TB) Engine {
	t.Helper()
	return engine(t, "podman", need(t, "NOMARMY_TEST_PODMAN"))
}

// Rootless is [Docker] for Podman run by an ordinary user.
func Rootless(t testing.TB) Engine {
	t.Helper()
	e := engine(t, "podman-rootless", need(t, "NOMARMY_TEST_PODMAN_ROOTLESS"))
	e.Offline = os.Getenv("NOMARMY_TEST_ROOTLESS_OFFLINE") == "true"
	return e
}

// ToolsImage names an image with Go, Node, Python, Rust, git and a C compiler,
// which [Docker] and [Podman] hold.
func ToolsImage(t testing.TB) string {
	t.Helper()
	return need(t, "NOMARMY_TEST_TOOLS_IMAGE")
}

// Each runs test as a subtest on each of the three engines.
func Each(t *testing.T, test func(*testing.T, Engine)) {
	t.Helper()
	t.Run("docker", func(t *testing.T) { test(t, Docker(t)) })
	t.Run("podman", func(t *testing.T) { test(t, Podman(t)) })
	t.Run("podman-rootless", func(t *testing.T) { test(t, Rootless(t)) })
}

func engine(t testing.TB, name, host string) Engine {
	t.Helper()
	return Engine{Name: name, Host: host, Image: need(t, "NOMARMY_TEST_IMAGE")}
}

func need(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		missing(t, `%s is not set; start the test engines as root with: eval "$(.ci/engines)"`, variable)
	}
	return value
}

// NeedProgram ends the test where the program is not on PATH.
func NeedProgram(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		missing(t, "%v", err)
	}
}

// missing skips a test, except in CI, which has to run them all.
func missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}
