package registry_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
)

func polyglot() tree {
	return nodeLocks(home)["package-lock.json"].with(crate("")).with(tree{
		"package.json":            `{"workspaces": ["packages/*"], "scripts": {"test": "a"}, "dependencies": {"@acme/secret": "1.0.0"}}`,
		"packages/a/package.json": "{}", "requirements.txt": "-r base.txt\n", "base.txt": "six\n", "go.mod": "module app\n", "main.go": "package main\n",
	})
}

func TestCredentialsNeedTheTrustedInputsByteForByte(t *testing.T) {
	declared, _ := declareAll(t)
	credentials, trusted := open(t, declared), polyglot()
	without := polyglot()
	delete(without, ".cargo/config.toml")
	for want, change := range map[string]tree{
		"package.json":            trusted.with(tree{"package.json": strings.Replace(trusted["package.json"], `"a"`, `"b"`, 1)}),
		"package-lock.json":       trusted.with(tree{"package-lock.json": trusted["package-lock.json"] + "\n"}),
		"base.txt":                trusted.with(tree{"base.txt": "six # a comment\n"}),
		"packages/b/package.json": trusted.with(tree{"packages/b/package.json": "{}"}),
		".cargo/config, .npmrc":   trusted.with(tree{".cargo/config": "", ".npmrc": "git=./evil"}),
		"go.sum, yarn.lock":       trusted.with(tree{"go.sum": "", "yarn.lock": ""}),
		".cargo/config.toml":      without,
	} {
		plan, err := harness.Builtin().ComposePrivate(change.fs(), nil, credentials, trusted.fs())
		must(t, err)
		plain, err := harness.Builtin().Compose(change.fs(), nil)
		must(t, err)
		notes := strings.Join(plan.Notes, "\n")
		if plan.Recipe.Key() != plain.Recipe.Key() || !strings.Contains(notes, "credentials were not used") || !strings.HasSuffix(notes, ": "+want) {
			t.Errorf("%s: got %d steps with credentials, and %q", want, len(credentialed(plan)), notes)
		}
	}
	plan, err := harness.Builtin().ComposePrivate(trusted.with(tree{"main.go": "package other\n"}).fs(), nil, credentials, trusted.fs())
	if err != nil || len(credentialed(plan)) == 0 || len(plan.Notes) > 0 {
		t.Errorf("an edit to the code: %v, %+v", err, plan)
	}
	plan, err = harness.Builtin().ComposePrivate(trusted.fs(), nil, credentials, nil)
	if err != nil || len(credentialed(plan)) > 0 || !strings.Contains(fmt.Sprint(plan.Notes), "no trusted checkout") {
		t.Errorf("no trusted tree: %v, %+v", err, plan)
	}
}

func TestNoPackageRunsBeforeTheLastCredential(t *testing.T) {
	all, token := declareAll(t)
	for want, declared := range map[string]config.Registries{
		"python -m venv|go mod download: go-netrc|npm ci: npmrc|pip download requirements.txt: python-netrc|" +
			"pip download pytest: python-netrc|cargo fetch: cargo.toml": all,
		"cargo fetch: cargo.toml": {Cargo: all.Cargo},
	} {
		plan, err := compose(t, declared, polyglot())
		must(t, err)
		var got []string
		for rest, left := plan.Recipe.Steps, len(credentialed(plan)); left > 0; rest = rest[1:] {
			name := rest[0].Name
			for _, secret := range rest[0].Secrets {
				name, left = name+": "+secret.Name, left-1
			}
			got = append(got, name)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("got %q", got)
		}
		if text := fmt.Sprintf("%+v", plan); strings.Contains(text, token) || strings.Contains(text, all.Cargo) ||
			plan.Env["GOPRIVATE"]+plan.Recipe.Env["GOPRIVATE"] != "" {
			t.Error("the plan shows the declarations")
		}
	}
}

func TestACustomHarnessRunsLastAndWithoutSecrets(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, tree{"harnesses/a/harness.yml": "name: a\nsummary: a\ndetect: [{file: go.mod}]\nimage: {run: [make]}\n"}.fs()))
	catalogue, err := harness.Load(dir)
	must(t, err)
	declared, _ := declareAll(t)
	files := tree{"go.mod": "module app\n"}.fs()
	plan, err := catalogue.ComposePrivate(files, nil, open(t, declared), files)
	must(t, err)
	if steps := plan.Recipe.Steps; len(steps) != 2 || steps[0].Env["GOPRIVATE"] != "acme.test/*" || steps[0].Env["GONOSUMDB"] != "acme.test/*" ||
		!steps[1].Root || steps[1].Secrets != nil {
		t.Errorf("got %+v", steps)
	}
}

func TestTheKeyFollowsTheFileTheDeclarationAndTheLockfile(t *testing.T) {
	declared, _ := declareAll(t)
	var keys []string
	add := func(files tree) {
		plan, err := compose(t, declared, files)
		must(t, err)
		keys = append(keys, plan.Recipe.Key())
	}
	files := nodeLocks(home)["yarn.lock"]
	add(files)
	add(files)
	add(files.with(tree{"yarn.lock": files["yarn.lock"] + "\n"}))
	must(t, os.WriteFile(declared.NPM, []byte("//acme.test/:_authToken="+rand.Text()), 0o600))
	add(files)
	declared.Go.Private = "acme.test/other"
	add(files)
	if keys[0] != keys[1] || len(slices.Compact(slices.Sorted(slices.Values(keys)))) != 4 {
		t.Errorf("got %q", keys)
	}
}

func TestPipConfIsNotForUV(t *testing.T) {
	plan, err := compose(t, config.Registries{Pip: config.PipRegistry{Config: write(t, "pip.conf", "")}},
		uvProject(`registry = "https://acme.test/simple"`, home))
	if err != nil || len(credentialed(plan)) > 0 || !strings.Contains(fmt.Sprint(plan.Notes), "netrc") {
		t.Errorf("got %v, %+v", err, plan)
	}
}

func TestNoCredentialsWithoutASandbox(t *testing.T) {
	recipe := sandbox.Recipe{Steps: []sandbox.Step{{Script: "true", Secrets: []sandbox.Secret{{Name: "token"}}}}}
	if _, err := local.Unconfined(local.Options{CacheDir: t.TempDir()}).Prepare(t.Context(), recipe); err == nil {
		t.Error("the recipe was built")
	}
}
