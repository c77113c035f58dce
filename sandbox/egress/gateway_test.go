package egress_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox/egress"
)

// A gatewayRig has a made-up DNS, and leads every connection to one server of its own.
type gatewayRig struct {
	client *http.Client
	mu     sync.Mutex
	dialed []string
}

func newGatewayRig(t *testing.T, server *httptest.Server, upstream *url.URL) *gatewayRig {
	t.Helper()
	t.Cleanup(server.Close)
	rig, dns := &gatewayRig{}, map[string]string{
		"public.test": "93.184.216.34", "inside.test": "10.0.0.5", "mixed.test": "93.184.216.34 127.0.0.1", "mapped.test": "::ffff:127.0.0.1",
		"link.test": "169.254.1.1", "mirror.test": "10.0.0.6", "git.corp.test": "10.0.0.7", "proxy.test": "10.0.0.8",
	}
	gateway := egress.NewGateway(egress.GatewayOptions{
		Registries: []string{"mirror.test:8080", "*.corp.test:80", "unresolved.test:443"},
		Upstream:   func(*url.URL) (*url.URL, error) { return upstream, nil },
		Resolve: func(_ context.Context, host string) (answer []netip.Addr, _ error) {
			for text := range strings.FieldsSeq(dns[host]) {
				answer = append(answer, netip.MustParseAddr(text))
			}
			return answer, nil
		},
		Dial: func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
			rig.mu.Lock()
			defer rig.mu.Unlock()
			rig.dialed = append(rig.dialed, address.String())
			return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		},
	})
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go gateway.Serve(t.Context(), listener) //nolint:errcheck // It ends with the test.
	rig.client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()})}}
	return rig
}

// status is 0 where a tunnel was refused, or led to no TLS server.
func (r *gatewayRig) status(address string) int {
	response, err := r.client.Get(address)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func TestGatewayReachesOnlyPublicAddressesAndRegistries(t *testing.T) {
	rig := newGatewayRig(t, httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})), nil)
	for address, want := range map[string]int{
		"http://public.test:81": 200, "http://MIRROR.test:8080": 200, "http://git.corp.test": 200,
		"http://mirror.test": 403, "http://inside.test": 403, "http://mixed.test": 403, "http://mapped.test": 403, "http://link.test": 403,
		"http://10.0.0.6:8080": 403, "http://[::1]": 403, "http://absent.test": 502, "https://inside.test": 0,
	} {
		if got := rig.status(address); got != want {
			t.Errorf("%s gave %d, want %d", address, got, want)
		}
	}
	if got, want := slices.Sorted(slices.Values(rig.dialed)), []string{"10.0.0.6:8080", "10.0.0.7:80", "93.184.216.34:81"}; !slices.Equal(got, want) {
		t.Errorf("dialed %q, want %q", got, want)
	}
}

func TestGatewayChainsToTheOperatorsProxyAfterItsCheck(t *testing.T) {
	asked := make(chan string, 10)
	rig := newGatewayRig(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.RequestURI + " " + r.Header.Get("Proxy-Authorization")
		w.Header().Set("Connection", "close")
	})), &url.URL{Scheme: "http", Host: "proxy.test:3128", User: url.UserPassword("a", "b")})
	for _, address := range []string{
		"http://inside.test/", "https://inside.test/", "http://proxy.test:3128/", "http://public.test/a%2Fb?c", "https://public.test/",
		"https://unresolved.test/",
	} {
		rig.status(address)
	}
	close(asked)
	var got []string
	for line := range asked {
		got = append(got, line)
	}
	want := []string{"GET http://93.184.216.34:80/a%2Fb?c Basic YTpi", "CONNECT 93.184.216.34:443 Basic YTpi", "CONNECT unresolved.test:443 Basic YTpi"}
	if !slices.Equal(got, want) || !slices.Equal(slices.Compact(rig.dialed), []string{"10.0.0.8:3128"}) {
		t.Errorf("the proxy was asked %q, want %q; dialed %q", got, want, rig.dialed)
	}
}
