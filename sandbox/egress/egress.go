// Package egress lets a sandbox reach the hosts on an allowlist, and no others.
//
// A [Proxy] runs in the host process and listens on the private loopback of a
// [sandbox.Network], which still has no route out. So a client that ignores the
// proxy reaches nothing. A [Redactor] keeps the credentials for those hosts out
// of what comes back from the sandbox. A [Gateway] does the like for installs,
// which may reach any public address.
package egress

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/serve"
)

// Port is where [Proxy.Attach] listens in a sandbox.
const Port = 23128

// Options configure a [Proxy].
type Options struct {
	// Allow lists exact host:port pairs, with ASCII host names.
	Allow []string
	// Log receives one line for each verdict, and never a payload.
	Log io.Writer
	// Redactor is applied to refused targets, which the client chooses.
	Redactor *Redactor
	// Resolve and Dial replace the system's. Dial gets only addresses that passed the check.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// A Proxy is an HTTP proxy that connects only to public addresses of allowed
// hosts. It may serve many sandboxes at once, and keeps one record for all.
type Proxy struct {
	options Options
	audit   audit
}

// New returns a proxy. Later edits to options.Allow do not affect it.
func New(options Options) *Proxy {
	options.Allow = slices.Clone(options.Allow)
	for i, destination := range options.Allow {
		options.Allow[i] = strings.ToLower(destination)
	}
	if options.Resolve == nil {
		options.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			// The final dot keeps the host's search domains out of it.
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host+".")
		}
	}
	if options.Dial == nil {
		options.Dial = dialTCP
	}
	return &Proxy{options: options, audit: audit{log: options.Log, reached: map[string]bool{}}}
}

// Serve answers the listener's connections until ctx ends, then ends them all.
// A listener that fails sooner is a fault for [Proxy.Err].
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	connect := func(ctx context.Context, _, target string) (route, error) {
		conn, err := p.connect(ctx, target)
		return route{Conn: conn}, err
	}
	if err := serve.HTTP(ctx, listener, handler{connect, ctx}); err != nil {
		p.audit.fail(fmt.Errorf("the proxy stopped: %w", err))
	}
}

// Attach serves a sandbox on [Port]. Call detach before closing the sandbox:
// once it returns, that sandbox's verdicts are all logged.
func (p *Proxy) Attach(ctx context.Context, box sandbox.Network) (detach func(), err error) {
	listener, err := box.Listen(ctx, Port)
	if err != nil {
		return nil, fmt.Errorf("start the proxy: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { p.Serve(ctx, listener) })
	return func() { cancel(); serving.Wait() }, nil
}

// Env returns the variables that send a command's clients to an attached proxy,
// except for the loopback and the hosts in direct.
func Env(direct []string) map[string]string {
	address := "http://127.0.0.1:" + strconv.Itoa(Port)
	except := strings.Join(append([]string{"localhost", "127.0.0.1", "::1"}, direct...), ",")
	return map[string]string{
		"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": except,
		"http_proxy": address, "https_proxy": address, "no_proxy": except,
		"NODE_USE_ENV_PROXY": "1",
	}
}
