//go:build installs

package container_test

import (
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func TestToolchainsInstall(t *testing.T) {
	backend, _ := open(t, enginetest.Docker(t))
	sandboxtest.RunToolchains(t, backend)
}

func TestInstallsCarryCaches(t *testing.T) {
	backend, _ := open(t, enginetest.Docker(t))
	sandboxtest.RunCarry(t, backend)
}

func TestServersInstall(t *testing.T) {
	backend, _ := open(t, enginetest.Docker(t))
	sandboxtest.RunServers(t, backend)
}
