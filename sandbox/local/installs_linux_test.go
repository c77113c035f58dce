//go:build installs

package local_test

import (
	"testing"

	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func TestToolchainsInstall(t *testing.T) { sandboxtest.RunToolchains(t, newBackend(t)) }

func TestServersInstall(t *testing.T) { sandboxtest.RunServers(t, newBackend(t)) }
