package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	engines "github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/verify"
)

// ask sends a line to an address, and prints the first line of the answer.
const ask = `#!/usr/bin/perl
use IO::Socket::INET;
$s = IO::Socket::INET->new(shift) or die $!;
print $s "@ARGV\r\n\r\n";
print scalar(<$s>) =~ s/\r\n//r;
`

// served is the calculator with its fix, under a profile that first runs command.
func served(t *testing.T, level, command, contractExtra string, more repotest.Files) *repotest.Repo {
	t.Helper()
	files := calculator("")
	files["ask"], files[".gitignore"] = ask, ".nomarmy.local.yml\n"
	files[".nomarmy.yml"] = fmt.Sprintf("verification:\n  quick:\n    environment: %s\n    commands: [%q, 'for t in tests/*_test.sh; "+
		"do sh $t || exit 1; done']\n%s", level, command, contractExtra)
	for name, text := range more {
		files[name] = text
	}
	r := repotest.New(t, files)
	r.Write(calculatorFix())
	return r
}

func wantRun(t *testing.T, report *verify.Report, status verify.Outcome, parts ...string) {
	t.Helper()
	v := report.Verification
	said := v.Reason + "\n" + strings.Join(v.Notes, "\n")
	if v.Status != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(said, part) }) {
		t.Errorf("want %s with %q, got %+v", status, parts, v)
	}
}

// Each run finds what the set-up stored and nothing of another run's.
const (
	seedRedis  = "setup: ['./ask cache:6379 INCR runs']"
	queryRedis = `test "$(./ask cache:6379 INCR runs)$(./ask localhost:$PORT INCR runs)$(tail -n +2 /proc/net/route)" = :2:3 && ` +
		`./ask mock-oidc:8080 GET ${OIDC_ISSUER#*8080}/jwks HTTP/1.0 | grep -q 200`
)

func TestRedisAsAProcess(t *testing.T) {
	t.Parallel()
	needProgram(t, "redis-server")
	r := served(t, "integration", queryRedis, `harnesses: [mock-oidc]
environment:
  env: {PORT: "6379"}
  `+seedRedis+`
  services: {cache: {source: process, command: redis-server --daemonize yes, port: 6379, health: redis-cli ping}}`, nil)
	report := verifyTree(t, r, nomarmy.Options{}, verify.Options{})
	if wantKinds(t, report); report.Regression.Status != verify.Proven {
		t.Errorf("%+v", report.Regression)
	}
}

// redisImage holds this machine's Redis and its libraries, and no shell.
func redisImage(t *testing.T, r *repotest.Repo, api *client.Client, name string) {
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	listed, err := exec.Command("sh", "-c",
		`for p in redis-server redis-cli; do command -v $p; ldd "$(command -v $p)"; done | grep -o '/[^ ]*' | sort -u`).Output()
	r.Must(err)
	for file := range strings.FieldsSeq(string(listed)) {
		data, err := os.ReadFile(file)
		r.Must(err)
		r.Must(archive.WriteHeader(&tar.Header{Name: file[1:], Mode: 0o755, Size: int64(len(data))}))
		_, err = archive.Write(data)
		r.Must(err)
	}
	r.Must(archive.Close())
	progress, err := api.ImageImport(t.Context(), image.ImportSource{Source: &files, SourceName: "-"}, name, image.ImportOptions{})
	r.Must(err)
	defer progress.Close()
	_, err = io.Copy(io.Discard, progress)
	r.Must(err)
}

func TestRedisFromAComposeFile(t *testing.T) {
	needProgram(t, "redis-server")
	for name, find := range map[string]func(testing.TB) enginetest.Engine{"docker": enginetest.Docker, "podman": enginetest.Podman} {
		t.Run(name, func(t *testing.T) {
			engine, tag := find(t), "localhost/test-redis:"+strings.ToLower(rand.Text())
			t.Setenv("DOCKER_HOST", engine.Host)
			t.Setenv("NOMARMY_BASE_IMAGE", engine.Image)
			r := served(t, "basic", queryRedis, `harnesses: [mock-oidc]
environment: {env: {PORT: "6380"}, `+seedRedis+`, services: {cache: {source: compose, service: redis}}}`, repotest.Files{
				"compose.yaml": "services: {redis: {image: '" + tag +
					"', command: redis-server, ports: ['6380:6379'], healthcheck: {test: [CMD, redis-cli, ping]}}}",
			})
			r.Write(repotest.Files{"compose.yaml": "services: {redis: {image: other, privileged: true}}"})
			api, err := client.NewClientWithOpts(client.WithHost(engine.Host), client.WithAPIVersionNegotiation())
			r.Must(err)
			defer api.Close()
			redisImage(t, r, api, tag)
			defer api.ImageRemove(t.Context(), tag, image.RemoveOptions{}) //nolint:errcheck // Only an image is left.
			options := nomarmy.Options{Sandbox: nomarmy.SandboxAuto, CacheDir: t.TempDir()}
			cleaner, err := engines.New(t.Context(), engines.Options{CacheDir: options.CacheDir})
			r.Must(err)
			defer cleaner.Close()
			defer cleaner.Prune(t.Context(), 0) //nolint:errcheck // Only images are left.

			report := verifyTree(t, r, options, verify.Options{NoRegression: true})
			wantRun(t, report, verify.Pass, "the change edits compose.yaml")
			left, err := api.ContainerList(t.Context(), container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("ancestor", tag))})
			if report.Verification.Sandbox != name || len(left) > 0 || err != nil {
				t.Errorf("ran on %s and left %v: %v", report.Verification.Sandbox, left, err)
			}
		})
	}
}

func TestServicesThatCannotRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		environment string
		sandbox     nomarmy.SandboxChoice
		said        []string
	}{
		"unhealthy": {environment: "services: {db: {source: process, command: 'echo disk full; false', port: 5432}}", said: []string{
			"service db ended", "disk full", "services/db.log",
		}},
		"application": {environment: "application: {command: 'echo no config; false', healthcheck: 'http://localhost:3000/'}", said: []string{"no config"}},
		"image":       {environment: "services: {db: {source: image, image: 'rabbitmq:4'}}", said: []string{"rabbitmq:4", "Docker or Podman"}},
		"unconfined":  {environment: "services: {db: {source: process, command: 'true'}}", sandbox: nomarmy.SandboxNone, said: []string{"private network"}},
		"privileged":  {environment: "services: {db: {source: compose, service: db}}", said: []string{"compose.yaml:1", "privileges"}},
		"shared": {
			environment: "services: {db: {source: shared, endpoint: 'https://db.example.com'}}", said: []string{"does not list https://db.example.com"},
		},
		"remote": {environment: "services: {db: {source: remote, endpoint_env: HOME}}", said: []string{"has to give HOME"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := served(t, "e2e", "true", "environment: {"+c.environment+"}", repotest.Files{"compose.yaml": "services: {db: {image: a, privileged: true}}"})
			report := verifyTree(t, r, nomarmy.Options{Sandbox: c.sandbox}, verify.Options{})
			wantRun(t, report, verify.NotRun, c.said...)
			wantKinds(t, report, verify.KindVerificationNotRun)
		})
	}
}

func TestLostServiceIsNoProof(t *testing.T) {
	t.Parallel()
	needProgram(t, "redis-server")
	r := served(t, "basic", `grep -q + add.sh || { redis-cli shutdown nosave; false; }`,
		"environment: {services: {db: {source: process, command: redis-server --daemonize yes, port: 6379}}}", nil)
	wantKinds(t, verifyTree(t, r, nomarmy.Options{}, verify.Options{}), verify.KindProofMissing)
}

func TestApplicationAndRetention(t *testing.T) {
	const environment = `environment:
  setup: ['echo 200 >status']
  browser: {base_url: 'http://localhost:3000'}
  application:
    healthcheck: /ready
    command: >-
      echo serving; perl -MIO::Socket::INET -e '$SIG{PIPE} = "IGNORE"; $s = IO::Socket::INET->new(LocalPort => 3000, Listen => 9);
      while ($c = $s->accept) { sysread $c, $_, 999; print $c "HTTP/1.0 @ARGV OK\r\n\r\n"; close $c }' $(cat status)
`
	const visit = "./ask ${BASE_URL#http://} GET / | grep -q 200"
	for _, c := range []struct {
		command, retention, debug string
		status                    verify.Outcome
		kept                      string
	}{
		{visit, "", "", verify.Pass, ""},
		{"false", "", "", verify.Fail, "services/application.log"},
		{"false", "environment_retention: {failure: destroy}", "", verify.Fail, ""},
		{visit, "", "1", verify.Pass, "retained/status services/application.log"},
	} {
		t.Setenv("NOMARMY_DEBUG", c.debug)
		state := t.TempDir()
		report := verifyTree(t, served(t, "e2e", c.command, environment+c.retention, nil),
			nomarmy.Options{StateDir: state}, verify.Options{NoRegression: true})
		kept, _ := filepath.Glob(filepath.Join(state, "verifications/*/[rs]*/*"))
		for i, file := range kept {
			kept[i] = filepath.Join(filepath.Base(filepath.Dir(file)), filepath.Base(file))
		}
		if wantRun(t, report, c.status); strings.Join(kept, " ") != c.kept {
			t.Errorf("%+v kept %v", c, kept)
		}
	}
}
