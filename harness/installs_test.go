//go:build installs && linux

package harness_test

import (
	"bytes"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func TestInstallsOnTheLocalSandbox(t *testing.T) {
	for name, project := range sampleProjects() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project.prove(t, localBackend(t))
		})
	}
}

func TestInstallsOnAnEngine(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"npm", "requirements", "go", "cargo"} {
		t.Run(name, func(t *testing.T) {
			options := container.Options{Host: enginetest.Docker(t).Host, BaseImage: enginetest.ToolsImage(t), CacheDir: t.TempDir()}
			backend, err := container.New(t.Context(), options)
			if err != nil {
				t.Fatal(err)
			}
			defer backend.Close()
			sampleProjects()[name].prove(t, backend)
		})
	}
}

func TestOneFailingPackageLeavesTheRest(t *testing.T) {
	t.Parallel()
	dir := layOut(t, tree{
		"broken/package.json":      `{"dependencies": {"is-number": "7.0.0"}}`,
		"broken/package-lock.json": "not a lockfile",
		"package.json":             `{"dependencies": {"bad": "file:bad.tgz", "good": "file:good.tgz"}}`,
		"requirements.txt":         "iniconfig==0.0.0\nsix==1.16.0\n",
	})
	generate(t, dir, pack("bad", "exit 1")+pack("good", "sleep 1 && touch built.js"))
	plan, env := prepare(t, localBackend(t), dir)
	var failures []string
	for _, failure := range env.Build().Failures {
		failures = append(failures, failure.Step)
	}
	if want := []string{"dependencies' install scripts", "npm ci in broken", "pip install requirements.txt"}; !slices.Equal(failures, want) {
		t.Fatalf("these steps failed: %q, want %q", failures, want)
	}
	for i, want := range map[int]string{0: "failed: bad\n", 2: "could not be installed: iniconfig==0.0.0\n"} {
		if output := env.Build().Failures[i].Output; !strings.HasSuffix(strings.TrimSpace(output)+"\n", want) {
			t.Errorf("the package is not named:\n%s", output)
		}
	}
	mustPass(t, start(t, plan, env, dir, nil), "python -c 'import six'", "node node_modules/good/built.js")
}

func TestPythonsWarmUpNeverHidesAChange(t *testing.T) {
	t.Parallel()
	const manifest = "[project]\nname = 'answer'\nversion = '1'\ndescription = ''\nscripts = {ask = 'answer:ask'}\n" +
		"[build-system]\nrequires = ['flit_core']\nbuild-backend = 'flit_core.buildapi'\n"
	dir := layOut(t, tree{
		"pyproject.toml": manifest,
		"answer.py":      "from right import VALUE\ndef ask(): print(VALUE)\n", "right.py": "VALUE = 42\n", "wrong.py": "VALUE = 41\n",
		"test_answer.py": "import answer\n",
	})
	plan, env := prepare(t, localBackend(t), dir)
	mustPass(t, start(t, plan, env, dir, nil), `test "$(ask)" = 42`, "python -v -c 'import right' 2>&1 | grep -q 'right.*pyc matches'")
	// The link's target has the size and the date of the file that was compiled.
	for _, edit := range []sandbox.File{sandboxtest.Text("right.py", "VALUE = 41\n"),
		{Path: "right.py", Mode: fs.ModeSymlink, Data: []byte("wrong.py")}} {
		mustPass(t, start(t, plan, env, dir, []sandbox.File{edit}), `test "$(ask)" = 41`)
	}
	renamed := sandboxtest.Text("pyproject.toml", strings.Replace(manifest, "{ask", "{tell", 1))
	mustPass(t, start(t, plan, env, dir, []sandbox.File{renamed}), `ls "$NOMARMY_CACHE"/python-install*`, `test "$(tell)" = 42`, "! command -v ask")
}

func TestTheTreeReplacesItsPublishedCopy(t *testing.T) {
	t.Parallel()
	// Both pytest and the build tools depend on this name.
	dir := layOut(t, tree{
		"pyproject.toml": "[project]\nname = 'packaging'\nversion = '99'\ndescription = ''\n[build-system]\n" +
			"requires = ['flit_core']\nbuild-backend = 'flit_core.buildapi'\n",
		"src/packaging/__init__.py": "OURS = True\n",
	})
	plan, env := prepare(t, localBackend(t), dir)
	mustPass(t, start(t, plan, env, dir, nil), "python -c 'from packaging import OURS'")
}

func TestPlaywrightTakesAScreenshot(t *testing.T) {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Fatal("this test needs Debian's chromium package")
	}
	// With nothing to download, the system's browser has to stand in.
	mirror := httptest.NewServer(http.NotFoundHandler())
	defer mirror.Close()
	t.Setenv("PLAYWRIGHT_DOWNLOAD_HOST", mirror.URL)
	dir := layOut(t, tree{
		"package.json": `{"devDependencies": {"@playwright/test": "^1.50.0"}}`,
		"page.spec.js": `const { test, expect } = require("@playwright/test");
			test("click", async ({ page }) => {
				await page.setContent("<button onclick='this.textContent = 6 * 7'>go</button>");
				await page.click("button");
				await expect(page.locator("button")).toHaveText("42");
				await page.screenshot({ path: "test-results/page.png" });
			});`,
	})
	plan, env := prepare(t, localBackend(t), dir)
	if failures := env.Build().Failures; len(failures) > 0 {
		t.Fatal(failures)
	}
	box := start(t, plan, env, dir, nil)
	mustPass(t, box, proposed(t, dir)...)
	var shot []byte
	err := box.Read(t.Context(), []string{"test-results/page.png"}, func(file sandbox.File) error {
		shot = file.Data
		return nil
	})
	if err != nil || !bytes.HasPrefix(shot, []byte("\x89PNG")) {
		t.Errorf("no screenshot: %v", err)
	}
}

// prove installs the project, sees its tests pass offline, and sees them fail once the tree's answer is wrong.
func (p sample) prove(t *testing.T, backend sandbox.Backend) {
	dir := layOut(t, p.files)
	generate(t, dir, p.lock)
	commands := p.commands
	if commands == nil {
		commands = proposed(t, dir)
	}
	plan, env := prepare(t, backend, dir, commands...)
	for _, failure := range env.Build().Failures {
		t.Fatalf("%s:\n%s", failure.Step, failure.Output)
	}
	mustPass(t, start(t, plan, env, dir, nil), append(commands, p.also...)...)

	wrong := sandboxtest.Text(p.source, strings.Replace(p.files[p.source], "42", "41", 1))
	result, err := start(t, plan, env, dir, []sandbox.File{wrong}).Run(t.Context(), sandbox.Command{Script: strings.Join(commands, " && ")})
	if err != nil || result.Passed() || !bytes.Contains(result.Output, []byte("41")) {
		t.Errorf("the tests did not see the edit: %v\n%s", err, result.Output)
	}
}

// generate makes what a repository would have committed.
func generate(t *testing.T, dir, script string) {
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = dir, append(os.Environ(), "SCRATCH="+t.TempDir(), "YARN_ENABLE_TELEMETRY=0", "YARN_ENABLE_IMMUTABLE_INSTALLS=0")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func localBackend(t *testing.T) sandbox.Backend {
	return local.New(local.Options{CacheDir: t.TempDir()})
}

func layOut(t *testing.T, files tree) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, files.fs()); err != nil {
		t.Fatal(err)
	}
	return dir
}

// prepare installs what the commands use, or everything.
func prepare(t *testing.T, backend sandbox.Backend, dir string, commands ...string) (*harness.Plan, sandbox.Environment) {
	rules := ""
	if commands != nil {
		rules = running(commands...)
	}
	plan := compose(t, os.DirFS(dir), rules)
	env, err := backend.Prepare(t.Context(), plan.Recipe)
	if err != nil {
		t.Fatal(err)
	}
	return plan, env
}

func proposed(t *testing.T, dir string) []string {
	profiles, err := harness.Builtin().Profiles(os.DirFS(dir), nil)
	if err != nil || len(profiles) != 1 {
		t.Fatalf("got profiles %v, %v", profiles, err)
	}
	return slices.Collect(maps.Values(profiles))[0].Commands
}

// start gives a sandbox of dir and the edits, after the plan's set-up.
func start(t *testing.T, plan *harness.Plan, env sandbox.Environment, dir string, edits []sandbox.File) sandbox.Sandbox {
	var base sandboxtest.Files
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(os.DirFS(dir), name)
		base = append(base, sandboxtest.Text(name, string(data)))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	spec := sandbox.Spec{Base: base, Diff: sandbox.Diff{Write: edits}, Env: plan.Env, Limits: plan.Limits, Carry: plan.Carry}
	for _, script := range plan.Warm {
		spec.Warm = append(spec.Warm, sandbox.Command{Script: script, Env: plan.Env})
	}
	box, err := env.Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	mustPass(t, box, plan.Setup...)
	return box
}

func mustPass(t *testing.T, box sandbox.Sandbox, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		if result, err := box.Run(t.Context(), sandbox.Command{Script: script}); err != nil || !result.Passed() {
			t.Fatalf("%s: %v\n%s", script, err, result.Output)
		}
	}
}
