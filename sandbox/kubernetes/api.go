package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nomarmy/nomarmy/sandbox"
)

const (
	// busyPatience is how long a call is repeated while the API server is busy or away.
	busyPatience = 5 * time.Minute
	// callTimeout keeps one call that hangs from using up that patience.
	callTimeout  = 70 * time.Second
	firstPause   = 100 * time.Millisecond
	longestPause = 3 * time.Second
	// maxRefusal bounds the body of an answer that is an error.
	maxRefusal = 64 << 10
)

// A client calls the API server. client-go only finds it and signs in: its typed
// clients and its exec package would slow the start of every program that links them.
type client struct {
	calls, streams *http.Client
	namespace      string
	// pods and policies are the addresses of the namespace's collections.
	pods, policies string
	// verified is false where the server's identity goes unchecked.
	verified bool
	// reached is true once the server has answered. Until then, silence means a wrong address.
	reached atomic.Bool
}

func connect(options Options) (*client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = options.Kubeconfig, nil, false
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: options.Settings.Context})
	c, err := newClient(loader, options.Settings.Namespace)
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("no cluster is named: set KUBECONFIG, or run in a pod with a service account")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", sandbox.ErrUnavailable, err)
	}
	return c, nil
}

func newClient(loader clientcmd.ClientConfig, namespace string) (*client, error) {
	settings, err := loader.ClientConfig()
	if err != nil {
		return nil, err
	}
	usual, _, err := loader.Namespace()
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(settings)
	if err != nil {
		return nil, err
	}
	c := &client{namespace: cmp.Or(namespace, usual), verified: server.Scheme == "https" && !settings.Insecure}
	c.pods = server.JoinPath("api/v1/namespaces", url.PathEscape(c.namespace), "pods").String()
	c.policies = server.JoinPath("apis/networking.k8s.io/v1/namespaces", url.PathEscape(c.namespace), "networkpolicies").String()
	settings.UserAgent = "nomarmy"
	if c.calls, err = rest.HTTPClientFor(settings); err != nil {
		return nil, err
	}
	upgrading := rest.CopyConfig(settings)
	upgrading.NextProtos = []string{"http/1.1"} // HTTP/2 has no upgrade to a WebSocket.
	c.streams, err = rest.HTTPClientFor(upgrading)
	return c, err
}

// A status is the API server's word on a call that failed, or on a process that ended.
type status struct {
	Code            int
	Reason, Message string
	Details         struct {
		Causes []struct{ Reason, Message string }
	}
}

func (s *status) Error() string { return s.Message }

func refusal(response *http.Response) *status {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal))
	var s status
	_ = json.Unmarshal(body, &s) // A proxy answers in its own way.
	s.Code, s.Message = response.StatusCode, cmp.Or(s.Message, "the API server answered "+response.Status)
	return &s
}

func hasCode(err error, code int) bool {
	s, ok := errors.AsType[*status](err)
	return ok && s.Code == code
}

func exists(err error) bool {
	s, ok := errors.AsType[*status](err)
	return ok && s.Reason == "AlreadyExists"
}

// overQuota has only the text to go by: the server gives a quota the code and reason of any other refusal.
func overQuota(err error) bool {
	s, ok := errors.AsType[*status](err)
	return ok && s.Code == http.StatusForbidden && (strings.Contains(s.Message, "exceeded quota") || strings.Contains(s.Message, "unknown for quota"))
}

// passing reports whether the same call may well work later.
func (c *client) passing(err error) bool {
	if s, ok := errors.AsType[*status](err); ok {
		return s.Code == http.StatusTooManyRequests || s.Code >= http.StatusInternalServerError || s.Reason == "Conflict"
	}
	return c.reached.Load() && !errors.Is(err, sandbox.ErrLost)
}

// persist repeats try, with growing pauses, while its error is one to wait out.
func persist(ctx context.Context, patience time.Duration, waitOut func(error) bool, try func() error) error {
	began := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil || !waitOut(err) || time.Since(began) > patience {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause/2 + rand.N(pause)):
		}
	}
}

// send makes one call. The caller closes the body.
func (c *client) send(ctx context.Context, method, address string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	}
	response, err := c.calls.Do(request)
	if err != nil {
		return nil, err
	}
	c.reached.Store(true)
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, refusal(response)
}

// call waits out a busy server. It encodes in and decodes into out, where they are not nil.
func (c *client) call(ctx context.Context, method, address string, in, out any) (err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	return persist(ctx, busyPatience, c.passing, func() error {
		limited := ctx
		if method == http.MethodPost { // A server finishes a call that its client gave up, which would leave a pod behind.
			limited = context.WithoutCancel(ctx)
		}
		limited, cancel := context.WithTimeout(limited, callTimeout)
		defer cancel()
		answer, err := c.send(limited, method, address, body)
		if err != nil {
			return err
		}
		defer answer.Close()
		if out == nil {
			return nil
		}
		return json.NewDecoder(answer).Decode(out)
	})
}

func (c *client) get(ctx context.Context, address string, out any) error {
	return c.call(ctx, http.MethodGet, address, nil, out)
}

// create takes an object that is already there for that of an earlier try.
func (c *client) create(ctx context.Context, collection string, object any) error {
	if err := c.call(ctx, http.MethodPost, collection, object, nil); !exists(err) {
		return err
	}
	return nil
}

func (c *client) deletePod(ctx context.Context, pod string) error {
	err := c.call(ctx, http.MethodDelete, c.pods+"/"+pod+"?gracePeriodSeconds=0", nil, nil)
	if err == nil || hasCode(err, http.StatusNotFound) {
		return nil
	}
	return fmt.Errorf("delete the pod %s: %w", pod, err)
}
