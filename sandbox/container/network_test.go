package container_test

import (
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func TestNetwork(t *testing.T) {
	t.Parallel()
	enginetest.Each(t, func(t *testing.T, engine enginetest.Engine) {
		t.Parallel()
		backend, _ := open(t, engine)
		sandboxtest.RunNetwork(t, backend)
	})
}
