package harness_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/services"
)

func surround(t testing.TB, contractText, compose string, level config.Level) (harness.Surroundings, error) {
	t.Helper()
	contract, err := config.ParseContract(".nomarmy.yml", []byte(contractText))
	if err != nil {
		t.Fatal(err)
	}
	trusted := fstest.MapFS{
		"docker-compose.yml": {Data: []byte(compose)}, ".env": {Data: []byte("TAG=17 # pinned\n")},
		"db.env": {Data: []byte("export A='x # y'\r\nB=file\n")},
	}
	plan, err := harness.Builtin().Compose(trusted, contract)
	if err != nil {
		t.Fatal(err)
	}
	return plan.Surround(contract.Environment, config.Profile{Environment: level}, trusted)
}

const composedStore = "environment: {env: {NAME: shop}, services: {store: {source: compose, service: db, env: {C: contract}}}}"

const composeFile = `
x-common: &common {restart: always, privileged: false, security_opt: ["no-new-privileges:true"]}
services:
  web: {build: ., privileged: true}
  db:
    <<: *common
    image: postgres:${TAG}
    command: sh -c "exec postgres -D $$PGDATA"
    env_file: [db.env, {path: none.env, required: false}]
    environment: {B: 0123, C: file, D: "${NAME:-x} ${HOST_ONLY:-default}", HOST_ONLY: }
    ports: ["127.0.0.1:${PORT:-5433}:5432", 53/udp]
    volumes: [data:/var/lib/data, /scratch]
    networks: {default: {aliases: [pg]}}
    healthcheck: {test: [CMD, pg_isready], interval: 1s}
    depends_on: [cache]
  cache: {image: "redis:7", expose: [6379], environment: [A=b=c], healthcheck: {test: redis-cli ping}}
volumes: {data: }
`

func TestComposeServices(t *testing.T) {
	t.Setenv("HOST_ONLY", "of the host")
	got, err := surround(t, composedStore, composeFile, config.LevelBasic)
	want := []services.Service{{
		Name: "cache", Aliases: []string{"cache"}, Port: 6379, Health: services.Health{Script: "redis-cli ping"},
		Container: &sandbox.Container{Image: "redis:7", Env: map[string]string{"A": "b=c"}},
	}, {
		Name: "store", Aliases: []string{"db", "pg"}, Port: 5432, Forward: map[int]int{5433: 5432}, After: []string{"cache"},
		Health: services.Health{Argv: []string{"pg_isready"}},
		Container: &sandbox.Container{
			Image: "postgres:17", Command: []string{"sh", "-c", "exec postgres -D $PGDATA"},
			Env: map[string]string{"A": "x # y", "B": "0123", "C": "contract", "D": "shop default"},
		},
	}}
	if diff := cmp.Diff(want, got.Services, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestComposeRefusals(t *testing.T) {
	const rest = "\nvolumes: {bound: {driver_opts: {device: /}}, theirs: {external: true}}\n" +
		"networks: {outer: {name: host}}\nx-p: &p {privileged: true}\n"
	for keys, cause := range map[string]string{
		"privileged: true": "privileges", "privileged: '${P:-true}'": "privileges", "<<: *p": "privileges", "cap_add: [SYS_ADMIN]": "privileges",
		"pid: host": "privileges", "devices: [/dev/kvm]": "privileges", "security_opt: ['seccomp:unconfined']": "privileges",
		"network_mode: host": "network", "networks: [outer]": "host's network", "volumes_from: [a]": "mounts",
		"volumes: ['./init:/init']": "host mount", "volumes: ['/var/run/docker.sock:/s']": "host mount", "volumes: ['~:/h']": "host mount",
		"volumes: ['${PWD}:/h']": "host mount", "volumes: [{type: bind, source: a, target: /a}]": "host mount",
		"volumes: ['bound:/a']": "host mount", "volumes: ['theirs:/a']": "host mount",
		"env_file: ../x": "outside the repository", "env_file: /etc/environment": "outside the repository", "env_file: absent": "absent",
		"secrets: [a]": "not supported", "extends: a": "not supported", "depends_on: [db]": "depends on itself", "depends_on: [a]": "no service a",
		"user: '${WHO:?}'": "WHO", "x-loop: &l [*l]": "holds itself",
	} {
		_, err := surround(t, composedStore, rest+"services: {db: {image: a, "+keys+"}}", config.LevelIntegration)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: want %q, got %v", keys, cause, err)
		}
	}
}

func FuzzComposeFile(f *testing.F) {
	f.Add(composeFile)
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := surround(t, composedStore, text, config.LevelBasic); err == nil && got.Services[len(got.Services)-1].Container.Image == "" {
			t.Error("a service has no image")
		}
	})
}

func TestLevels(t *testing.T) {
	const contract = `
harnesses: [mock-oidc]
environment:
  services: {queue: {source: process, command: q, port: 9000}, pay: {source: shared, endpoint: "https://pay.example.com"}}
  application: {command: serve, healthcheck: /ready}
  browser: {base_url: "http://localhost:3000/app"}`
	for level, want := range map[config.Level]string{
		"": "mock-oidc", config.LevelNone: "mock-oidc",
		config.LevelBasic: "mock-oidc queue http://localhost:3000/ready", config.LevelE2E: "mock-oidc queue http://localhost:3000/ready",
	} {
		s, err := surround(t, contract, "", level)
		got := services.Hosts(s.Services)
		if s.Application != nil {
			got = append(got, s.Application.Health.URL)
		}
		if err != nil || strings.Join(got, " ") != want || len(services.Images(s.Services)) > 0 {
			t.Errorf("%s: %v, %v", level, got, err)
		}
	}
	if _, err := surround(t, strings.Replace(contract, "3000", "8080", 1), "", config.LevelE2E); err == nil ||
		!strings.Contains(err.Error(), "both use port 8080") {
		t.Errorf("two users of a port: %v", err)
	}
}
