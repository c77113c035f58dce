package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/serve"
)

// maxRefused bounds the refusals that a gateway remembers.
const maxRefused = 8

// GatewayOptions configure a [Gateway].
type GatewayOptions struct {
	// Registries lists the host:port pairs that may have any address. A * stands for part of a name.
	Registries []string
	// Upstream, if set, returns the operator's own proxy for an address, or nil.
	Upstream func(*url.URL) (*url.URL, error)
	// Resolve and Dial replace the system's. Dial gets only addresses that passed the check.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// A Gateway is the HTTP proxy for installs. It connects to public addresses and to
// the named registries, and to nothing else on the host or its private networks.
type Gateway struct {
	options GatewayOptions

	mu      sync.Mutex
	refused []string
}

// NewGateway returns a gateway.
func NewGateway(options GatewayOptions) *Gateway {
	if options.Resolve == nil {
		options.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if options.Dial == nil {
		options.Dial = dialTCP
	}
	return &Gateway{options: options}
}

// Refused lists the first few destinations that were refused since the last call.
func (g *Gateway) Refused() (destinations []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	destinations, g.refused = g.refused, nil
	return destinations
}

// Serve answers the listener's connections until ctx ends, then ends them all.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	return serve.HTTP(ctx, listener, handler{g.connect, ctx})
}

// Attach serves a sandbox on [Port]. A registry on the host's loopback gets its
// own port there too, since clients use no proxy for such an address.
func (g *Gateway) Attach(ctx context.Context, box sandbox.Network) (detach func(), err error) {
	listener, err := box.Listen(ctx, Port)
	if err != nil {
		return nil, fmt.Errorf("start the proxy: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	// A listener that fails leaves the step without a network, which the step reports.
	serving.Go(func() { _ = g.Serve(ctx, listener) })
	for _, registry := range g.options.Registries {
		host, port, err := splitTarget(registry)
		if err != nil || host != "localhost" && host != "127.0.0.1" {
			continue
		}
		// Both names of one port need only one listener.
		if listener, err := box.Listen(ctx, int(port)); err == nil {
			dial := func(ctx context.Context) (net.Conn, error) { return g.dialHost(ctx, host, port) }
			serving.Go(func() { _ = serve.Forward(ctx, listener, dial) })
		}
	}
	return func() { cancel(); serving.Wait() }, nil
}

func splitTarget(target string) (host string, port uint16, err error) {
	host, digits, err := net.SplitHostPort(target)
	number, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil || host == "" {
		return "", 0, refusal("it is not a host and a port")
	}
	return strings.ToLower(host), uint16(number), nil
}

func (g *Gateway) connect(ctx context.Context, scheme, target string) (route, error) {
	host, port, err := splitTarget(target)
	if err != nil {
		return route{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	target = net.JoinHostPort(host, strconv.Itoa(int(port)))
	var checked []netip.AddrPort
	if !g.isRegistry(target) {
		if checked, err = g.publicAddresses(ctx, host, port); err != nil {
			g.note(target)
			return route{}, err
		}
	}
	var upstream *url.URL
	if g.options.Upstream != nil {
		if upstream, err = g.options.Upstream(&url.URL{Scheme: scheme, Host: target}); err != nil {
			return route{}, errors.New("the address of the operator's proxy is not valid")
		}
	}
	var conn net.Conn
	switch {
	case upstream != nil && checked != nil:
		// The other proxy gets the address that was checked, since the name may resolve to another there.
		return g.chain(ctx, upstream, scheme, checked[0].String())
	case upstream != nil:
		return g.chain(ctx, upstream, scheme, target)
	case checked != nil:
		conn, _, err = dialFirst(ctx, g.options.Dial, checked)
	default:
		conn, err = g.dialHost(ctx, host, port)
	}
	return route{Conn: conn}, err
}

func (g *Gateway) isRegistry(target string) bool {
	return slices.ContainsFunc(g.options.Registries, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), target)
		return strings.EqualFold(pattern, target) || matched && strings.Contains(pattern, "*")
	})
}

func (g *Gateway) note(target string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	target = target[:min(len(target), maxTargetBytes)]
	if len(g.refused) < maxRefused && !slices.Contains(g.refused, target) {
		g.refused = append(g.refused, target)
	}
}

func (g *Gateway) addresses(ctx context.Context, host string, port uint16) ([]netip.AddrPort, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return withPort([]netip.Addr{address}, port), nil
	}
	answer, err := g.options.Resolve(ctx, host)
	if err != nil || len(answer) == 0 {
		return nil, errUnresolved
	}
	return withPort(answer, port), nil
}

// publicAddresses refuses the whole answer if any address in it is private, or this machine's own.
func (g *Gateway) publicAddresses(ctx context.Context, host string, port uint16) ([]netip.AddrPort, error) {
	addresses, err := g.addresses(ctx, host, port)
	own, _ := net.InterfaceAddrs() // Most machines have no public address of their own.
	for _, address := range addresses {
		isOwn := slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), address.Addr().String()+"/") })
		if isOwn || !public(address.Addr()) {
			return nil, refusal("it is neither a public address nor a known registry")
		}
	}
	return addresses, err
}

// dialHost connects to a host that the operator named, whatever its address.
func (g *Gateway) dialHost(ctx context.Context, host string, port uint16) (net.Conn, error) {
	addresses, err := g.addresses(ctx, host, port)
	conn, _, dialErr := dialFirst(ctx, g.options.Dial, addresses)
	return conn, cmp.Or(err, dialErr)
}
