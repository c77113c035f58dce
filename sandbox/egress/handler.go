package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox/internal/serve"
)

const (
	connectTimeout = 30 * time.Second
	addressTimeout = 10 * time.Second
	maxTargetBytes = 300
)

// A refusal is the policy's answer, as opposed to a fault on the way.
type refusal string

func (r refusal) Error() string { return string(r) }

var errUnresolved = errors.New("its name did not resolve")

// A route is a connection to a target, or else to a proxy that takes one plain request for it.
type route struct {
	net.Conn
	proxy  *url.URL
	target string
}

type handler struct {
	connect func(ctx context.Context, scheme, target string) (route, error)
	// serving outlasts a request's context, which a client's half-close would end.
	serving context.Context
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	upstream, err := h.connect(h.serving, cmp.Or(r.URL.Scheme, "https"), target(r))
	if err != nil {
		status := http.StatusBadGateway
		if _, ok := errors.AsType[refusal](err); ok {
			status = http.StatusForbidden
		}
		http.Error(w, "nomArmy's proxy: "+err.Error(), status)
		return
	}
	defer upstream.Close()
	if r.Method != http.MethodConnect {
		forward(w, r, upstream)
		return
	}
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n") // A client that has left ends the splice.
	serve.Splice(h.serving, io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), client), client, upstream.Conn)
}

// target is the host:port that a request asks for. It is empty for a request that is not meant for a proxy.
func target(r *http.Request) string {
	port, known := map[string]string{"http": "80", "https": "443"}[r.URL.Scheme]
	switch {
	case r.Method == http.MethodConnect || known && r.URL.Port() != "":
		return r.URL.Host
	case known:
		return net.JoinHostPort(r.URL.Hostname(), port)
	}
	return ""
}

// forward makes one exchange over upstream, so it cannot follow a redirect.
func forward(w http.ResponseWriter, r *http.Request, upstream route) {
	transport := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return upstream.Conn, nil },
		Proxy:             http.ProxyURL(upstream.proxy),
		DisableKeepAlives: true, DisableCompression: true,
	}
	rewrite := func(request *httputil.ProxyRequest) {
		// The default would drop what it cannot parse of a query.
		request.Out.URL.RawQuery = request.In.URL.RawQuery
		if upstream.proxy != nil {
			request.Out.URL.Opaque = "//" + upstream.target + cmp.Or(request.In.URL.EscapedPath(), "/")
		}
	}
	(&httputil.ReverseProxy{Rewrite: rewrite, Transport: transport, FlushInterval: -1, ErrorLog: serve.Quiet()}).ServeHTTP(w, r)
}

// connect logs its verdict before it acts on it.
func (p *Proxy) connect(ctx context.Context, asked string) (net.Conn, error) {
	i := slices.IndexFunc(p.options.Allow, func(entry string) bool { return len(entry) == len(asked) && strings.EqualFold(entry, asked) })
	if i < 0 {
		// Not even a lookup is made, since a name can carry data.
		shown := p.options.Redactor.Redact(asked)
		return nil, p.giveUp(refused, shown[:min(len(shown), maxTargetBytes)], refusal("it is not on the allowlist"))
	}
	destination := p.options.Allow[i]
	if err := p.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	addresses, err := p.resolve(ctx, destination)
	if _, ok := errors.AsType[refusal](err); ok {
		return nil, p.giveUp(refused, destination, err)
	} else if err != nil {
		return nil, p.giveUp(failed, destination, err)
	}
	if err := p.audit.record(allowed, destination, "it is on the allowlist"); err != nil {
		return nil, err
	}
	return p.dial(ctx, destination, addresses)
}

func (p *Proxy) giveUp(v verdict, target string, cause error) error {
	_ = p.audit.record(v, target, cause.Error()) // Err keeps a fault, and the request ends either way.
	return cause
}

// resolve refuses the whole answer if any address in it is not public.
func (p *Proxy) resolve(ctx context.Context, destination string) ([]netip.AddrPort, error) {
	host, digits, _ := strings.Cut(destination, ":")
	port, err := strconv.ParseUint(digits, 10, 16)
	if _, notLiteral := netip.ParseAddr(host); err != nil || notLiteral == nil {
		return nil, refusal("it is not a host name and a port")
	}
	answer, err := p.options.Resolve(ctx, host)
	if err != nil || len(answer) == 0 {
		return nil, errUnresolved
	}
	if slices.ContainsFunc(answer, func(address netip.Addr) bool { return !public(address) }) {
		return nil, refusal("it resolves to an address that is not public")
	}
	return withPort(answer, uint16(port)), nil
}

func withPort(answer []netip.Addr, port uint16) (addresses []netip.AddrPort) {
	for _, address := range answer {
		addresses = append(addresses, netip.AddrPortFrom(address.Unmap(), port))
	}
	// Many hosts have an IPv6 address and no route for it.
	slices.SortStableFunc(addresses, func(a, b netip.AddrPort) int { return a.Addr().BitLen() - b.Addr().BitLen() })
	return addresses
}

func (p *Proxy) dial(ctx context.Context, destination string, addresses []netip.AddrPort) (net.Conn, error) {
	conn, address, err := dialFirst(ctx, p.options.Dial, addresses)
	if err != nil {
		return nil, p.giveUp(failed, destination, err)
	}
	if err := p.audit.record(connected, destination, "at "+address.String()); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

type dialer = func(context.Context, netip.AddrPort) (net.Conn, error)

func dialTCP(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address.String())
}

func dialFirst(ctx context.Context, dial dialer, addresses []netip.AddrPort) (conn net.Conn, address netip.AddrPort, err error) {
	for _, address := range addresses {
		attempt, cancel := context.WithTimeout(ctx, addressTimeout)
		conn, err = dial(attempt, address)
		cancel()
		if err == nil {
			return conn, address, nil
		}
	}
	return nil, address, fmt.Errorf("no address answered: %w", err)
}
