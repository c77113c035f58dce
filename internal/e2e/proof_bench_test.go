//go:build linux

package e2e

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/enginetest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/verify"
)

// A subject is a commit of a real repository. docs/proof.md says how to name one.
type subject struct {
	*repotest.Repo
	commit, command string
	options         nomarmy.Options
}

func benchSubject(b *testing.B) subject {
	dir := os.Getenv("NOMARMY_BENCH_CLONE")
	if dir == "" {
		b.Skip("NOMARMY_BENCH_CLONE is not set")
	}
	s := subject{Repo: repotest.At(b, dir), command: os.Getenv("NOMARMY_BENCH_COMMAND")}
	s.commit = s.Git("rev-parse", os.Getenv("NOMARMY_BENCH_COMMIT"))
	s.options = nomarmy.Options{ConfigFile: filepath.Join(b.TempDir(), "contract.yml"),
		CacheDir: filepath.Join(cmp.Or(os.Getenv("NOMARMY_BENCH_CACHE"), b.TempDir()), "nomarmy")}
	s.Must(os.WriteFile(s.options.ConfigFile, []byte(profile(s.command)), 0o600))
	return s
}

func (s subject) verify(repo *nomarmy.Repo, how verify.Options) *verify.Report {
	report, err := repo.Verify(s.T.Context(), nomarmy.Target{Base: s.commit + "^", Head: s.commit}, how)
	if s.Must(err); report.Verification.Status != verify.Pass {
		s.T.Fatalf("%+v", report.Verification)
	}
	return report
}

// A recorder notes the recipe, each distinct variant that is started, and the first one's commands.
type recorder struct {
	sandbox.Backend
	sandbox.Environment
	sync.Mutex
	recipe   sandbox.Recipe
	variants []sandbox.Spec
	commands []sandbox.Command
	base     *heldTree
}

// A heldTree outlives the call that made its snapshot.
type heldTree struct {
	id    string
	files []sandbox.File
}

func (h *heldTree) ID() string { return h.id }

func (h *heldTree) Walk(_ context.Context, visit func(sandbox.File) error) (err error) {
	for i := 0; err == nil && i < len(h.files); i++ {
		err = visit(h.files[i])
	}
	return err
}

func (r *recorder) Prepare(ctx context.Context, recipe sandbox.Recipe) (_ sandbox.Environment, err error) {
	r.recipe = recipe
	r.Environment, err = r.Backend.Prepare(ctx, recipe)
	return r, err
}

func (r *recorder) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	box, err := r.Environment.Start(ctx, spec)
	r.Lock()
	defer r.Unlock()
	if r.base == nil && err == nil {
		r.base = &heldTree{id: spec.Base.ID()}
		err = spec.Base.Walk(ctx, func(f sandbox.File) error {
			f.Data = slices.Clone(f.Data)
			r.base.files = append(r.base.files, f)
			return nil
		})
	}
	if r.variants == nil && err == nil {
		box = recordedBox{box, r}
	}
	if !slices.ContainsFunc(r.variants, func(s sandbox.Spec) bool { return reflect.DeepEqual(s.Diff, spec.Diff) }) {
		r.variants = append(r.variants, spec)
	}
	return box, err
}

type recordedBox struct {
	sandbox.Sandbox
	*recorder
}

func (b recordedBox) Run(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	b.commands = append(b.commands, sandbox.Command{Script: command.Script})
	return b.Sandbox.Run(ctx, command)
}

// inContainer runs a variant's commands in a fresh container, and gives the last one's result.
func (r *recorder) inContainer(b *testing.B, environment sandbox.Environment, spec sandbox.Spec, limit time.Duration) (result sandbox.Result) {
	spec.Base, spec.Warm = r.base, nil
	box, err := environment.Start(b.Context(), spec)
	if err != nil {
		b.Fatal(err)
	}
	defer box.Close()
	for _, command := range r.commands {
		command.Timeout = limit
		if result, err = box.Run(b.Context(), command); err != nil {
			b.Fatal(err)
		} else if !result.Passed() {
			break
		}
	}
	return result
}

// BenchmarkFullProof compares a proof against its variants, each run once and in full, one after
// another, in fresh containers. "first" has the base's run on both sides, and "later" on neither.
func BenchmarkFullProof(b *testing.B) {
	s := benchSubject(b)
	rec := &recorder{Backend: local.New(local.Options{CacheDir: s.options.CacheDir})}
	s.options.Backend = rec
	repo := open(b, s.Dir, s.options)
	s.verify(repo, verify.Options{NoRegression: true})
	s.Must(os.WriteFile(s.options.ConfigFile, []byte(profile(s.command)+"mutation: {mutants: 5, max_seconds: 3600}\n"), 0o600))
	engine, err := container.New(b.Context(), container.Options{Host: enginetest.Docker(b).Host, BaseImage: enginetest.ToolsImage(b),
		CacheDir: s.options.CacheDir})
	s.Must(err)
	defer engine.Close()
	environment, err := engine.Prepare(b.Context(), rec.recipe)
	s.Must(err)
	image, err := environment.Start(b.Context(), sandbox.Spec{Base: rec.base})
	s.Must(err)
	s.Must(image.Close())

	var first, later, onBase, onOthers time.Duration
	var report *verify.Report
	for b.Loop() {
		s.Must(os.RemoveAll(filepath.Join(s.options.CacheDir, "results")))
		first += clocked(func() { s.verify(repo, verify.Options{}) })
		later += clocked(func() { report = s.verify(repo, verify.Options{}) })
		limit := time.Hour
		for i, spec := range rec.variants {
			var result sandbox.Result
			took := clocked(func() { result = rec.inContainer(b, environment, spec, limit) })
			if i == 0 {
				// A mutant that hangs must not flatter the proof.
				if limit = 2 * took; !result.Passed() {
					b.Fatalf("the change fails in a container, where %+v\n%s", environment.Build().Failures, result.Output[max(0, len(result.Output)-4000):])
				}
			}
			if len(spec.Diff.Write)+len(spec.Diff.Remove) == 0 {
				onBase += took
			} else {
				onOthers += took
			}
		}
	}
	m := report.Mutation
	b.Logf("%s; %d killed, %d survived, %d invalid, %d timed out", report.Regression.Status, m.Killed, m.Survived, m.Invalid, m.TimedOut)
	b.ReportMetric(float64(len(rec.variants)), "variants")
	reportRatio(b, "first", first, onBase+onOthers)
	reportRatio(b, "later", later, onOthers)
}

func reportRatio(b *testing.B, name string, ours, theirs time.Duration) {
	b.ReportMetric(ours.Seconds()/float64(b.N), name+"-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), name+"-baseline-s")
	b.ReportMetric(float64(ours)/float64(theirs), name+"-ratio")
}

// BenchmarkNoRegression compares the whole nomarmy process against the bare command,
// each as the first run after an edit.
func BenchmarkNoRegression(b *testing.B) {
	s := benchSubject(b)
	binary := filepath.Join(b.TempDir(), "nomarmy")
	run := func(dir string, env []string, words ...string) {
		cmd := exec.CommandContext(b.Context(), words[0], words[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
		out, err := cmd.CombinedOutput()
		// The checks may ask for a review, so the verification's own status decides.
		var report verify.Report
		if words[0] == binary && json.NewDecoder(bytes.NewReader(out[max(0, bytes.Index(out, []byte("{\n"))):])).Decode(&report) == nil &&
			report.Verification.Status == verify.Pass {
			return
		}
		if err != nil || words[0] == binary {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	run("../..", nil, "go", "build", "-o", binary, "./cmd/nomarmy")
	bare := func() { run(s.Dir, []string{"GOFLAGS=-count=1", "CI=true"}, "sh", "-c", s.command) }
	sandboxed := func() {
		run(s.Dir, []string{"XDG_CACHE_HOME=" + filepath.Dir(s.options.CacheDir)},
			binary, "verify", "--no-regression", "--json", "--sandbox", "local", "--config", s.options.ConfigFile, "--base", s.commit+"^")
	}
	s.Git("checkout", "--quiet", "--detach", s.commit+"^")
	bare()
	s.Git("checkout", "--quiet", "--detach", s.commit)
	sandboxed()
	var ours, theirs time.Duration
	for b.Loop() {
		restore := s.touchSources()
		ours += clocked(sandboxed)
		theirs += clocked(bare)
		restore()
	}
	reportRatio(b, "verify", ours, theirs)
}

// touchSources adds a new comment to the commit's source files, so that no cache holds them.
func (s subject) touchSources() (restore func()) {
	originals := repotest.Files{}
	for _, name := range strings.Fields(s.Git("diff", "--name-only", "--diff-filter=AM", s.commit+"^", s.commit)) {
		if mark := map[string]string{".go": "//", ".js": "//", ".ts": "//", ".py": "#"}[filepath.Ext(name)]; mark != "" {
			data, err := os.ReadFile(s.Path(name))
			s.Must(err)
			originals[name] = string(data)
			s.Write(repotest.Files{name: fmt.Sprintf("%s\n%s %s\n", data, mark, rand.Text())})
		}
	}
	return func() { s.Write(originals) }
}

func clocked(run func()) time.Duration {
	start := time.Now()
	run()
	return time.Since(start)
}
