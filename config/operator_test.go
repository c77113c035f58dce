package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/config"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func loadGlobal(t *testing.T, name, text string) (*config.Global, error) {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, name), text)
	return config.LoadGlobal(dir)
}

func parseLocal(t *testing.T, text string) *config.Local {
	t.Helper()
	local, err := config.ParseLocal("l.yml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return local
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLocal(t *testing.T) {
	local := parseLocal(t, "verification_network: {allow: [B.example.com, 'b.example.com:443', '1a.example.com:80']}\nregistries: {pip: ~/.netrc}")
	same(t, local.VerificationNetwork.Destinations(), []string{"1a.example.com:80", "b.example.com:443"})
	same(t, local.Registries.Pip, config.PipRegistry{Netrc: "~/.netrc"})
	same(t, parseLocal(t, "registries: {pip: ./pip.conf}").Registries.Pip, config.PipRegistry{Config: "./pip.conf"})
}

func TestLocalRefusals(t *testing.T) {
	cases := map[string]string{
		"policy: {}": "belongs in .nomarmy.yml",
		"verification_network: {keep_output: true}":                              "allow: is required",
		"verification_network: {allow: [example.com], env: {https_proxy: MINE}}": "reserved",
		"registries: {npm: .npmrc}":                                              "must be the path",
		"registries: {pip: {}}":                                                  "pip.conf",
		"registries: {go: {private: a}}":                                         "netrc: is required",
		"registries: {go: {netrc: /n, private: 'a b'}}":                          "module path",
		"army: {run_limits: {warn_at: 80}}":                                      "at most",
		"army: {run_limits: {max_hours: .nan}}":                                  "must be a number",
	}
	for host, want := range map[string]string{
		"*.example.com": "wildcard", "192.0.2.1": "IP address", "0xc0.0x0.0x2.0x1": "IP address", "[2001:db8::1]:443": "IP address",
		"localhost": "private", "db": "private", "db.Internal:5432": "private", "https://example.com": "no scheme",
		"example.com:0": "port", "example.com:": "port", "example.com:70000": "port", "example..com": "host name",
	} {
		cases["verification_network: {allow: ['"+host+"']}"] = want
	}
	for text, want := range cases {
		_, err := config.ParseLocal("l.yml", []byte(text))
		wantProblem(t, text, err, want)
	}
}

func TestReadLocalRefusesSymlink(t *testing.T) {
	target := filepath.Join(t.TempDir(), "real")
	write(t, target, "")
	if _, err := config.ReadLocal(target); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, target+".link"); err != nil {
		t.Fatal(err)
	}
	if _, err := config.ReadLocal(target + ".link"); !strings.Contains(fmt.Sprint(err), "regular file") {
		t.Errorf("got %v", err)
	}
}

func TestGlobalRefusals(t *testing.T) {
	for _, tc := range [][3]string{
		{"config.yml", "registries: {}", "belongs in its .nomarmy.local.yml"},
		{"agents.yml", "agents: {a: {kind: api, provider: xai}}", "auth_env: is required"},
		{"agents.yml", "agents: {a: {kind: api, provider: openai-compatible, auth_env: K}}", "base_url: is required"},
		{"agents.yml", "agents: {a: {kind: subscription, provider: openai}}", "owner: is required"},
		{"agents.yml", "agents: {a: {kind: local, auth_env: K, base_url: 'http://example.com'}}", "https"},
		{"validators.yml", "jev: {key_env: K, endpoint: 'http://localhost.example.com'}", "https"},
		{"validators.yml", "jev: {model: m}", "key_file or key_env"},
		{"validators.yml", "jev: {key_env: K, checks: [acceptance]}", "one of scout-citations"},
		{"validators.yml", "judge: {model: m}", "agent: is required"},
	} {
		_, err := loadGlobal(t, tc[0], tc[1])
		wantProblem(t, tc[1], err, tc[2])
	}
}

func TestGlobal(t *testing.T) {
	g, err := loadGlobal(t, "validators.yml", "jev: {key_env: K, endpoint: 'http://[::1]:8/v1', checks: [report-claims]}")
	if err != nil {
		t.Fatal(err)
	}
	jev := g.Validators.Jev
	same(t, []bool{jev.Runs(config.CheckReportClaims), jev.Runs(config.CheckScoutCitations), g.Validators.Judge.On()}, []bool{true, false, false})
	same(t, g.Agents, map[string]config.Agent{"local": {Kind: config.AgentLocal}})
}

func TestGlobalReportsEveryFile(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "config.yml"), "amy:")
	write(t, filepath.Join(dir, "agents.yml"), "")
	if err := os.Chmod(filepath.Join(dir, "agents.yml"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := config.LoadGlobal(dir)
	if text := fmt.Sprint(err); !strings.Contains(text, "config.yml:1: amy") || !strings.Contains(text, "agents.yml: can be changed by other accounts") {
		t.Errorf("got %v", err)
	}
}

func TestDir(t *testing.T) {
	t.Setenv("HOME", "/h")
	for _, tc := range [][3]string{{"/own", "/x", "/own"}, {"", "/x", "/x/nomarmy"}, {"", "relative", "/h/.config/nomarmy"}} {
		t.Setenv("NOMARMY_CONFIG_DIR", tc[0])
		t.Setenv("XDG_CONFIG_HOME", tc[1])
		dir, _ := config.Dir()
		same(t, dir, tc[2])
	}
}

func TestErrorsWithholdCredentials(t *testing.T) {
	body := strings.Repeat("aB3", 12)
	for name, texts := range map[string][]string{
		"agents.yml": {
			"agents: {a: {kind: api, provider: xai, auth_env: $}}", "agents: {a: {kind: local, api_key: $}}", "agents: {a: {kind: $}}",
			"agents: {a: {kind: local, base_url: 'https://u:$@example.com'}}", "agents: {a: {kind: local, max_concurrent: $}}",
			"agents: {$}", "$: 1", "$", "agents: *$", "agents: !$ x", "agents: {$: {}, $: {}}",
		},
		"validators.yml": {"jev: {key_file: $}", "jev: {key_env: $}", "jev: {key_env: K, enabled: $}"},
	} {
		for _, text := range texts {
			text = strings.ReplaceAll(text, "$", "key_"+body)
			if _, err := loadGlobal(t, name, text); err == nil || strings.Contains(err.Error(), body) {
				t.Errorf("%s: got %v", text, err)
			}
		}
	}
}

func TestMergeArmy(t *testing.T) {
	global := parseLocal(t, "army: {general: g, run_limits: {max_jobs: 9, max_hours: 2}, roles: {dev: {agent: a, model: m, disabled: "+
		"true}, qa: {agent: a}}}")
	project := parse(t, "army: {workflow: w, roles: {dev: {agent: b, phase: build}, qa: {disabled: true}, pm: {}}}")
	local := parseLocal(t, "army: {run_limits: {max_hours: 0.5}, roles: {dev: {agent: c, disabled: false}}}")
	army := config.MergeArmy(global.Army, project.Army, local.Army)
	same(t, army, config.Army{
		General: "g", Workflow: "w",
		RunLimits: config.RunLimits{MaxJobs: 9, MaxAPIUSD: 10, MaxHours: 0.5, WarnAt: 0.8},
		Roles:     map[string]config.Role{"dev": {Agent: "c", Model: "m", Phase: config.PhaseBuild, Disabled: new(false)}, "pm": {}},
	})
	for name, usable := range map[string]bool{"dev": true, "qa": false, "pm": false} {
		if _, err := army.Role(name); (err == nil) != usable {
			t.Errorf("role %s: %v", name, err)
		}
	}
	same(t, army.RunLimits.Lower(config.RunLimits{MaxJobs: 100, MaxAPIUSD: 1, MaxHours: -1}),
		config.RunLimits{MaxJobs: 9, MaxAPIUSD: 1, MaxHours: 0.5, WarnAt: 0.8})
}

func TestChooseModel(t *testing.T) {
	for _, tc := range [][4]string{{"j", "r", "a", "j"}, {"", "r", "a", "r"}, {"", "auto", "a", "a"}, {"", "auto", "", ""}} {
		got, err := config.ChooseModel(tc[0], config.Role{Model: tc[1]}, config.Agent{Model: tc[2]})
		if got != tc[3] || errors.Is(err, config.ErrNoModel) != (tc[3] == "") {
			t.Errorf("%q: got %q, %v", tc, got, err)
		}
	}
}
