package sandboxtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
)

// get prints the answer to a request for $1, sent to the address $2.
const get = `get() { perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new($ARGV[1]) or print("closed\n"), exit;
	print $s "GET $ARGV[0] HTTP/1.0\r\n\r\n"; print((split " ", <$s>)[1], "\n")' "$@"; }
`

// installNetwork dials only two servers of its own.
func (s suite) installNetwork(t *testing.T) {
	var reached atomic.Bool
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer private.Close()
	mirror := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer mirror.Close()
	t.Setenv("npm_config_registry", mirror.URL)
	env := s.prepare(t, unique(sandbox.Step{Name: "install", Script: get + fmt.Sprintf(
		`for url in %s %s; do get / "${url#http://}"; get "$url/" "${http_proxy#http://}"; done >result
		tail -n +2 /proc/net/route >>result; exit 1`, private.URL, mirror.URL)}))
	expect(t, start(t, env, sandbox.Spec{}), `cat result; test -z "$http_proxy"`, "closed\n403\n200\n200\n")
	if reached.Load() {
		t.Error("the step reached a server on the host's loopback")
	}
	if got := env.Build().Failures; len(got) != 1 || !strings.Contains(got[0].Output, private.Listener.Addr().String()) {
		t.Errorf("the failure does not name what was refused: %+v", got)
	}
}
