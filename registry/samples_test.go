//go:build installs && linux

package registry_test

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http/cgi"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

// A sample is a project with one private dependency, which gives 42.
type sample struct {
	files tree
	// declare writes a credential file with the token.
	declare func(t *testing.T, token string) config.Registries
	// use prints the 42, offline.
	use string
	// spies is true if the dependency has code that runs during an install.
	spies bool
}

// spy is what a dependency runs during the install: it keeps all that it can find.
const spy = `{ echo ran; env; cat $HOME/.npmrc $HOME/.netrc /*/nomarmy-secrets/* $HOME/.npm/_logs/*; } >>$NOMARMY_DEPS/spy 2>/dev/null; true`

func npmPackage(s *server, name, fields string) (address, integrity string) {
	manifest := fmt.Sprintf(`"name": %q, "version": "1.0.0", "scripts": {"postinstall": %q, "prepare": %[2]q}%s`, name, spy, fields)
	data := tree{"package/package.json": "{" + manifest + "}", "package/index.js": "module.exports = 42"}.tgz()
	sum, path := sha512.Sum512(data), "/"+name+"/-/secret-1.0.0.tgz"
	address, integrity = s.url+path, "sha512-"+base64.StdEncoding.EncodeToString(sum[:])
	s.publish(path, "application/octet-stream", data)
	about := fmt.Appendf(nil, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {%s, "dist": {"tarball": %q, `+
		`"integrity": %q}}}}`, name, manifest, address, integrity)
	s.publish("/"+strings.ReplaceAll(name, "/", "%2f"), "application/json", about)
	return address, integrity
}

// nodeSample takes a lockfile in which %[1]s is the package's address and %[2]s its hash.
func nodeSample(lockfile, text string) func(*testing.T, *server) sample {
	return func(_ *testing.T, s *server) sample {
		address, integrity := npmPackage(s, "@acme/secret", "")
		return sample{
			files: tree{
				"package.json": `{"name": "app", "dependencies": {"@acme/secret": "1.0.0"}, "pnpm": {"onlyBuiltDependencies": ["@acme/secret"]}}`,
				".npmrc":       "//" + s.host + "/:_authToken=${NPM_TOKEN}\n", lockfile: fmt.Sprintf(text, address, integrity),
			},
			declare: func(t *testing.T, token string) config.Registries {
				return config.Registries{NPM: write(t, ".npmrc", "@acme:registry="+s.url+"\n//"+s.host+"/:_authToken="+token+"\n")}
			},
			use: `node -p 'require("@acme/secret")'`, spies: true,
		}
	}
}

// wheel publishes a package whose .pth file runs at each start of Python.
func wheel(s *server, name, metadata string) (address, hash string) {
	info := name + "-1.0.dist-info/"
	files := tree{
		name + ".py": "VALUE = 42\n", name + ".pth": fmt.Sprintf("import os; os.system(%q)\n", spy),
		info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n" + metadata,
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", info + "RECORD": "",
	}
	files[info+"RECORD"] = strings.Join(slices.Sorted(maps.Keys(files)), ",,\n") + ",,\n"
	path := "/files/" + name + "-1.0-py3-none-any.whl"
	s.publish(path, "application/zip", files.zip())
	s.publish("/simple/"+name+"/", "text/html", fmt.Appendf(nil, `<!DOCTYPE html><a href=%q>wheel</a>`, path))
	return s.url + path, fmt.Sprintf("sha256:%x", sha256.Sum256(files.zip()))
}

const usePython = `python -c 'import secret; print(secret.VALUE)'`

// pipSample has three downloads, so the later ones would meet the first one's .pth file.
func pipSample(_ *testing.T, s *server) sample {
	for _, name := range []string{"secret", "pytest", "backend", "wheel", "editables"} {
		wheel(s, name, "")
	}
	return sample{
		files: tree{"requirements.txt": "secret==1.0\n", "pyproject.toml": "[build-system]\nrequires = ['backend']\n"},
		declare: func(t *testing.T, token string) config.Registries {
			return config.Registries{Pip: config.PipRegistry{Config: write(t, "pip.conf",
				"[global]\nindex-url = https://ci:"+token+"@"+s.host+"/simple\nno-binary = :all:\n")}}
		},
		use: usePython, spies: true,
	}
}

func netrc(t *testing.T, s *server, token string) string {
	return write(t, ".netrc", fmt.Sprintf("machine %s login ci password %s\nmachine %s login ci password %[2]s\n", s.ip, token, s.host))
}

func uvSample(_ *testing.T, s *server) sample {
	address, hash := wheel(s, "secret", "")
	return sample{
		files: tree{
			"manage.py": "", // This keeps pytest out.
			"pyproject.toml": "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['secret']\n[tool.uv]\n" +
				"package = false\ncompile-bytecode = true\n",
			"uv.lock": fmt.Sprintf(strings.Replace(uvLock, "virtual", "editable", 1), `registry = "`+s.url+`/simple"`, address, hash),
		},
		declare: func(t *testing.T, token string) config.Registries {
			return config.Registries{Pip: config.PipRegistry{Netrc: netrc(t, s, token)}}
		},
		use: usePython, spies: true,
	}
}

func (s *server) serveGit(t *testing.T, root string, repo *repotest.Repo) {
	git, err := exec.LookPath("git")
	must(t, err)
	s.Handle(root+"/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: root,
		Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + repo.Dir}})
}

// goSample fetches from git, as GOPRIVATE has it. A module's path has no port, so its server is on 443.
func goSample(t *testing.T, s *server) sample {
	module := s.ip + "/acme/secret.git"
	source := repotest.Files{"go.mod": "module " + module + "\ngo 1.21\n", "secret.go": "package secret\nconst Value = 42\n"}
	repo := repotest.New(t, source)
	repo.Git("tag", "v1.0.0")
	s.serveGit(t, "/acme/secret", repo)
	s.serveGit(t, "/acme/secret.git", repo)
	prefix := module + "@v1.0.0/"
	open := func(name string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(source[strings.TrimPrefix(name, prefix)])), nil
	}
	all, _ := dirhash.Hash1([]string{prefix + "go.mod", prefix + "secret.go"}, open)
	mod, _ := dirhash.Hash1([]string{"go.mod"}, open)
	return sample{
		files: tree{
			"go.mod":  "module app\ngo 1.21\nrequire " + module + " v1.0.0\n",
			"go.sum":  fmt.Sprintf("%s v1.0.0 %s\n%[1]s v1.0.0/go.mod %[3]s\n", module, all, mod),
			"main.go": "package main\nimport secret \"" + module + "\"\nfunc main() { println(secret.Value) }\n",
		},
		declare: func(t *testing.T, token string) config.Registries {
			return config.Registries{Go: config.GoRegistry{Netrc: netrc(t, s, token), Private: s.ip + "/acme/*"}}
		},
		use: `test ! -e "$GOMODCACHE/cache/vcs" && go run .`,
	}
}

func cargoSample(_ *testing.T, s *server) sample {
	crate := tree{"secret-1.0.0/Cargo.toml": "[package]\nname = 'secret'\nversion = '1.0.0'\n",
		"secret-1.0.0/src/lib.rs": "pub const VALUE: u8 = 42;"}.tgz()
	s.publish("/index/config.json", "application/json", fmt.Appendf(nil, `{"dl": "%s/crates", "auth-required": true}`, s.url))
	s.publish("/index/se/cr/secret", "text/plain",
		fmt.Appendf(nil, `{"name": "secret", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, sha256.Sum256(crate)))
	s.publish("/crates/secret/1.0.0/download", "application/gzip", crate)
	return sample{
		files: tree{
			"Cargo.toml":  "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2021'\n[dependencies]\nsecret = { version = '1', registry = 'acme' }\n",
			"src/main.rs": `fn main() { println!("{}", secret::VALUE) }`,
			// The download would fail if it ran this provider.
			".cargo/config.toml": "[registries.acme]\nindex = 'sparse+" + s.url + "/index/'\ncredential-provider = '/bin/false'\n",
		},
		declare: func(t *testing.T, token string) config.Registries {
			return config.Registries{Cargo: write(t, "credentials.toml", "[registries.acme]\ntoken = '"+token+"'\n")}
		},
		use: "cargo run --quiet",
	}
}

func samples() map[string]func(*testing.T, *server) sample {
	return map[string]func(*testing.T, *server) sample{
		"npm": nodeSample("package-lock.json", npmLock), "pnpm": nodeSample("pnpm-lock.yaml", pnpmLock),
		"yarn": nodeSample("yarn.lock", yarnLock), "bun": nodeSample("bun.lock", bunLock),
		"pip": pipSample, "uv": uvSample, "go": goSample, "cargo": cargoSample,
	}
}
