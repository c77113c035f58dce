package kubernetes_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/kubernetes"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
	"github.com/nomarmy/nomarmy/sandbox/services"
)

func TestConformance(t *testing.T) {
	n := newNamespace(t)
	n.options.Settings.Ready = new(5)
	backend := n.backend()
	sandboxtest.Run(t, backend)
	sandboxtest.RunNetwork(t, backend)
}

func TestCarry(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.options.Settings.Image, n.options.Settings.Ready = plainImage, new(4)
	sandboxtest.RunCarry(t, n.backend())
}

func TestAStockImageServesWithoutCredentialsOfTheCluster(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.options.Settings.Image, n.options.Settings.Ready = plainImage, new(0)
	box := start(t, prepare(t, n.backend()))
	expect(t, box, `whoami; git init -q -b main; git status --short; test ! -e /var/run/secrets; env | grep KUBERNETES || :
		cat /proc/1/environ | tr '\0' '\n' | grep 'KUBERNETES.*=.' || :`, "sandbox\n?? a.txt\n")
}

func TestAServiceIsAContainerOfTheSamePod(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.options.Settings.Ready = new(0)
	spec := oneFile()
	spec.Hosts = []string{"web"}
	box, err := prepare(t, n.backend()).Start(t.Context(), spec)
	must(t, err)
	group := services.NewGroup(t.Context(), box.(sandbox.Network))
	defer group.Close()
	const server = `print "up\n"; $s = IO::Socket::INET->new(LocalPort => 5000, Listen => 5); while ($c = $s->accept) { print $c $ENV{WORD}; close $c }`
	must(t, group.Start(5*time.Minute, services.Service{
		Name: "web", Health: services.Health{Script: "test ! -e /workspace/a.txt"},
		Container: &sandbox.Container{
			Image: plainImage, Entrypoint: []string{"perl", "-MIO::Socket::INET", "-e", `$SIG{PIPE} = "IGNORE"; $| = 1;` + server},
			Env: map[string]string{"WORD": "$$ $(HOME)"},
		},
	}))
	expect(t, box, `perl -MIO::Socket::INET -e 'print readline IO::Socket::INET->new("web:5000")'`, "$$ $(HOME)")
	eventually(t, "the service's log came", func() bool { return len(group.Logs()) == 1 && group.Logs()[0].Text == "up\n" })
	if pods := n.pods(); len(pods) != 1 {
		t.Errorf("got the pods %s, want one", pods)
	}
}

// The node's plugin enforces no policy, so a routing rule of the test cluster stands in for one that does.
func TestARestrictedNamespaceNeedsAnEnforcedPolicy(t *testing.T) {
	n := newNamespace(t)
	n.restrict()
	n.options.Settings.Ready = new(0)
	refused := func(why string) {
		t.Helper()
		_, err := n.backend().Prepare(t.Context(), sandbox.Recipe{})
		if !errors.Is(err, sandbox.ErrUnavailable) || !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), "NET_ADMIN") {
			t.Errorf("got %v, want a refusal with %q and the remedy", err, why)
		}
	}
	refused("reached another")

	rule := func(verb string) {
		must(t, exec.Command("ip", "rule", verb, "from", podNetwork, "to", podNetwork, "prohibit").Run())
	}
	rule("add")
	lift := sync.OnceFunc(func() { rule("delete") })
	defer lift()
	env := prepare(t, n.backend())
	expect(t, start(t, env), "cat a.txt", "a")

	n.apply(`---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: dns}, spec: {podSelector: {}, egress: [{ports: [{port: 53}]}]}}`)
	refused("NetworkPolicy dns")
	n.kubectl("delete", "networkpolicy", "dns")
	lift()
	if _, err := env.Start(t.Context(), oneFile()); err == nil {
		t.Error("a run started after the policy had stopped working")
	}
}

func TestADeletedPodGivesNoResult(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.options.Settings.Ready = new(0)
	box := start(t, prepare(t, n.backend()))
	remove := sync.OnceFunc(func() { n.kubectl("delete", "pods", "--all", "--wait=false") })
	result, err := box.Run(t.Context(), sandbox.Command{Script: "echo up; sleep 600", Output: onOutput(remove)})
	if !errors.Is(err, sandbox.ErrLost) {
		t.Errorf("got %+v and %v, want a lost sandbox", result, err)
	}
}

func TestAnUnschedulablePodIsLost(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.options.Settings.NodeSelector, n.options.Settings.StartSeconds = map[string]string{"pool": "absent"}, 1
	if _, err := n.backend().Prepare(t.Context(), sandbox.Recipe{}); !errors.Is(err, sandbox.ErrLost) {
		t.Errorf("got %v", err)
	}
}

func TestRunsQueueForAQuota(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.kubectl("create", "quota", "few", "--hard=pods=2")
	env := prepare(t, n.backend())
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			box, err := env.Start(t.Context(), oneFile())
			if err != nil {
				t.Error(err)
				return
			}
			defer box.Close()
			expect(t, box, "cat a.txt", "a")
		})
	}
	runs.Wait()
}

func TestPodsEndAfterTheirOwnerIsKilled(t *testing.T) {
	const ownerVariable = "KUBERNETES_TEST_OWNER"
	if dir := os.Getenv(ownerVariable); dir != "" {
		box := start(t, prepare(t, kubernetes.New(kubernetes.Options{
			Kubeconfig: filepath.Join(dir, "kubeconfig"), CacheDir: dir, Lease: 15 * time.Second,
			Settings: config.Kubernetes{Image: fittedImage, Ready: new(0)},
		})))
		expect(t, box, "true", "")
		self, err := os.FindProcess(os.Getpid())
		must(t, errors.Join(err, self.Kill()))
		select {}
	}
	t.Parallel()
	n := newNamespace(t)
	owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
	owner.Env = append(os.Environ(), ownerVariable+"="+filepath.Dir(n.options.Kubeconfig))
	out, _ := owner.CombinedOutput()
	if len(n.pods()) == 0 {
		t.Fatalf("the owner left no pod:\n%s", out)
	}
	eventually(t, "the pods ended", func() bool { return len(n.pods("--field-selector=status.phase=Running")) == 0 })
	must(t, n.backend().Prune(t.Context(), 0))
}

func TestTheBotsManifestIsAccepted(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.run("", "apply", "--warnings-as-errors", "--filename", manifests+"bot.yaml")
	n.run("", "apply", "--namespace", "nomarmy-runs", "--filename", manifests+"rbac.yaml")
	if got := n.run("", "auth", "can-i", "create", "pods", "--namespace=nomarmy-runs", "--as=system:serviceaccount:nomarmy:prbot"); got != "yes" {
		t.Errorf("may the bot create pods? %s", got)
	}
}
