package e2e

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/verify"
)

// A secretWatch notes which recipes had credentials, and builds them without their installs.
type secretWatch struct {
	sandbox.Backend
	had []bool
}

func (w *secretWatch) Prepare(ctx context.Context, recipe sandbox.Recipe) (sandbox.Environment, error) {
	w.had = append(w.had, slices.ContainsFunc(recipe.Steps, func(s sandbox.Step) bool { return s.Secrets != nil }))
	return w.Backend.Prepare(ctx, sandbox.Recipe{})
}

// withRegistry makes a repository whose local file declares a new npm token.
func withRegistry(t *testing.T, files repotest.Files) (repo *repotest.Repo, token string) {
	files[".gitignore"] = ".nomarmy.local.yml\nbuild/\n"
	repo, token = repotest.New(t, files), rand.Text()
	npmrc := filepath.Join(t.TempDir(), "npmrc")
	repo.Must(os.WriteFile(npmrc, []byte("//acme.test/:_authToken="+token), 0o600))
	repo.Write(repotest.Files{".nomarmy.local.yml": "registries:\n  npm: " + npmrc + "\n"})
	return repo, token
}

func watchedRegistry(t *testing.T) (*repotest.Repo, *secretWatch) {
	files := calculator("")
	files["package.json"] = `{"dependencies": {"@acme/secret": "1"}}`
	repo, _ := withRegistry(t, files)
	return repo, &secretWatch{Backend: local.New(local.Options{CacheDir: t.TempDir()})}
}

func TestVerifyGivesCredentialsOnlyToTheBasesDependencies(t *testing.T) {
	repo, watch := watchedRegistry(t)
	named := nomarmy.Options{Backend: watch, LocalConfigFile: repo.Path(".nomarmy.local.yml")}
	try := func(options nomarmy.Options, credentials bool, note string) {
		t.Helper()
		watch.had = nil
		report, err := open(t, repo.Dir, options).Verify(t.Context(), nomarmy.Target{}, verify.Options{NoRegression: true})
		repo.Must(err)
		if notes := strings.Join(report.Verification.Notes, "\n"); !slices.Equal(watch.had, []bool{credentials}) || !strings.Contains(notes, note) {
			t.Errorf("want credentials %v and the note %q, got %v and %q", credentials, note, watch.had, notes)
		}
	}
	repo.Write(calculatorFix())
	try(named, true, "")
	try(nomarmy.Options{Backend: watch}, false, "--local-config")
	repo.Write(repotest.Files{".npmrc": "@acme:registry=https://other.test/"})
	try(named, false, "differ from the trusted ones: .npmrc")

	repo.Commit("trust it", repotest.Files{".npmrc": "git=./evil"})
	watch.had = nil
	report, err := open(t, repo.Dir, named).Verify(t.Context(), nomarmy.Target{}, verify.Options{})
	repo.Must(err)
	if v := report.Verification; v.Status != verify.NotRun || !strings.Contains(v.Reason, ".npmrc:1") || watch.had != nil {
		t.Errorf("a refusal gave %+v", v)
	}
}

func TestAJobsCredentialsFollowTheOperatorsCheckout(t *testing.T) {
	repo, watch := watchedRegistry(t)
	const edited = `{"dependencies": {"@acme/secret": "2"}}`
	try := func(want []bool, named bool, issue string) {
		t.Helper()
		watch.had = nil
		record, err := open(t, repo.Dir, nomarmy.Options{Backend: watch}).Run(t.Context(), nomarmy.Job{
			Task: "upgrade", Worker: nomarmy.CommandWorker("printf '" + edited + "' >package.json"), Verify: verify.Options{NoRegression: true},
		})
		repo.Must(err)
		if notes := strings.Join(record.Verification.Notes, "\n"); !slices.Equal(watch.had, want) || strings.Contains(notes, ": package.json") != named {
			t.Errorf("want credentials %v, got %v and %q", want, watch.had, notes)
		}
		wantIssue(t, record, verify.KindCredentialsUnused, issue, ": package.json")
	}
	repo.Write(repotest.Files{"build/package.json": "{}"})
	try([]bool{true, false}, true, "for the verification")
	repo.Write(repotest.Files{"package.json": edited})
	try([]bool{false, true}, false, "for the worker")
}

// wantIssue fails unless the job has one info finding of the kind, which says all the parts.
func wantIssue(t *testing.T, record *job.Record, kind verify.Kind, parts ...string) {
	t.Helper()
	found := slices.DeleteFunc(slices.Clone(record.Findings), func(f verify.Finding) bool { return f.Kind != kind || f.Level != verify.Info })
	if len(found) != 1 || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(found[0].Message, part) }) {
		t.Errorf("want one %s with %q, got %+v", kind, parts, record.Findings)
	}
}

func wantAudit(t *testing.T, repo *nomarmy.Repo, want bool, images ...string) {
	t.Helper()
	if clean, err := repo.AuditRegistries(t.Context(), images...); err != nil || clean != want {
		t.Errorf("want clean %v, got %v, %v", want, clean, err)
	}
}

func TestAuditSearchesRecordsAndCaches(t *testing.T) {
	repo, token := withRegistry(t, calculator(""))
	options := nomarmy.Options{StateDir: t.TempDir(), CacheDir: t.TempDir()}
	wantAudit(t, open(t, repo.Dir, options), true)
	for _, dir := range []string{options.StateDir, options.CacheDir} {
		repo.Must(os.WriteFile(filepath.Join(dir, "log"), []byte(token), 0o600))
		wantAudit(t, open(t, repo.Dir, options), false)
		repo.Must(os.Remove(filepath.Join(dir, "log")))
	}
}

// tinyImage makes an image of one file, and returns its name.
func tinyImage(t *testing.T, api *client.Client, content string, options image.ImportOptions) string {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	_ = archive.WriteHeader(&tar.Header{Name: "file", Mode: 0o644, Size: int64(len(content))})
	_, _ = io.WriteString(archive, content)
	_ = archive.Close()
	name := "localhost/nomarmy-audit-" + strings.ToLower(rand.Text())
	progress, err := api.ImageImport(t.Context(), image.ImportSource{Source: &layer, SourceName: "-"}, name+":latest", options)
	if err != nil {
		t.Fatal(err)
	}
	defer progress.Close()
	_, _ = io.Copy(io.Discard, progress)
	t.Cleanup(func() { _, _ = api.ImageRemove(context.WithoutCancel(t.Context()), name, image.RemoveOptions{}) })
	return name
}

// overwrite makes an image in which a later layer hides the parent's file.
func overwrite(t *testing.T, api *client.Client, parent string) string {
	made, err := api.ContainerCreate(t.Context(), &container.Config{Image: parent, Cmd: []string{"/never"}},
		&container.HostConfig{NetworkMode: "none"}, nil, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	defer api.ContainerRemove(t.Context(), made.ID, container.RemoveOptions{Force: true}) //nolint:errcheck // It never ran.
	var empty bytes.Buffer
	archive := tar.NewWriter(&empty)
	_, _ = archive.WriteHeader(&tar.Header{Name: "file", Mode: 0o644}), archive.Close()
	if err = api.CopyToContainer(t.Context(), made.ID, "/", &empty, container.CopyToContainerOptions{}); err == nil {
		_, err = api.ContainerCommit(t.Context(), made.ID, container.CommitOptions{Reference: parent + "-clean:latest", Config: &container.Config{}})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = api.ImageRemove(context.WithoutCancel(t.Context()), parent+"-clean", image.RemoveOptions{})
	})
	return parent + "-clean"
}

func TestAuditFailsOnAnImageThatLeaks(t *testing.T) {
	for name, find := range map[string]func(testing.TB) enginetest.Engine{"docker": enginetest.Docker, "podman": enginetest.Podman} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("DOCKER_HOST", find(t).Host)
			api, err := client.NewClientWithOpts(client.WithHost(find(t).Host), client.WithAPIVersionNegotiation())
			if err != nil {
				t.Fatal(err)
			}
			files, token := withRegistry(t, calculator(""))
			repo := open(t, files.Dir, nomarmy.Options{})
			wantAudit(t, repo, true, tinyImage(t, api, "nothing", image.ImportOptions{}))
			wantAudit(t, repo, false, overwrite(t, api, tinyImage(t, api, token, image.ImportOptions{})))
			wantAudit(t, repo, false, tinyImage(t, api, "history", image.ImportOptions{Message: token}))
			wantAudit(t, repo, false, tinyImage(t, api, "configuration", image.ImportOptions{Changes: []string{"ENV TOKEN=" + token}}))
			if _, err := repo.AuditRegistries(t.Context(), "localhost/nomarmy-no-such-image"); err == nil {
				t.Error("an image that is not there was audited")
			}
		})
	}
}
