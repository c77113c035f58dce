package model

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/internal/text/plain"
)

const (
	maxResponse = 64 << 20
	// maxSilence is long, since a local model says nothing while it reads.
	maxSilence = 10 * time.Minute
)

// An Endpoint is an address with its key. The key goes nowhere else: no
// redirect is followed, and no error holds it.
type Endpoint struct {
	url, key string
	header   http.Header
	reached  atomic.Bool
}

// NewEndpoint returns an endpoint that sends key, if there is one, as a bearer token.
func NewEndpoint(address, key string) (*Endpoint, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil {
		return nil, errors.New("the model's address must be a URL without a password")
	}
	e := &Endpoint{url: address, key: key, header: http.Header{"Content-Type": {"application/json"}}}
	if key == "" {
		return e, nil
	}
	if u.Scheme != "https" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		return nil, fmt.Errorf("a key is sent only over https or to loopback, and %s is neither", u.Host)
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the key has a space, a line break or a character that is not ASCII in it")
	}
	e.header.Set("Authorization", "Bearer "+key)
	return e, nil
}

// Post sends body as JSON, and calls visit with the data of each server-sent
// event, or once with a response that is no stream. An error of visit ends it.
func (e *Endpoint) Post(ctx context.Context, body any, visit func(data []byte) error) error {
	return e.postTo(ctx, "", body, visit)
}

func (e *Endpoint) postTo(ctx context.Context, path string, body any, visit func(data []byte) error) error {
	err := e.post(ctx, e.url+path, body, visit)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if fault, ok := errors.AsType[*Fault](err); ok {
		fault.Message = plain.Line(fmt.Sprintf("%.400s", secrets.Redact(e.scrub(fault.Message))))
	}
	return err
}

func (e *Endpoint) post(ctx context.Context, address string, body any, visit func([]byte) error) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("the server said nothing for %s", maxSilence)) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(e.scrub(string(encoded))))
	if err != nil {
		return err
	}
	request.Header = e.header.Clone()
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		// A server that has never been there is a mistake in the address, which waiting will not mend.
		op, _ := errors.AsType[*net.OpError](err)
		return &Fault{Message: err.Error(), Passing: e.reached.Load() || op == nil || op.Op != "dial"}
	}
	defer response.Body.Close()
	e.reached.Store(true)
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}
	content := io.LimitReader(response.Body, maxResponse)
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return readEvents(content, func(data []byte) error {
			silence.Reset(maxSilence)
			return visit(data)
		})
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return broken(err)
	}
	return visit(data)
}

// scrub leaves alone the short words that stand in for a key on a local server.
func (e *Endpoint) scrub(text string) string {
	if len(e.key) < 12 {
		return text
	}
	return strings.ReplaceAll(text, e.key, "[redacted]")
}

// readEvents drops a last event that no blank line ends, as the format demands.
func readEvents(stream io.Reader, visit func([]byte) error) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxResponse)
	var data [][]byte
	for lines.Scan() {
		if value, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(data, bytes.Clone(bytes.TrimSpace(value)))
		} else if len(lines.Bytes()) == 0 && data != nil {
			if err := visit(bytes.Join(data, []byte("\n"))); err != nil {
				return err
			}
			data = nil
		}
	}
	if err := lines.Err(); err != nil {
		return broken(err)
	}
	return nil
}

func broken(cause error) *Fault {
	return &Fault{Message: "the model's answer could not be read: " + cause.Error(), Passing: true}
}

func refusal(response *http.Response) *Fault {
	text, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status is enough without it
	var body struct{ Error wireError }
	_ = json.Unmarshal(text, &body) // any other body is shown as it is
	status := response.StatusCode
	if status/100 == 3 {
		body.Error.Message = "a redirect is never followed, so configure the final address"
	}
	passing := (status == 408 || status == 409 || status == 429 || status >= 500) && !body.Error.outOfMoney()
	if told, err := strconv.ParseBool(response.Header.Get("X-Should-Retry")); err == nil {
		passing = told
	}
	return &Fault{
		Status:  status,
		Message: fmt.Sprintf("%s answered %d: %s", response.Request.URL.Host, status, cmp.Or(body.Error.Message, string(bytes.TrimSpace(text)))),
		Passing: passing,
		code:    body.Error.code(),
		after:   retryAfter(response.Header),
	}
}
