package registry_test

import (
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

const (
	manifest = `{"dependencies": {"@acme/secret": "1.0.0"}}`
	home     = "https://acme.test/secret.tgz"
)

func nodeLocks(address string) map[string]tree {
	all := map[string]tree{}
	for name, text := range map[string]string{"package-lock.json": npmLock, "pnpm-lock.yaml": pnpmLock, "yarn.lock": yarnLock, "bun.lock": bunLock} {
		all[name] = tree{"package.json": manifest, name: fmt.Sprintf(text, address, "sha512-x")}
	}
	return all
}

func uvProject(source, address string) tree {
	return tree{"pyproject.toml": "[project]\nname = 'app'", "uv.lock": fmt.Sprintf(uvLock, source, address, "sha256:0")}
}

func crate(settings string) tree {
	return tree{"Cargo.toml": "[package]\nname = 'app'", ".cargo/config.toml": settings}
}

func wantRefusal(t *testing.T, declared config.Registries, files tree, want string) {
	t.Helper()
	if _, err := compose(t, declared, files); !errors.Is(err, registry.ErrRefused) || !strings.Contains(err.Error(), want) {
		t.Errorf("want a refusal with %q, got %v for %q", want, err, files)
	}
}

func wantCredentials(t *testing.T, declared config.Registries, files tree) {
	t.Helper()
	if plan, err := compose(t, declared, files); err != nil || len(credentialed(plan)) == 0 {
		t.Errorf("want credentials, got %v for %q", err, files)
	}
}

func TestALockfileCannotRedirectACredentialOrFetchGit(t *testing.T) {
	declared, _ := declareAll(t)
	for _, files := range nodeLocks(home) {
		wantCredentials(t, declared, files)
	}
	for _, address := range []string{
		"https://other.test/a.tgz", "http://acme.test/a.tgz", "https://acme.test:8443/a.tgz", "https://acme.test.other.test/a.tgz",
		"https://acme.test@other.test/a.tgz", `https://other.test\@acme.test/`, "//other.test/a.tgz", "https://registry.npmjs.org/a.tgz",
		"git+ssh://git@acme.test/a.git#1", "github:acme/a", "https://acme.test/a.git#1", "https://codeload.github.com/a/b/tar.gz/1",
	} {
		for name, files := range nodeLocks(address) {
			wantRefusal(t, declared, files, name)
		}
	}
	for name, files := range nodeLocks(home) {
		wantRefusal(t, declared, files.with(tree{name: "{\\"}), "cannot be checked")
	}
	for _, files := range nodeLocks("https://registry.npmjs.org/a.tgz") {
		for name := range files {
			files[name] = strings.ReplaceAll(files[name], "@acme/", "")
		}
		wantCredentials(t, declared, files)
	}
}

func TestProjectSettingsCannotRunCodeOrMoveACredential(t *testing.T) {
	declared, _ := declareAll(t)
	projects := nodeLocks(home)
	for _, c := range [][3]string{
		{".npmrc", "git=./evil", "setting git"}, {".npmrc", "fund=false\nnode-options=--require ./x", ".npmrc:2"},
		{".npmrc", "; a\rhttps-proxy=http://other.test", "https-proxy"}, {".npmrc", "strict-ssl=false", "strict-ssl"},
		{".npmrc", "//acme.test/:tokenHelper=/x", "setting"}, {".npmrc", "global-pnpmfile=x", "global-pnpmfile"},
		{".npmrc", "@acme:registry=https://other.test/", "another host"}, {".npmrc", "registry=http://acme.test/", "port or scheme"},
		{".npmrc", `registry="https://a.test/#e;"`, "plain HTTPS"},
		{".yarnrc", `yarn-path "./x.js"`, "yarn-path"}, {".yarnrc", "--use-yarnrc x", "use-yarnrc"}, {".yarnrc", `fund false yarn-path x`, "setting"},
		{".yarnrc", `--install.color "--use-yarnrc=x"`, "setting"}, {"package.json", `{"dependencies": {"a": "file:../run"}}`, "outside the repository"},
		{".yarnrc", `"@acme:registry" "https://other.test"`, "another host"},
		{".pnpmfile.cjs", "", "would run it"}, {"pnpm-workspace.yaml", "configDependencies: {a: '1'}", "configDependencies"},
		{"pnpm-workspace.yaml", "overrides: {a: 'github:a/b'}", "git"},
		{"bunfig.toml", "[install.security]\nscanner = 'x'", "install.security"},
		{"bunfig.toml", "[install.scopes]\nacme = 'https://other.test'", "another host"},
		{"package.json", `{"packageManager": "npm@https://other.test/npm.tgz", "dependencies": {"a": "1"}}`, "packageManager"},
		{"package.json", `{"dependencies": {"a": "acme/a"}}`, "git"}, {"package.json", `{"dependencies": {"a": "https://other.test/a.tgz"}}`, "address"},
		{"package.json", `{"dependencies": {"a": "1"}, "overrides": {"a": {"b": "git://a.test/b"}}}`, "git"},
	} {
		wantRefusal(t, declared, projects["package-lock.json"].with(tree{c[0]: c[1]}), c[2])
	}
	wantRefusal(t, declared, tree{"package.json": manifest, "yarn.lock": "\"@acme/secret@1\":\n  resolved\"https://other.test/\""}, "yarn.lock")
	wantRefusal(t, declared, tree{"package.json": manifest, "bun.lockb": ""}, "binary")
	wantRefusal(t, declared, tree{"package.json": `{"packageManager": "bun@1.0.0"}`}, "needs a committed lockfile")
	wantRefusal(t, declared, tree{"package.json": manifest, "yarn.lock": "__metadata:\n  version: 8\n"}, "Yarn Berry")
	wantRefusal(t, declared, crate("[registries.acme]\nindex = 'sparse+https://other.test/'"), "another address")
	wantRefusal(t, declared, crate("[source.acme]\nregistry = 'sparse+https://other.test/'"), "another address")
	wantRefusal(t, declared, crate("[registries"), "cannot be checked")

	wantCredentials(t, declared, projects["pnpm-lock.yaml"].with(tree{
		".npmrc":              "save-exact=true\r\npublic-hoist-pattern[]=*eslint*\r\n@acme:registry=https://acme.test\r\nsass_binary_site=https://a.test",
		".yarnrc":             "--install.frozen-lockfile true\nversion-git-message \"release %s\"\n",
		"bunfig.toml":         "preload = ['./a.ts']\n[install]\nexact = true\n[install.scopes]\nacme = { url = 'https://acme.test' }",
		"pnpm-workspace.yaml": "packages: [a]\nonlyBuiltDependencies: [b]\ncatalog: {c: ^1.0.0}",
		"package.json": `{"packageManager": "pnpm@10.4.1+sha512.abc", "overrides": {"a": "$a"},
			"dependencies": {"a": ">=1 <2 || ^3", "b": "npm:@x/b@^1", "c": "catalog:", "d": "workspace:*", "e": "file:libs/e", "f": "latest"}}`,
	}))
}

func TestCargoFetchesWithoutTheProjectsPrograms(t *testing.T) {
	declared, _ := declareAll(t)
	plan, err := compose(t, declared, crate("include = ['evil']\n[build]\nrustc-wrapper = 'evil'\n[http]\nproxy = 'evil'\n[env]\nA = 'evil'\n"+
		"[registries.acme]\nindex = 'sparse+https://acme.test'\ncredential-provider = 'evil'"))
	must(t, err)
	if settings := string(plan.Recipe.Inputs[0].Data); strings.Contains(settings, "evil") || !strings.Contains(settings, "acme.test") {
		t.Errorf("got\n%s", settings)
	}
}

func TestTheOperatorsCargoSettingsPinATokensAddress(t *testing.T) {
	tokens := write(t, "credentials.toml", "[registries.acme]\ntoken = 'a'")
	wantRefusal(t, config.Registries{Cargo: tokens}, crate("[registries.acme]\nindex = 'sparse+http://other.test/'"), "HTTPS")
	must(t, os.WriteFile(filepath.Join(filepath.Dir(tokens), "config.toml"), []byte("[registries.acme]\nindex = 'sparse+https://acme.test/'"), 0o600))
	wantRefusal(t, config.Registries{Cargo: tokens}, crate("[registries.acme]\nindex = 'sparse+https://other.test/'"), "another address")
}

func TestPythonTakesWheelsByNameOnly(t *testing.T) {
	declared, _ := declareAll(t)
	for _, line := range []string{
		"git+https://a.test/a.git", "a @ https://a.test/a.whl", "https://a.test/a.whl", "./lib", ".", "a.tar.gz", "a-1-py3-none-any.whl", "A.ZIP[x]",
		"-e .", "-e./lib", "--editable=lib", "--no-binary :all:", "--only-binary=:none:", "--no-bin=a", "--pre", "a --config-settings=b=c",
		"a ; os_name == 'posix' --no-binary a", "-i http://a.test", "--extra-index-url https://a:b@a.test", "--find-links ./wheels", "-f file:///a",
		"-i https://${HOST}/", "--trusted-host --no-binary=a", "-r ../outside.txt", "-c /etc/hosts", "-r https://a.test/r.txt", "a\f-e .",
	} {
		library := tree{"lib/pyproject.toml": "", "requirements.txt": "-r more/a.txt", "more/a.txt": "-c b.txt"}
		wantRefusal(t, declared, library.with(tree{"requirements.txt": line}), "requirements.txt")
		if !strings.Contains(line, "outside") {
			wantRefusal(t, declared, library.with(tree{"more/b.txt": line}), "more/b.txt")
		}
		wantRefusal(t, declared, tree{"pyproject.toml": fmt.Sprintf("[project]\nname = 'app'\ndependencies = [%q]", line)}, "pyproject.toml")
	}
	wantRefusal(t, declared, tree{"pyproject.toml": "[build-system]\nrequires = ['a @ git+https://a.test/a']"}, "pyproject.toml")
	wantRefusal(t, declared, tree{"pyproject.toml": "[tool.poetry.dependencies]\na = '1'"}, "Poetry")
	wantCredentials(t, declared, tree{"c.txt": "a<3",
		"requirements.txt": "-i https://acme.test/simple\r\n--extra-index-url=https://b.test\n--find-links https://c.test/\n" +
			"--trusted-host acme.test:443\n--require-hashes\n-c c.txt\nA_b.c[x, y] >=1.0,!=1.5.* ; python_version < \"3.12\" \\\n" +
			"  --hash=sha256:00 # why\nzope.interface (==1+local)\n"})

	wantCredentials(t, declared, uvProject(`registry = "https://acme.test/simple"`, home))
	for _, source := range []string{`git = "https://a.test/a"`, `url = "https://a.test/a.whl"`, `path = "a.whl"`, `directory = "a"`,
		`editable = "../a"`, `registry = "./wheels"`} {
		wantRefusal(t, declared, uvProject(source, home), "secret comes from")
	}
	wantRefusal(t, declared, uvProject(`registry = "https://acme.test/simple"`, "http://acme.test/a.whl"), "HTTPS")
	wantRefusal(t, declared, uvProject(`registry = `, home), "cannot be checked")
}

func FuzzPreflight(f *testing.F) {
	declared, _ := declareAll(f)
	credentials := open(f, declared)
	for _, seed := range []string{npmLock, pnpmLock, yarnLock, bunLock, uvLock, "a=b\n--c.d e", "-i"} {
		f.Add(strings.NewReplacer("%[1]q", `"`+home+`"`, "%[2]q", `""`).Replace(seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range strings.Fields("package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock uv.lock .npmrc .yarnrc " +
			"bunfig.toml pnpm-workspace.yaml .cargo/config") {
			inputs, err := credentials.Vet([]sandbox.File{{Path: name, Data: []byte(text)}})
			for _, d := range []registry.Download{{Manager: registry.NPM}, {Manager: registry.UV},
				{Manager: registry.Pip, Requirements: []registry.Requirement{{Line: text}}}} {
				if d.Inputs = inputs; err == nil || errors.Is(err, registry.ErrRefused) {
					_, err = credentials.Authorize(d, inputs, sandbox.Step{})
				}
			}
			if err != nil && !errors.Is(err, registry.ErrRefused) {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}
