package verify_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/sandbox/egress"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/sandbox/services"
	"github.com/nomarmy/nomarmy/verify"
)

// get prints the status with which the proxy in its second argument answers a GET of its first, or "none".
const get = `#!/usr/bin/perl
use IO::Socket::INET;
$s = IO::Socket::INET->new($ARGV[1] =~ s,http://,,r) or print "none" and exit;
print $s "GET $ARGV[0] HTTP/1.0\r\nAuthorization: $ENV{API_KEY}\r\n\r\n";
print +(split ' ', <$s>)[1];
`

// An outing is one verification whose allowed hosts are all a server of the test's.
type outing struct {
	verify.Surroundings
	plan        verify.Plan
	change      *verify.Change
	key, server string
}

// newOuting changes answer.sh, and brings test as tests/a_test.sh.
func newOuting(t *testing.T, backend sandbox.Backend, test string) *outing {
	t.Helper()
	o, ctx := &outing{key: rand.Text()}, t.Context()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != o.key {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	o.server = server.Listener.Addr().String()
	o.Access = &verify.Access{
		Allow: []string{"new.example:80", "old.example:80", "unused.example:443"}, Credentials: map[string]string{"API_KEY": o.key},
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
		},
		Dial: func(context.Context, netip.AddrPort) (net.Conn, error) { return net.Dial("tcp", o.server) },
	}
	r := repotest.New(t, repotest.Files{"get": get, "answer.sh": "echo old\n", "tests/a_test.sh": "true\n"})
	r.Write(repotest.Files{"answer.sh": "echo new\n", "tests/a_test.sh": "set -e\n" + test})
	repo, err := git.Open(ctx, r.Dir)
	r.Must(err)
	store, err := repo.NewStore(ctx)
	r.Must(err)
	t.Cleanup(func() { _ = store.Close() })
	change, err := frozen.Range(ctx, repo, store, "main", "")
	r.Must(err)
	change.SetContract(&config.Contract{})
	o.change, o.plan = change.Change, verify.Plan{Profile: config.Profile{Commands: []string{"sh tests/a_test.sh"}}, ArtifactDir: t.TempDir()}
	o.plan.CacheDir, o.plan.Artifacts = filepath.Join(o.plan.ArtifactDir, "cache"), []string{"out/**"}
	o.plan.Layout, err = change.Layout(ctx)
	r.Must(err)
	o.plan.Environment, err = backend.Prepare(ctx, sandbox.Recipe{})
	r.Must(err)
	return o
}

// run also returns all that the run left: the report and every file. It fails if that holds the key.
func (o *outing) run(t *testing.T) (verify.Evidence, string) {
	t.Helper()
	o.plan.Surroundings = o.Surroundings
	evidence, findings, err := verify.Run(t.Context(), o.change, o.plan)
	if err != nil {
		t.Fatal(err)
	}
	left, _ := json.Marshal([]any{evidence, findings})
	_ = filepath.WalkDir(o.plan.ArtifactDir, func(name string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() {
			data, _ := os.ReadFile(name)
			left = fmt.Appendf(left, "\n%s: %s", name, data)
		}
		return nil
	})
	if egress.NewRedactor(o.key).Holds(left) {
		t.Errorf("the key came out:\n%s", left)
	}
	return evidence, string(left)
}

func newLocal(t *testing.T) sandbox.Backend { return local.New(local.Options{CacheDir: t.TempDir()}) }

func throughTheProxy(t *testing.T, backend sandbox.Backend) {
	o := newOuting(t, backend, `test "$(./get "http://$(sh answer.sh).example/" "$http_proxy")" = 200
		test "$(./get "http://$API_KEY.example/" "$HTTPS_PROXY")" = 403
		test "$(./get / "$SERVER")$(tail -n +2 /proc/net/route)" = none
		test "$no_proxy" = localhost,127.0.0.1,::1,application,db
		test "$(cat /cache/warm setup db)" = nonenonenone
		test "$(cat application)" = 200
		test "$(sh answer.sh)" = new`)
	const look = `echo "$API_KEY$http_proxy$(./get http://new.example/ 127.0.0.1:23128)" | tr -d '\n' >`
	o.plan.Spec = sandbox.Spec{Env: map[string]string{"SERVER": o.server}, Warm: []sandbox.Command{
		{Script: `printf %s "$NOMARMY_CHANGED_TEST_FILES" >/cache/warm; ` + look + ">/cache/warm"},
	}}
	o.plan.Setup = []string{look + "setup"}
	o.Services = []services.Service{{Name: "db", Script: look + "db", Health: services.Health{Script: "test -s db"}}}
	o.Application = &services.Service{
		Name: "application", Script: `./get http://new.example/ $http_proxy >application`, Health: services.Health{Script: "test -s application"},
	}
	evidence, left := o.run(t)
	v := evidence.Verification
	// Only the run without the production change asks for the old host.
	if v.Status != verify.Pass || evidence.Regression.Status != verify.Proven ||
		!slices.Equal(v.Network.Reached, []string{"new.example:80", "old.example:80"}) {
		t.Fatal(left)
	}
	for _, want := range []string{`connected "old.example:80"`, `refused "[redacted].example:80"`, "network access: ",
		"unused.example:443", "credentials API_KEY", `"credentials":["API_KEY"]`, `"allow":["new`} {
		if !strings.Contains(left, want) {
			t.Errorf("no %s in\n%s", want, left)
		}
	}
}

func TestOnlyTheTestsGetThroughTheProxy(t *testing.T) {
	t.Parallel()
	t.Run("local", func(t *testing.T) { throughTheProxy(t, newLocal(t)) })
	for name, find := range map[string]func(testing.TB) enginetest.Engine{"docker": enginetest.Docker, "podman": enginetest.Podman} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			engine := find(t)
			options := container.Options{Host: engine.Host, BaseImage: engine.Image, CacheDir: t.TempDir()}
			connect := func() *container.Backend {
				backend, err := container.New(t.Context(), options)
				if err != nil {
					t.Fatal(err)
				}
				return backend
			}
			backend, cleaner := connect(), connect()
			defer cleaner.Close()
			defer cleaner.Prune(t.Context(), 0) //nolint:errcheck // Only images are left.
			defer backend.Close()
			throughTheProxy(t, backend)
		})
	}
}

// chatter names a failing test after the key, reversed and as it is, and writes the key in other forms.
const chatter = `mkdir -p out; echo clean >out/clean; echo "user:$API_KEY" | base64 >out/encoded; touch "out/$API_KEY"
	for part in $(echo "$API_KEY" | fold -w 5); do printf %s $part; sleep 0.01; done; echo " in parts"
	printf %s "$API_KEY" | od -An -tx1
	name="TestDisguised_$(perl -e 'print scalar reverse $ENV{API_KEY}')_$API_KEY"
	if test "$(sh answer.sh)" = "$PASSES"; then printf '=== RUN   %s\n--- PASS: %s (0.00s)\nPASS\nok  \tp\t0.1s\n' $name $name; exit; fi
	printf '=== RUN   %s\n    a_test.go:1: wrong\n--- FAIL: %s (0.00s)\nFAIL\nFAIL\tp\t0.1s\n' $name $name; exit 7`

func TestOutputWithCredentials(t *testing.T) {
	t.Parallel()
	backend := newLocal(t)
	for _, passes := range []string{"new", "old"} {
		for _, keep := range []bool{false, true} {
			o := newOuting(t, backend, chatter)
			o.Access.KeepOutput, o.plan.Spec.Env = keep, map[string]string{"PASSES": passes}
			o.Retention = config.Retention{Success: config.KeepAll, Failure: config.KeepAll}
			o.Application = &services.Service{Name: "application", Script: `echo Disguised $API_KEY; touch up`, Health: services.Health{Script: "test -e up"}}
			evidence, left := o.run(t)
			v := evidence.Verification
			if strings.Contains(left, "Disguised") != keep || strings.Contains(left, "TestDisguised") != keep || strings.Contains(left, "retained/") ||
				!slices.Equal(v.Artifacts, []string{"artifacts/out/clean"}) || !strings.Contains(left, "out/encoded was dropped") {
				t.Errorf("keep_output %t:\n%s", keep, left)
			}
			if failed := v.Commands[0]; passes == "old" && (failed.ExitCode != 7 || strings.Contains(failed.Output, "[redacted] in parts") != keep) ||
				passes == "new" && evidence.Regression.Status != verify.Proven {
				t.Errorf("passing on %s:\n%s", passes, left)
			}
		}
	}
}

func TestACredentialWithAKnownShapeInsideIsMaskedWhole(t *testing.T) {
	t.Parallel()
	o := newOuting(t, newLocal(t), `mkdir out; touch "out/$PAIR"`)
	o.Access.Credentials = map[string]string{"PAIR": "ghp_" + (rand.Text() + strings.ToLower(rand.Text()))[:36] + "," + o.key}
	o.plan.NoRegression = true
	if _, left := o.run(t); !strings.Contains(left, "out/[redacted] was dropped") {
		t.Error(left)
	}
}

func TestIncompleteAuditIsNoPass(t *testing.T) {
	t.Parallel()
	backend := newLocal(t)
	for name, spoil := range map[string]func(string) error{
		"open":  func(log string) error { return os.Mkdir(log, 0o700) },
		"write": func(log string) error { return os.Symlink("/dev/full", log) },
	} {
		// Only the rerun makes a request.
		o := newOuting(t, backend, `test "$(sh answer.sh)" = new || { ./get http://old.example/ $http_proxy; false; }`)
		if err := spoil(filepath.Join(o.plan.ArtifactDir, "network.log")); err != nil {
			t.Fatal(err)
		}
		evidence, left := o.run(t)
		if v := evidence.Verification; v.Status != verify.NotRun || !strings.Contains(v.Reason, "audit log") ||
			!strings.Contains(left, "verification-not-run") || evidence.Regression.Status == verify.Proven {
			t.Errorf("%s: %s", name, left)
		}
	}
}
