package container_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox"
)

func TestImageWithoutPerlReachesItsMirror(t *testing.T) {
	mirror := httptest.NewServer(http.NotFoundHandler())
	defer mirror.Close()
	address := mirror.Listener.Addr().String()
	for _, engine := range []enginetest.Engine{enginetest.Docker(t), enginetest.Podman(t)} {
		backend, _ := open(t, engine)
		env := prepare(t, backend, sandbox.Recipe{Registries: []string{address}, Steps: []sandbox.Step{
			{Root: true, Offline: true, Script: "rm /usr/bin/perl"},
			{Script: `bash -c 'exec 3<>/dev/tcp/` + strings.Replace(address, ":", "/", 1) + `; printf "GET / HTTP/1.0\r\n\r\n" >&3; tail -n 1 <&3' >seen`},
		}})
		expect(t, start(t, env, sandbox.Spec{}), "cat seen", "404 page not found\n")
	}
}

func TestImagesPastTheCachesSizeGo(t *testing.T) {
	t.Parallel()
	_, options := open(t, enginetest.Docker(t))
	options.CacheBytes = 5 << 20
	cached := func(name string) bool {
		backend := connect(t, options)
		defer backend.Close()
		return prepare(t, backend, sandbox.Recipe{Steps: []sandbox.Step{{Offline: true, Script: "head -c 3M /dev/zero >" + name}}}).Build().Cached
	}
	if got := [...]bool{cached("a"), cached("a"), cached("b"), cached("b"), cached("a")}; got != [...]bool{false, true, false, true, false} {
		t.Errorf("with room for one of two environments, they were cached: %v", got)
	}
}
