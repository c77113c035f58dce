package egress_test

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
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

// publicAddress is only ever handed to a test's own dialer.
const publicAddress = "93.184.216.34"

// A world is a proxy whose lookups and connections all end at a server of the test's.
type world struct {
	*egress.Proxy
	address string
	stop    func()

	mu               sync.Mutex
	answers          []string
	lookups, dialled []string
	log              strings.Builder
}

func newWorld(t *testing.T, server *httptest.Server, options egress.Options) *world {
	t.Helper()
	t.Cleanup(server.Close)
	w := &world{answers: []string{publicAddress}}
	options.Allow, options.Log = []string{"example.com:443", "example.com:80"}, cmp.Or[io.Writer](options.Log, &w.log)
	options.Resolve = func(_ context.Context, host string) (answer []netip.Addr, _ error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.lookups = append(w.lookups, host)
		for _, text := range w.answers {
			answer = append(answer, netip.MustParseAddr(text))
		}
		return answer, nil
	}
	options.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.dialled = append(w.dialled, address.String())
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	w.Proxy, w.address = egress.New(options), listener.Addr().String()
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { w.Serve(ctx, listener) })
	w.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(w.stop)
	return w
}

func (w *world) answer(addresses ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answers = addresses
}

// status sends one request as it is written.
func (w *world) status(t testing.TB, line string, headers ...string) int {
	t.Helper()
	conn, err := net.Dial("tcp", w.address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "%s HTTP/1.0\r\n%s\r\n", line, strings.Join(append(headers, ""), "\r\n"))
	var status int
	if _, err := fmt.Fscanf(bufio.NewReader(conn), "HTTP/1.%d %d", new(int), &status); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return status
}

var hello = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello ", r.Host) })

func TestTunnelDialsTheCheckedAddressAndLogsNoPayload(t *testing.T) {
	server := httptest.NewTLSServer(hello)
	w, client := newWorld(t, server, egress.Options{}), server.Client()
	client.Transport = &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: w.address}), TLSClientConfig: client.Transport.(*http.Transport).TLSClientConfig,
	}
	response, err := client.Get("https://EXAMPLE.com/payload")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	w.stop()
	got := fmt.Sprint(string(body), w.lookups, w.dialled, w.Reached(), w.Err())
	if want := "hello EXAMPLE.com[example.com] [93.184.216.34:443] [example.com:443] <nil>"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if log := w.log.String(); strings.Contains(log, "payload") || !strings.Contains(log, `connected "example.com:443"`) {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestOnlyExactDestinationsAreLookedUp(t *testing.T) {
	w := newWorld(t, httptest.NewServer(hello), egress.Options{Redactor: egress.NewRedactor("Hunter2Hunter2")})
	for _, line := range []string{
		"CONNECT other.example:443", "CONNECT example.com:8443", "CONNECT example.com", "CONNECT sub.example.com:443",
		"CONNECT example.com.evil.example:443", "CONNECT example.com.:443", "CONNECT example.com:0443", "CONNECT " + publicAddress + ":443",
		"CONNECT localhost:443", "CONNECT [::1]:443", "CONNECT hunter2hunter2.example:443",
		"GET http://example.com@other.example/", "GET http://example.com:81/", "GET ftp://example.com:80/", "GET /", "OPTIONS *",
	} {
		if status := w.status(t, line, "Host: example.com:80"); status != http.StatusForbidden {
			t.Errorf("%s: status %d", line, status)
		}
	}
	w.stop()
	if log := w.log.String(); len(w.lookups)+len(w.dialled)+len(w.Reached()) > 0 || strings.Count(log, " refused ") != 16 ||
		strings.Contains(log, "hunter") {
		t.Errorf("looked up %v, dialled %v, logged:\n%s", w.lookups, w.dialled, log)
	}
}

func TestEachAnswerHasToBePublic(t *testing.T) {
	w := newWorld(t, httptest.NewServer(hello), egress.Options{})
	var addresses []string
	for v4 := range strings.FieldsSeq(`0.0.0.0 10.1.2.3 100.100.100.200 127.0.0.1 127.255.255.254 168.63.129.16 169.254.169.254
		172.16.0.1 172.31.255.255 192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255`) {
		b := netip.MustParseAddr(v4).As4()
		addresses = append(addresses, v4, "::ffff:"+v4, "::"+v4, "::ffff:0:"+v4, "64:ff9b::"+v4, "64:ff9b:1::"+v4, "2606:4700::5efe:"+v4,
			"2606:4700::200:5efe:"+v4, fmt.Sprintf("2002:%02x%02x:%02x%02x::1", b[0], b[1], b[2], b[3]))
	}
	for _, address := range append(addresses, "::1", "fe80::1", "fec0::1", "fd00:ec2::254", "fc00::1", "ff02::1", "2001::1", "2001:db8::1",
		"2606:4700::1%eth0") {
		w.answer(publicAddress, address)
		if status := w.status(t, "CONNECT example.com:443"); status != http.StatusForbidden {
			t.Errorf("%s: status %d", address, status)
		}
	}
	for _, address := range []string{"172.32.0.1", "::ffff:" + publicAddress, "2606:4700::1", "64:ff9b::" + publicAddress} {
		w.answer(address)
		w.status(t, "CONNECT example.com:443")
	}
	w.answer()
	if status := w.status(t, "CONNECT example.com:443"); status != http.StatusBadGateway {
		t.Errorf("an empty answer: status %d", status)
	}
	w.stop()
	if want := []string{"172.32.0.1:443", "93.184.216.34:443", "[2606:4700::1]:443", "[64:ff9b::5db8:d822]:443"}; !slices.Equal(w.dialled, want) {
		t.Errorf("dialled %v", w.dialled)
	}
}

func TestRedirectsAndHostHeadersLeadNowhereElse(t *testing.T) {
	w := newWorld(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "example.com" && r.URL.RawQuery == "a;b" {
			http.Redirect(w, r, "http://other.example/", http.StatusFound)
		}
	})), egress.Options{})
	status := w.status(t, "GET http://example.com/?a;b", "Host: other.example")
	w.stop()
	if status != http.StatusFound || len(w.dialled) != 1 || strings.Contains(w.log.String(), "a;b") {
		t.Errorf("status %d, dialled %v", status, w.dialled)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestNothingPassesUnlogged(t *testing.T) {
	closed := func(t *testing.T, w *world, cause string) {
		status := w.status(t, "CONNECT example.com:443")
		w.stop()
		if status == http.StatusOK || len(w.dialled) > 0 || !strings.Contains(fmt.Sprint(w.Err()), cause) || w.log.Len() > 4<<20 {
			t.Errorf("status %d, dialled %v, %d bytes, error %v", status, w.dialled, w.log.Len(), w.Err())
		}
	}
	t.Run("write", func(t *testing.T) {
		closed(t, newWorld(t, httptest.NewServer(hello), egress.Options{Log: fullDisk{}}), "disk full")
	})
	t.Run("limit", func(t *testing.T) {
		w := newWorld(t, httptest.NewServer(hello), egress.Options{})
		for i := 0; w.Err() == nil && i < 10_000; i++ {
			w.status(t, "CONNECT "+strings.Repeat("\xff", 300)+":443")
		}
		closed(t, w, "4 MiB")
	})
}
