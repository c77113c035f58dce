package services_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
	"github.com/nomarmy/nomarmy/sandbox/services"
)

func ExampleCheck() {
	fmt.Println(services.Check([]services.Service{
		{Name: "cache", Script: "redis-server", Port: 6379},
		{Name: "queue", Script: "redis-server", Port: 6379},
	}))
	// Output: cache and queue both use port 6379, and share one loopback: have one of them listen on another
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func localBackend(t *testing.T) sandbox.Backend {
	if runtime.GOOS != "linux" {
		t.Skip("the local sandbox needs Linux")
	}
	return local.New(local.Options{CacheDir: t.TempDir()})
}

func engineBackend(t *testing.T, engine enginetest.Engine) sandbox.Backend {
	ctx, options := context.WithoutCancel(t.Context()), container.Options{Host: engine.Host, BaseImage: engine.Image, CacheDir: t.TempDir()}
	backend, err := container.New(ctx, options)
	must(t, err)
	t.Cleanup(func() {
		must(t, backend.Close())
		cleaner, err := container.New(ctx, options)
		must(t, err)
		defer cleaner.Close()
		_, err = cleaner.Prune(ctx, 0)
		must(t, err)
	})
	return backend
}

// stage starts a sandbox for the services, and a group that is still empty.
func stage(t *testing.T, backend sandbox.Backend, all []services.Service, files ...sandbox.File) (sandbox.Network, *services.Group) {
	t.Helper()
	env, err := backend.Prepare(t.Context(), sandbox.Recipe{})
	must(t, err)
	box, err := env.Start(t.Context(), sandbox.Spec{Base: sandboxtest.Files{}, Diff: sandbox.Diff{Write: files}, Hosts: services.Hosts(all)})
	must(t, err)
	group := services.NewGroup(t.Context(), box.(sandbox.Network))
	t.Cleanup(func() {
		group.Close()
		must(t, box.Close())
	})
	return box.(sandbox.Network), group
}

func expect(t *testing.T, box sandbox.Sandbox, script, want string) {
	t.Helper()
	result, err := box.Run(t.Context(), sandbox.Command{Script: "set -e; " + script, Timeout: time.Minute})
	if err != nil || !result.Passed() || string(result.Output) != want {
		t.Errorf("%s\n%v, status %d, printed %q, want %q", script, err, result.ExitCode, result.Output, want)
	}
}

// greeter answers with $GREETING, its number of routes and whether it sees the tree.
func greeter(port int) string {
	return fmt.Sprintf(`perl -MIO::Socket::INET -e '$SIG{PIPE} = "IGNORE"; $s = IO::Socket::INET->new(LocalPort => %d, Listen => 9) or die $!;
		while ($c = $s->accept) { print $c $ENV{GREETING}, qx(tail -n +2 /proc/net/route), -e "/workspace/mark" ? "+" : "", " "; close $c }'`, port)
}

const ask = `ask() { for at; do perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new($ARGV[0]) or die $!; print <$s>' $at; done; }; `

func TestScripts(t *testing.T) {
	t.Parallel()
	all := []services.Service{
		{Name: "daemon", Script: "sleep 0.2; touch first; " + greeter(17101) + " &", Env: map[string]string{"GREETING": "one"}, Port: 17101,
			Forward: map[int]int{17201: 17101}},
		{Name: "later", Aliases: []string{"other"}, Script: "test -e first && " + greeter(17102), After: []string{"daemon"}, Port: 17102,
			Health: services.Health{Script: "test -e first"}},
	}
	box, group := stage(t, localBackend(t), all)
	must(t, group.Start(time.Minute, all...))
	expect(t, box, ask+`ask daemon:17101 localhost:17201 other:17102; echo "$GREETING"`, "one one  \n")
	// The port is free on the host.
	listener, err := net.Listen("tcp", "127.0.0.1:17101")
	must(t, err)
	must(t, listener.Close())
	if lost := group.Lost(); len(lost) > 0 {
		t.Error(lost)
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	backend := localBackend(t)
	for cause, service := range map[string]services.Service{
		"ended: status 3":      {Script: "echo why; exit 3", Port: 7000},
		"port 7000":            {Script: "echo why", Port: 7000},
		"exited with status 1": {Script: "echo why", Health: services.Health{Script: "false"}},
		"did not finish":       {Script: "echo why", Health: services.Health{Script: "sleep 600"}},
		"gave no HTTP answer":  {Script: "echo why", Health: services.Health{URL: "http://db:7000/"}},
		"needs Docker":         {Container: &sandbox.Container{Image: "db:1"}},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			service.Name = "db"
			_, group := stage(t, backend, nil)
			err := group.Start(2*time.Second, service)
			fault, ok := errors.AsType[*services.Fault](err)
			if !ok || fault.Service != "db" || !strings.Contains(err.Error(), cause) || service.Script != "" &&
				fmt.Sprint(group.Logs()) != "[{db why\n false}]" {
				t.Errorf("%v, logs %v", err, group.Logs())
			}
		})
	}
}

func TestContainers(t *testing.T) {
	t.Parallel()
	enginetest.Each(t, func(t *testing.T, engine enginetest.Engine) {
		t.Parallel()
		image := func(script string) *sandbox.Container {
			return &sandbox.Container{Image: engine.Image, Command: []string{"sh", "-c", script}, Env: map[string]string{"GREETING": "guest"}}
		}
		// As a database's image does, it starts as root and becomes another user.
		const asNobody = `mkdir /data && chown nobody /data && exec setpriv --reuid nobody sh -c "$0"`
		db := services.Service{Name: "db", Container: image(asNobody), Port: 7000, Forward: map[int]int{7001: 7000},
			Health: services.Health{Script: "test -d /data"}}
		db.Container.Command = append(db.Container.Command, greeter(7000))
		if engine.Name == "docker" { // On Podman, a service's container does not resolve the other services' names.
			db.Health.Script += " && getent hosts process"
		}
		process := services.Service{Name: "process", Script: greeter(7002), Env: map[string]string{"GREETING": "script"}, Port: 7002}
		box, group := stage(t, engineBackend(t, engine), []services.Service{db, process}, sandboxtest.Text("mark", ""))
		must(t, group.Start(time.Minute, db, process))
		expect(t, box, ask+"ask db:7000 localhost:7001 process:7002; test ! -e /data", "guest guest script+ ")

		err := group.Start(time.Minute, services.Service{Name: "broken", Container: image("echo why >&2; exit 1"), Port: 7003})
		if err == nil || !strings.Contains(err.Error(), "broken ended") || fmt.Sprint(group.Logs()) != "[{broken why\n false}]" {
			t.Errorf("%v, logs %v", err, group.Logs())
		}
		guest, err := box.(sandbox.Engine).StartContainer(t.Context(), *image("sleep 600"))
		must(t, err)
		// It sees no process of the sandbox, and cannot open a raw socket on the loopback.
		seen, err := guest.Exec(t.Context(), []string{"sh", "-c",
			`grep -l '214748364[7]' /proc/[0-9]*/cmdline; perl -e 'print socket(S, 2, 3, 6) ? "raw" : "none"'`})
		if err != nil || string(seen.Output) != "none" {
			t.Errorf("%v: %s", err, seen.Output)
		}
		group.Close()
		must(t, box.Close())
		select {
		case <-guest.Done():
		case <-time.After(time.Minute):
			t.Error("the container outlived its sandbox")
		}
	})
}
