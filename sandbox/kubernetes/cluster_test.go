package kubernetes_test

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/kubernetes"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

// These come from .ci/cluster. The tests never look for any other cluster.
const (
	clusterVariable         = "NOMARMY_TEST_CLUSTER"
	fittedImage, plainImage = "localhost/fitted:1", "localhost/plain:1"
	podNetwork              = "10.214.0.0/23"

	manifests = "../../examples/prbot/kubernetes/"
)

// A namespace is one test's own. Its options sign in with the shipped role, and no more.
type namespace struct {
	t       testing.TB
	name    string
	options kubernetes.Options
}

func newNamespace(t testing.TB) *namespace {
	t.Helper()
	admin := os.Getenv(clusterVariable)
	if admin == "" {
		t.Skip("run this under .ci/cluster")
	}
	n := &namespace{t: t, name: "test-" + strings.ToLower(rand.Text())}
	role, err := os.ReadFile(manifests + "rbac.yaml")
	must(t, err)
	n.apply(`---
{apiVersion: v1, kind: Namespace, metadata: {name: ` + n.name + `}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: bot}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: bot},
 roleRef: {kind: Role, name: nomarmy}, subjects: [{kind: ServiceAccount, name: bot}]}
---
` + string(role))
	n.kubectl("wait", "--for=create", "--timeout=5m", "serviceaccount/default")
	file, err := clientcmd.LoadFromFile(admin)
	must(t, err)
	file.AuthInfos["admin"].Token, file.Contexts["test"].Namespace = n.kubectl("create", "token", "bot"), n.name
	n.options = kubernetes.Options{
		Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), CacheDir: t.TempDir(),
		Settings: config.Kubernetes{Image: fittedImage, Resources: config.PodResources{
			Requests: map[string]string{"cpu": "5m", "memory": "16Mi", "ephemeral-storage": "1Mi"},
		}},
	}
	must(t, clientcmd.WriteToFile(*file, n.options.Kubeconfig))
	t.Cleanup(func() {
		if left := n.pods(); len(left) > 0 {
			t.Errorf("pods were left behind: %s", left)
		}
	})
	return n
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (n *namespace) run(input string, args ...string) string {
	n.t.Helper()
	args = append([]string{"--kubeconfig", os.Getenv(clusterVariable), "--cache-dir", os.Getenv(clusterVariable) + ".cache"}, args...)
	var stderr strings.Builder
	command := exec.CommandContext(context.WithoutCancel(n.t.Context()), "kubectl", args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	out, err := command.Output()
	if err != nil {
		n.t.Errorf("kubectl %s: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (n *namespace) kubectl(args ...string) string {
	n.t.Helper()
	return n.run("", append(args, "--namespace", n.name)...)
}

func (n *namespace) apply(yaml string) {
	n.t.Helper()
	n.run(yaml, "create", "--validate=false", "--filename", "-", "--namespace", n.name)
}

func (n *namespace) pods(filters ...string) []string {
	n.t.Helper()
	return strings.Fields(n.kubectl(append([]string{"get", "pods", "--output", "name"}, filters...)...))
}

func (n *namespace) restrict() {
	n.kubectl("label", "namespace", n.name, "pod-security.kubernetes.io/enforce=restricted")
}

func (n *namespace) backend() *kubernetes.Backend {
	backend := kubernetes.New(n.options)
	n.t.Cleanup(func() {
		if err := backend.Close(); err != nil {
			n.t.Error(err)
		}
	})
	return backend
}

func prepare(t testing.TB, backend sandbox.Backend) sandbox.Environment {
	t.Helper()
	env, err := backend.Prepare(t.Context(), sandbox.Recipe{})
	must(t, err)
	return env
}

func oneFile() sandbox.Spec {
	return sandbox.Spec{Base: sandboxtest.Files{sandboxtest.Text("a.txt", "a")}}
}

func start(t testing.TB, env sandbox.Environment) sandbox.Sandbox {
	t.Helper()
	box, err := env.Start(t.Context(), oneFile())
	must(t, err)
	return box
}

func expect(t testing.TB, box sandbox.Sandbox, script, want string) {
	t.Helper()
	result, err := box.Run(t.Context(), sandbox.Command{Script: "set -e; " + script})
	if err != nil || !result.Passed() || string(result.Output) != want {
		t.Errorf("%s\nexited %d and printed %q (%v), want 0 and %q", script, result.ExitCode, result.Output, err, want)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}

// onOutput is a writer that calls itself at each write.
type onOutput func()

func (f onOutput) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
