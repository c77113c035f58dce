package kubernetes_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/kubernetes"
)

// behind returns a backend whose API server is a handler.
func behind(t *testing.T, handler http.HandlerFunc) *kubernetes.Backend {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(file, fmt.Appendf(nil, `{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a", "namespace": "ours"}}],
		"clusters": [{"name": "a", "cluster": {"server": %q}}]}`, server.URL), 0o600))
	backend := kubernetes.New(kubernetes.Options{Kubeconfig: file, CacheDir: t.TempDir()})
	t.Cleanup(func() { must(t, backend.Close()) })
	return backend
}

func TestWhatAPodCannotSafelyHaveIsRefusedByName(t *testing.T) {
	t.Parallel()
	backend := behind(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the cluster was asked for %s", r.URL) })
	for name, recipe := range map[string]sandbox.Recipe{
		"theirs:1":  {Image: "theirs:1"},
		"libpq-dev": {Packages: []string{"libpq-dev"}},
		"browsers":  {Steps: []sandbox.Step{{Name: "browsers", Root: true}}},
		"npm ci":    {Steps: []sandbox.Step{{Name: "npm ci", Secrets: []sandbox.Secret{{Name: "npmrc"}}}}},
	} {
		if _, err := backend.Prepare(t.Context(), recipe); !errors.Is(err, sandbox.ErrUnavailable) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestPruneWaitsOutABusyServerAndSparesPodsInUse(t *testing.T) {
	t.Parallel()
	answers, deleted := make(chan int, 2), make(chan string, 4)
	answers <- http.StatusTooManyRequests
	answers <- http.StatusServiceUnavailable
	backend := behind(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case len(answers) > 0:
			w.WriteHeader(<-answers)
		case r.Method == http.MethodDelete:
			deleted <- strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/ours/pods/")
		default:
			const pod = `{"metadata": {"name": %q, "annotations": {"nomarmy.dev/start-by": "%d-01-01T00:00:00Z"}}, "status": {"phase": %q}}`
			_, _ = fmt.Fprintf(w, `{"items": [`+pod+","+pod+","+pod+","+pod+"]}",
				"ended", 2000, "Succeeded", "running", 2000, "Running", "overdue", 2000, "Pending", "starting", 2999, "Pending")
		}
	})
	must(t, backend.Prune(t.Context(), 0))
	close(deleted)
	var got []string
	for name := range deleted {
		got = append(got, name)
	}
	if !slices.Equal(got, []string{"ended", "overdue"}) {
		t.Errorf("deleted %q", got)
	}
}
