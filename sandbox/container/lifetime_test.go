package container_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/containerd/errdefs"
	containertypes "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
)

func engineAPI(t *testing.T, engine enginetest.Engine) *client.Client {
	api, err := client.NewClientWithOpts(client.WithHost(engine.Host), client.WithAPIVersionNegotiation())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = api.Close() })
	return api
}

// printID prints the container's ID, which both engines put in the paths of its mounts.
const printID = `grep -oE -m1 'containers/[0-9a-f]{64}' /proc/self/mountinfo | cut -d/ -f2`

type onOutput func(string)

func (f onOutput) Write(p []byte) (int, error) {
	f(strings.TrimSpace(string(p)))
	return len(p), nil
}

func TestLifetime(t *testing.T) {
	t.Parallel()
	enginetest.Each(t, func(t *testing.T, engine enginetest.Engine) {
		t.Parallel()
		if cache := os.Getenv(roleVariable); cache != "" {
			backend := connect(t, container.Options{Host: engine.Host, BaseImage: engine.Image, CacheDir: cache})
			box := start(t, prepare(t, backend, sandbox.Recipe{}), sandbox.Spec{})
			_, err := box.Run(t.Context(), sandbox.Command{Script: printID + "; sleep 600", Output: os.Stdout})
			t.Fatalf("the owner was not killed: %v", err)
		}
		backend, options := open(t, engine)
		api := engineAPI(t, engine)
		killOwner(t, api, backend, options.CacheDir)
		killContainer(t, api, backend)
		pruneLeftover(t, api, backend, engine)
	})
}

// killOwner also shows that Prune spares a live process's images, and no others.
func killOwner(t *testing.T, api *client.Client, backend *container.Backend, cache string) {
	owner := self(t, cache)
	stdout, _ := owner.StdoutPipe()
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	id, _ := bufio.NewReader(stdout).ReadString('\n')
	id = strings.TrimSpace(id)
	expectPruned(t, backend, 0, 0)
	if state, err := api.ContainerInspect(t.Context(), id); err != nil || !state.State.Running {
		t.Fatalf("the sandbox %q is not running: %v", id, err)
	}
	_ = owner.Process.Kill()
	_ = owner.Wait()
	awaitRemoval(t, api, id, func() {})
	expectPruned(t, backend, time.Hour, 0)
	expectPruned(t, backend, 0, 2)
}

func expectPruned(t *testing.T, backend *container.Backend, olderThan time.Duration, images int) {
	t.Helper()
	if pruned, err := backend.Prune(t.Context(), olderThan); err != nil || pruned.Images != images {
		t.Errorf("Prune(%v) = %+v, %v; want %d images", olderThan, pruned, err, images)
	}
}

func killContainer(t *testing.T, api *client.Client, backend *container.Backend) {
	box := start(t, prepare(t, backend, sandbox.Recipe{}), sandbox.Spec{})
	// A command that kills all it can is a result, and the sandbox goes on.
	if got, err := box.Run(t.Context(), sandbox.Command{Script: "kill -9 -1; kill -9 $$"}); err != nil || got.ExitCode != 137 {
		t.Errorf("got %+v, %v", got, err)
	}
	kill := onOutput(func(id string) {
		if err := api.ContainerKill(t.Context(), id, "KILL"); err != nil {
			t.Error(err)
		}
	})
	if got, err := box.Run(t.Context(), sandbox.Command{Script: printID + "; sleep 600", Output: kill}); err == nil {
		t.Errorf("a killed container gave the result %+v", got)
	}
}

func pruneLeftover(t *testing.T, api *client.Client, backend *container.Backend, engine enginetest.Engine) {
	name := "nomarmy-" + rand.Text()
	config := &containertypes.Config{Image: engine.Image, Cmd: []string{"true"}, Labels: map[string]string{"dev.nomarmy.store": "crashed"}}
	if _, err := api.ContainerCreate(t.Context(), config, &containertypes.HostConfig{NetworkMode: "none"}, nil, nil, name); err != nil {
		t.Fatal(err)
	}
	if err := api.ContainerStart(t.Context(), name, containertypes.StartOptions{}); err != nil {
		t.Fatal(err)
	}
	awaitRemoval(t, api, name, func() { expectPruned(t, backend, 0, 0) })
}

// awaitRemoval repeats attempt until the container is gone.
func awaitRemoval(t *testing.T, api *client.Client, name string, attempt func()) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		attempt()
		if _, err := api.ContainerInspect(t.Context(), name); errdefs.IsNotFound(err) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("the container %s is still there (%v)", name, err)
		}
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	backend, _ := open(t, enginetest.Docker(t))
	box := start(t, prepare(t, backend, sandbox.Recipe{}), sandbox.Spec{Limits: sandbox.Limits{MemoryMB: 64, ShmMB: 1, ScratchMB: 2, Processes: 32}})
	for _, script := range []string{
		`perl -e '$x = "x" x shift' 200000000`,
		`head -c 1500000 /dev/zero >/dev/shm/big`,
		`head -c 3000000 /dev/zero >big`,
		`for i in $(seq 64); do sleep 60 & done`,
	} {
		if got, err := box.Run(t.Context(), sandbox.Command{Script: script}); err != nil || got.Passed() {
			t.Errorf("%s: got %+v, %v", script, got, err)
		}
	}
	expect(t, box, "echo alive", "alive\n")
}

// relay forwards a socket of its own to the engine until it is cut.
func relay(t *testing.T, socket string, engine enginetest.Engine) (cut func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	forward := func(to, from net.Conn) {
		context.AfterFunc(ctx, func() { _ = to.Close() })
		_, _ = io.Copy(to, from)
		_ = to.(*net.UnixConn).CloseWrite()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("unix", strings.TrimPrefix(engine.Host, "unix://")); err == nil {
				go forward(near, far)
				go forward(far, near)
			}
		}
	}()
	return func() {
		_ = listener.Close()
		cancel()
	}
}

func TestLostEngine(t *testing.T) {
	t.Parallel()
	engine, socket := enginetest.Docker(t), filepath.Join(t.TempDir(), "s")
	cut := relay(t, socket, engine)
	relayed := engine
	relayed.Host = "unix://" + socket
	t.Cleanup(func() { cut() })
	backend, _ := open(t, relayed)
	box := start(t, prepare(t, backend, sandbox.Recipe{}), sandbox.Spec{})
	if got, err := box.Run(t.Context(), sandbox.Command{Script: "echo ok; sleep 600", Output: onOutput(func(string) { cut() })}); err == nil {
		t.Errorf("a lost engine gave the result %+v", got)
	}
	cut = relay(t, socket, engine) // The engine comes back for the cleanup.
}
