//go:build installs

package projecttest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/manual"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

// published makes the go command get this module from a local git repository
// that holds the working tree, and every other from the module cache.
func published(t *testing.T) (env []string) {
	source, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	origin := repotest.At(t, t.TempDir())
	origin.Git("init", "--quiet")
	origin.Git("--work-tree", source, "add", "--all")
	origin.Git("commit", "--quiet", "--message", "release")
	version := "v0.0.1-t" + origin.Git("rev-parse", "--short", "HEAD^{tree}")
	origin.Git("tag", version)
	return []string{
		"GOPRIVATE=" + module, "VERSION=" + version,
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=url.file://" + origin.Dir + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GIT_CONFIG_KEY_1=protocol.file.allow", "GIT_CONFIG_VALUE_1=always", "GIT_ALLOW_PROTOCOL=file",
	}
}

// wantProof runs a program on an honest fix, far from the source tree.
func wantProof(t *testing.T, command ...string) {
	t.Helper()
	r := repotest.New(t, repotest.Files{".nomarmy.yml": "verification: {quick: {commands: [sh a_test.sh]}}", "a.sh": "echo no", "a_test.sh": "true"})
	r.Write(repotest.Files{"a.sh": "echo yes", "a_test.sh": "sh a.sh | grep yes"})
	env := []string{"XDG_CACHE_HOME=" + t.TempDir(), "NOMARMY_AGENT_STATE=" + t.TempDir(),
		"NOMARMY_CONFIG_DIR=" + t.TempDir(), "DOCKER_HOST=unix://" + r.Path("no-engine")}
	if out := strings.ToLower(run(t, r.Dir, env, command...)); !strings.Contains(out, "accept") || !strings.Contains(out, " proven") {
		t.Errorf("%s printed:\n%s", command, out)
	}
}

func TestInstallFromAGitURLAndImport(t *testing.T) {
	dir := t.TempDir()
	env := append(published(t), "GOBIN="+dir)
	run(t, dir, env, "sh", "-c", "go install "+module+"/cmd/nomarmy@$VERSION")
	wantProof(t, filepath.Join(dir, "nomarmy"), "verify")

	pages := manual.Pages(t, root)
	program := pages[slices.IndexFunc(pages, func(p manual.Page) bool { return filepath.Base(p.Path) == "sdk.md" })].Blocks("go")[0]
	if lines := strings.Count(program, "\n") - strings.Count(program, "\n\n"); lines > 20 {
		t.Errorf("the SDK's first program has %d lines", lines)
	}
	repotest.At(t, dir).Write(repotest.Files{"main.go": program})
	run(t, dir, env, "sh", "-ec", "go mod init example.com/bot; go get "+module+"@$VERSION; go build -mod=mod -o bot")
	wantProof(t, filepath.Join(dir, "bot"))

	// The example bot and its tests need nothing but the public API.
	if err := os.CopyFS(filepath.Join(dir, "prbot"), os.DirFS(filepath.Join(root, "examples/prbot"))); err != nil {
		t.Fatal(err)
	}
	run(t, dir, append(env, "GIT_ALLOW_PROTOCOL=file:http"), "go", "test", "-mod=mod", "./prbot") // They serve git on the loopback.
}

func TestInstallFromAReleaseArchive(t *testing.T) {
	dir := t.TempDir()
	archive := strings.TrimSpace(run(t, root, []string{"RELEASE_FLAGS="}, ".ci/release", dir))
	run(t, dir, nil, "tar", "--strip-components=1", "-xzf", archive)
	wantProof(t, filepath.Join(dir, "nomarmy"), "verify")
	if notices, err := os.ReadFile(filepath.Join(dir, "THIRD_PARTY_NOTICES")); !strings.Contains(string(notices), "go-tree-sitter") {
		t.Errorf("the notices lack a linked module: %v", err)
	}
}
