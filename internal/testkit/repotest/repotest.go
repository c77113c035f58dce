// Package repotest makes throwaway git repositories for tests.
package repotest

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files holds each file's content by its path. One that starts with #! is executable.
type Files map[string]string

// A Repo is a repository that lasts as long as its test.
type Repo struct {
	T   testing.TB
	Dir string
}

// New makes a repository whose branch main has one commit with these files.
func New(t testing.TB, files Files) *Repo {
	t.Helper()
	r := &Repo{t, t.TempDir()}
	r.Git("init", "--quiet", "--template=", "--initial-branch=main")
	r.Commit("base", files)
	return r
}

// At returns the repository that a test made in dir.
func At(t testing.TB, dir string) *Repo { return &Repo{t, dir} }

// Write changes the working tree.
func (r *Repo) Write(files Files) {
	r.T.Helper()
	for name, text := range files {
		path, mode := r.Path(name), os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		r.Must(os.MkdirAll(filepath.Dir(path), 0o755))
		r.Must(os.WriteFile(path, []byte(text), mode))
	}
}

// Commit writes files, commits the whole working tree, and returns the commit.
func (r *Repo) Commit(message string, files Files) string {
	r.T.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

// Git runs git without the user's settings, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.T.Helper()
	cmd := exec.Command("git",
		append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = r.Dir, &stderr
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.Output()
	if err != nil {
		r.T.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(string(out))
}

// Path names a file of the working tree.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, name) }

// Must ends the test on an error.
func (r *Repo) Must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// Token returns a new credential that has the shape of GitHub's, and opens nothing.
func Token() string { return "ghp_" + (rand.Text() + strings.ToLower(rand.Text()))[8:44] }
