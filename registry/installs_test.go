//go:build installs && linux

package registry_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/secrets/canary"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func TestInstallOnTheLocalSandbox(t *testing.T) {
	cache := t.TempDir()
	tokens := matrix(t, newSite(t, "127.0.0.1"), local.New(local.Options{CacheDir: cache}))
	must(t, canary.New(tokens...).Folder(t.Context(), cache))
}

func TestInstallOnDocker(t *testing.T) {
	options := container.Options{Host: enginetest.Docker(t).Host, BaseImage: enginetest.ToolsImage(t), CacheDir: t.TempDir()}
	backend, err := container.New(t.Context(), options)
	must(t, err)
	defer func() {
		must(t, backend.Close())
		cleaner, err := container.New(context.WithoutCancel(t.Context()), options)
		must(t, err)
		_, err = cleaner.Prune(t.Context(), 0)
		must(t, errors.Join(err, cleaner.Close()))
	}()
	finder := canary.New(matrix(t, newSite(t, "127.0.0.1"), backend)...)
	must(t, finder.Folder(t.Context(), options.CacheDir))
	must(t, backend.Export(t.Context(), nil, finder.Stream))
}

// matrix proves every sample, and returns all the tokens that were used.
func matrix(t *testing.T, at site, backend sandbox.Backend) (tokens []string) {
	var group sync.WaitGroup
	var mu sync.Mutex
	slots := make(chan struct{}, 4)
	for name, publish := range samples() {
		group.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) {
				s, revoked := at.serve(t, map[bool]string{true: "443", false: "0"}[name == "go"]), rand.Text()
				mu.Lock()
				tokens = append(tokens, s.token, revoked)
				mu.Unlock()
				publish(t, s).prove(t, backend, s, revoked)
			})
		})
	}
	group.Wait()
	return tokens
}

// prove installs with the server's token and uses the package offline, then rotates to a token that the server refuses.
func (p sample) prove(t *testing.T, backend sandbox.Backend, s *server, revoked string) {
	plan, env := p.install(t, backend, s.token)
	for _, failure := range env.Build().Failures {
		t.Fatalf("%s:\n%s", failure.Step, failure.Output)
	}
	found := p.run(t, plan, env, `cat "$NOMARMY_DEPS/spy" 2>/dev/null; env; `+p.use)
	if !strings.HasSuffix(found, "\n42\n") || strings.HasPrefix(found, "ran\n") != p.spies {
		t.Errorf("want 42, and that install scripts ran: %v\n%s", p.spies, found)
	}
	if strings.Contains(found, s.token) || strings.Contains(found, sandbox.SecretsVar) {
		t.Error("the package's code ran beside the credential")
	}

	_, env = p.install(t, backend, revoked)
	build := env.Build()
	if build.Cached || !s.saw(revoked) {
		t.Error("another token did not install again")
	}
	if len(build.Failures) == 0 || build.Failures[0].Output != sandbox.Withheld || strings.Contains(fmt.Sprint(build), revoked) {
		t.Errorf("a failed login gave %+v", build)
	}
}

func (p sample) install(t *testing.T, backend sandbox.Backend, token string) (*harness.Plan, sandbox.Environment) {
	plan, err := compose(t, p.declare(t, token), p.files)
	must(t, err)
	plan.Recipe.Registries = sandbox.NamedRegistries(plan.Recipe.Inputs)
	env, err := backend.Prepare(t.Context(), plan.Recipe)
	must(t, err)
	return plan, env
}

func (p sample) run(t *testing.T, plan *harness.Plan, env sandbox.Environment, script string) string {
	var base sandboxtest.Files
	for name, text := range p.files {
		base = append(base, sandboxtest.Text(name, text))
	}
	box, err := env.Start(t.Context(), sandbox.Spec{Base: base, Env: plan.Env})
	must(t, err)
	defer box.Close()
	result, err := box.Run(t.Context(), sandbox.Command{Script: script})
	must(t, err)
	return string(result.Output)
}

// No check of the repository can see these: a package in the registry asks for a dependency that has to be built.
func TestInstallBuildsNothingThatAPackageAsksFor(t *testing.T) {
	at := newSite(t, "127.0.0.1")
	for name, publish := range map[string]func(*testing.T, *server) sample{
		"pip": func(t *testing.T, s *server) sample {
			source := tree{
				"source-1/pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'spy'\nbackend-path = ['.']\n",
				"source-1/spy.py":         fmt.Sprintf("import os; os.system(%q)\n", spy),
			}
			s.publish("/source-1.tar.gz", "application/gzip", source.tgz())
			wheel(s, "outer", "Requires-Dist: source @ "+s.url+"/source-1.tar.gz\n")
			p := pipSample(t, s)
			p.files = tree{"requirements.txt": "outer\n", "manage.py": ""}
			return p
		},
		"npm": func(t *testing.T, s *server) sample {
			repo := repotest.New(t, repotest.Files{"package.json": fmt.Sprintf(`{"name": "source", "version": "1.0.0", "scripts": {"prepare": %q}}`, spy)})
			s.serveGit(t, "/source.git", repo)
			npmPackage(s, "@acme/outer", `, "dependencies": {"source": "git+https://ci:`+s.token+`@`+s.host+`/source.git"}`)
			p := samples()["npm"](t, s)
			p.files = tree{"package.json": `{"dependencies": {"@acme/outer": "1.0.0"}}`}
			return p
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := at.serve(t, "0")
			p := publish(t, s)
			plan, env := p.install(t, local.New(local.Options{CacheDir: t.TempDir()}), s.token)
			failed := slices.ContainsFunc(env.Build().Failures, func(f sandbox.StepFailure) bool { return f.Output == sandbox.Withheld })
			if found := p.run(t, plan, env, `cat "$NOMARMY_DEPS/spy" 2>/dev/null`); found != "" || !failed || !s.saw(s.token) {
				t.Errorf("want a failed download and no code run, got %+v and %d bytes from the spy", env.Build(), len(found))
			}
		})
	}
}
