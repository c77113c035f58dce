package registry_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/registry"
	"github.com/nomarmy/nomarmy/sandbox"
)

func declare(m registry.Manager, path string) config.Registries {
	return map[registry.Manager]config.Registries{
		registry.NPM: {NPM: path}, registry.Pip: {Pip: config.PipRegistry{Config: path}}, registry.UV: {Pip: config.PipRegistry{Netrc: path}},
		registry.GoModules: {Go: config.GoRegistry{Netrc: path}}, registry.Cargo: {Cargo: path},
	}[m]
}

func TestAStepGetsOnlyCredentialsThatAreBoundToAHost(t *testing.T) {
	token := rand.Text()
	t.Setenv("TEST_TOKEN", token)
	fill := strings.NewReplacer("SECRET", token, "BASIC", base64.StdEncoding.EncodeToString([]byte("ci:"+token))).Replace
	for name, c := range map[string]struct {
		manager        registry.Manager
		declared, want string
	}{
		"npm, without its other settings": {registry.NPM,
			"\ufeff; mine\r\ngit=./x\r\nignore-scripts=false\r\n//a.test/:tokenHelper=/x\r\n//a.test/:_authToken = \"SECRET\"\r\n",
			"always-auth=true\n//a.test/:_authToken=SECRET\n"},
		"npm, a token for no host": {registry.NPM, "_authToken=${TEST_TOKEN}\nregistry=https://a.test/npm",
			"always-auth=true\nregistry=https://a.test/npm/\n//a.test/npm/:_authToken=SECRET\n"},
		"npm, a password in the address": {registry.NPM, "@acme:registry=https://ci:SECRET@a.test/",
			"always-auth=true\n@acme:registry=https://a.test/\n//a.test/:_auth=BASIC\n"},
		"pip.conf": {registry.Pip, "[global]\nindex_url: https://ci:SECRET@a.test/\n[install]\nno-binary = :all:\neditable = .\n" +
			"extra-index-url =\n  https://b.test/\n  https://c.test/",
			"[global]\nindex-url = https://ci:SECRET@a.test/\nextra-index-url = https://b.test/ https://c.test/\n"},
		"netrc": {registry.UV, "# machine old.test\nmachine a.test\n  login ci\n  password SECRET\nmacdef init\nmachine m.test login a\n\n" +
			"default login any password SECRET",
			"machine a.test login ci password SECRET\n"},
		"netrc, a machine named default": {registry.UV, "machine default login any password SECRET\nmachine a.test login ci password SECRET",
			"machine a.test login ci password SECRET\n"},
		"netrc, a token as the user": {registry.GoModules, "machine a.test login SECRET password x-oauth-basic",
			"machine a.test login SECRET password x-oauth-basic\n"},
		"cargo": {registry.Cargo, "[registry]\ntoken = 'publishes'\n[registries.acme]\ntoken = 'Bearer SECRET'",
			"[registries]\n[registries.acme]\ntoken = 'Bearer SECRET'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			credentials := open(t, declare(c.manager, write(t, "file", fill(c.declared))))
			step, err := credentials.Authorize(registry.Download{Manager: c.manager, Dir: "."}, nil, sandbox.Step{})
			must(t, err)
			if got := string(step.Secrets[0].Data); got != fill(c.want) {
				t.Errorf("got\n%s\nwant\n%s", got, fill(c.want))
			}
			encoded, _ := json.Marshal(step)
			if strings.Contains(fmt.Sprintf("%s %+v %+v", encoded, step, credentials), token) {
				t.Error("the token is in the step's text")
			}
			auditor, err := credentials.Auditor()
			must(t, err)
			if err := auditor.Stream(strings.NewReader("a log with " + token)); !errors.Is(err, sandbox.ErrLeak) {
				t.Errorf("the audit gave %v", err)
			}
		})
	}
}

func TestAFaultyDeclarationIsNamedAndNeverQuoted(t *testing.T) {
	token := rand.Text()
	for want, declared := range map[string]config.Registries{
		"no such file":       {NPM: "./missing"},
		"not a regular file": {Cargo: t.TempDir()},
		"variable NOT_SET_":  {NPM: write(t, "npmrc", "//a.test/:_authToken=${NOT_SET_}")},
		"line 1":             {NPM: write(t, "npmrc", "registry="+token)},
		"not TOML":           {Cargo: write(t, "toml", "token = "+token)},
		"any host":           declare(registry.UV, write(t, "netrc", "default login ci password "+token)),
		"percent-encode":     declare(registry.Pip, write(t, "conf", "[global]\nindex-url = https://ci:"+token+"/x@a.test/")),
	} {
		if _, err := registry.Open(declared, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestPathsStartAtHomeOrAtTheRoot(t *testing.T) {
	file := write(t, "npmrc", "")
	t.Setenv("HOME", filepath.Dir(file))
	for _, path := range []string{"~/npmrc", "../npmrc", file} {
		credentials, err := registry.Open(config.Registries{NPM: path}, filepath.Join(filepath.Dir(file), "repo"))
		if err != nil || credentials.Paths()[0] != file {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAnAuditWithNothingToFindIsNoPass(t *testing.T) {
	for _, declared := range []config.Registries{{}, declare(registry.UV, write(t, "netrc", "machine a.test login a password b"))} {
		if _, err := open(t, declared).Auditor(); err == nil {
			t.Errorf("%+v can be audited", declared)
		}
	}
}

func TestACredentialIsNoDependencyInput(t *testing.T) {
	token := rand.Text()
	file := write(t, "npmrc", "//a.test/:_authToken="+token)
	for name, c := range map[string]struct {
		link func(from, to string) error
		data string
	}{"symlink": {link: os.Symlink}, "hard link": {link: os.Link}, "quotation": {data: "six # " + token}} {
		root := t.TempDir()
		if c.link != nil {
			must(t, c.link(file, filepath.Join(root, "input")))
		}
		credentials, err := registry.Open(config.Registries{NPM: file}, root)
		must(t, err)
		must(t, credentials.CheckApart(os.DirFS(root), registry.Inputs{"other": []byte("six")}))
		if err := credentials.CheckApart(os.DirFS(root), registry.Inputs{"input": []byte(c.data)}); !errors.Is(err, registry.ErrRefused) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	credentials, err := registry.Open(config.Registries{NPM: "./npmrc"}, filepath.Dir(file))
	must(t, err)
	if err := credentials.CheckApart(os.DirFS(filepath.Dir(file)), nil); !errors.Is(err, registry.ErrRefused) {
		t.Errorf("a file of the tree: got %v", err)
	}
}

func TestAChangeCannotChooseACredentialByALink(t *testing.T) {
	file := write(t, "npmrc", "//a.test/:_authToken="+rand.Text())
	for declared, target := range map[string]string{"./link": file, "./link/npmrc": filepath.Dir(file)} {
		root := t.TempDir()
		must(t, os.Symlink(target, filepath.Join(root, "link")))
		credentials, err := registry.Open(config.Registries{NPM: declared}, root)
		must(t, err)
		must(t, credentials.CheckApart(tree{}.fs(), nil)) // The operator's own link is ignored, so no tree has it.
		if err := credentials.CheckApart(os.DirFS(root), nil); !errors.Is(err, registry.ErrRefused) {
			t.Errorf("%s: got %v", declared, err)
		}
	}
}

func TestAChangeCannotChooseACargoTokensHost(t *testing.T) {
	root := filepath.Dir(write(t, "credentials.toml", "[registries.acme]\ntoken = 'a'"))
	must(t, os.WriteFile(filepath.Join(root, "config.toml"), []byte("[registries.acme]\nindex = 'sparse+https://other.test/'"), 0o600))
	credentials, err := registry.Open(config.Registries{Cargo: "./credentials.toml"}, root)
	must(t, err)
	step, err := credentials.Authorize(registry.Download{Manager: registry.Cargo}, nil, sandbox.Step{})
	must(t, err)
	if got := string(step.Secrets[0].Data); strings.Contains(got, "other.test") {
		t.Errorf("got\n%s", got)
	}
}

func FuzzOpen(f *testing.F) {
	for _, seed := range []string{"//a/:_auth=YTpi\nregistry=https://a:b@c/", "machine a login \"b c\" password",
		"[global]\nindex-url=\n https://a:b@c", "[registries.a]\ntoken='b'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := write(t, "file", text)
		for _, m := range []registry.Manager{registry.NPM, registry.Pip, registry.UV, registry.Cargo} {
			if credentials, err := registry.Open(declare(m, path), "."); err == nil && !credentials.Covers(m) {
				t.Errorf("%s is not covered", m)
			}
		}
	})
}

func ExampleChanged() {
	trusted := registry.Inputs{"go.mod": []byte("module shop\n"), "go.sum": nil}
	change := registry.Inputs{"go.mod": []byte("module shop\r\n"), "go.sum": nil, "tools/go.mod": nil}
	fmt.Println(registry.Changed(trusted, change))
	// Output: [go.mod tools/go.mod]
}
