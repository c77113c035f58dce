package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"
)

// maxAnswerBytes bounds the headers with which a proxy answers CONNECT.
const maxAnswerBytes = 64 << 10

// chain reaches target through the operator's proxy, whose password never enters a sandbox.
func (g *Gateway) chain(ctx context.Context, upstream *url.URL, scheme, target string) (route, error) {
	usual := map[string]string{"http": "80", "https": "443"}[upstream.Scheme]
	host, port, err := splitTarget(net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), usual, "1080")))
	if err != nil {
		return route{}, err
	}
	conn, err := g.dialHost(ctx, host, port)
	if err != nil {
		return route{}, fmt.Errorf("the operator's proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	through := route{Conn: conn}
	if upstream.Scheme == "https" {
		through.Conn = tls.Client(conn, &tls.Config{ServerName: host})
	}
	switch {
	case strings.HasPrefix(upstream.Scheme, "socks5"):
		var dialer proxy.Dialer
		if dialer, err = proxy.FromURL(upstream, dialed{conn}); err == nil {
			_, err = dialer.Dial("tcp", target)
		}
	case scheme == "http":
		// Proxies seldom tunnel to port 80.
		through.proxy, through.target = &url.URL{Scheme: "http", Host: upstream.Host, User: upstream.User}, target
	default:
		err = tunnel(through.Conn, upstream.User, target)
	}
	if err != nil {
		return route{}, errors.Join(fmt.Errorf("the operator's proxy: %w", err), conn.Close())
	}
	return through, nil
}

// A dialed connection is a dialer that has nothing left to do.
type dialed struct{ conn net.Conn }

func (d dialed) Dial(string, string) (net.Conn, error) { return d.conn, nil }

func tunnel(conn net.Conn, user *url.Userinfo, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	headers := bufio.NewReader(io.LimitReader(byteWise{conn}, maxAnswerBytes))
	answer, err := http.ReadResponse(headers, request) //nolint:bodyclose // The body is the tunnel.
	if err == nil && answer.StatusCode != http.StatusOK {
		err = fmt.Errorf("it answered with status %d", answer.StatusCode)
	}
	return err
}

// byteWise keeps a buffer from reading past the headers, into the tunnel.
type byteWise struct{ io.Reader }

func (b byteWise) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(len(p), 1)]) }
