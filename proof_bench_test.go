//go:build linux

package nomarmy_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/enginetest"
	"github.com/nomarmy/nomarmy/internal/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/verify"
)

// A subject is a commit of a real repository. docs/performance.md says how to name one.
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
	s.options = nomarmy.Options{ConfigFile: filepath.Join(b.TempDir(), "contract.yml"), CacheDir: os.Getenv("NOMARMY_BENCH_CACHE")}
	if s.options.CacheDir == "" {
		s.options.CacheDir = b.TempDir()
	}
	s.Must(os.WriteFile(s.options.ConfigFile, []byte(profile(s.command)), 0o600))
	return s
}

func (s subject) verify(repo *nomarmy.Repo, head string, runs verify.Options) {
	report, err := repo.Verify(s.T.Context(), nomarmy.Target{Base: s.commit + "^", Head: head}, runs)
	if s.Must(err); report.Verification.Status != verify.Pass {
		s.T.Fatalf("%+v", report.Verification)
	}
}

// A recorder notes the recipe, each distinct variant of the change, and the first run's commands.
type recorder struct {
	sandbox.Backend
	sandbox.Environment
	sync.Mutex
	recipe   sandbox.Recipe
	variants []sandbox.Spec
	scripts  []string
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
	r.recipe, r.variants, r.scripts = recipe, nil, nil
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
	if len(spec.Diff.Write) > 0 && !slices.ContainsFunc(r.variants, func(s sandbox.Spec) bool { return reflect.DeepEqual(s.Diff, spec.Diff) }) {
		r.variants = append(r.variants, spec)
	}
	return box, err
}

type recordedBox struct {
	sandbox.Sandbox
	*recorder
}

func (b recordedBox) Run(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	b.scripts = append(b.scripts, command.Script)
	return b.Sandbox.Run(ctx, command)
}

// BenchmarkFullProof compares a whole proof, with the base's run, against the
// same variants run in full, one after another, each in a fresh container.
func BenchmarkFullProof(b *testing.B) {
	s := benchSubject(b)
	options := container.Options{Host: enginetest.Docker(b).Host, BaseImage: enginetest.ToolsImage(b), CacheDir: s.options.CacheDir}
	rec := &recorder{Backend: local.New(local.Options{CacheDir: s.options.CacheDir})}
	s.options.Backend = rec
	repo := open(b, s.Dir, s.options)
	s.verify(repo, s.commit, verify.Options{NoRegression: true})
	s.Must(os.WriteFile(s.options.ConfigFile, []byte(profile(s.command)+"mutation: {mutants: 5, max_seconds: 3600}\n"), 0o600))
	inContainer := func(spec sandbox.Spec, scripts []string) (took time.Duration, passed bool) {
		engine, err := container.New(b.Context(), options)
		s.Must(err)
		defer engine.Close()
		environment, err := engine.Prepare(b.Context(), rec.recipe)
		s.Must(err)
		start := time.Now()
		spec.Base, spec.Warm = rec.base, nil
		box, err := environment.Start(b.Context(), spec)
		s.Must(err)
		passed = !slices.ContainsFunc(scripts, func(script string) bool {
			result, err := box.Run(b.Context(), sandbox.Command{Script: script, Timeout: 10 * time.Minute})
			s.Must(err)
			return !result.Passed()
		})
		s.Must(box.Close())
		return time.Since(start), passed
	}
	inContainer(rec.variants[0], nil) // builds the image
	var ours, theirs time.Duration
	for b.Loop() {
		s.Must(os.RemoveAll(filepath.Join(s.options.CacheDir, "results")))
		wall, _ := clocked(func() { s.verify(repo, s.commit, verify.Options{}) })
		ours += wall
		for i, spec := range rec.variants {
			took, passed := inContainer(spec, rec.scripts)
			if theirs += took; i == 0 && !passed {
				b.Fatal("the change fails in a container")
			}
		}
	}
	b.ReportMetric(float64(len(rec.variants)), "variants")
	b.ReportMetric(ours.Seconds()/float64(b.N), "proof-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "containers-s")
	b.ReportMetric(float64(ours)/float64(theirs), "ratio")
}

// BenchmarkNoRegression compares one sandboxed run against the bare command,
// each as the first run after an edit.
func BenchmarkNoRegression(b *testing.B) {
	s := benchSubject(b)
	repo := open(b, s.Dir, s.options)
	bare := func() {
		cmd := exec.CommandContext(b.Context(), "sh", "-c", s.command)
		cmd.Dir, cmd.Env = s.Dir, append(os.Environ(), "GOFLAGS=-count=1", "CI=true")
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	s.Git("checkout", "--quiet", "--detach", s.commit+"^")
	bare()
	s.Git("checkout", "--quiet", "--detach", s.commit)
	sandboxed := func() { s.verify(repo, "", verify.Options{NoRegression: true}) }
	sandboxed()
	var wall, cpu [2]time.Duration
	for b.Loop() {
		restore := s.touchSources()
		for i, run := range []func(){sandboxed, bare} {
			w, c := clocked(run)
			wall[i], cpu[i] = wall[i]+w, cpu[i]+c
		}
		restore()
	}
	b.ReportMetric(wall[0].Seconds()/float64(b.N), "verify-s")
	b.ReportMetric(wall[1].Seconds()/float64(b.N), "bare-s")
	b.ReportMetric(float64(wall[0])/float64(wall[1]), "ratio")
	b.ReportMetric(float64(cpu[0])/float64(cpu[1]), "cpu-ratio")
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

// clocked gives the wall time of run, and the CPU time of this process and its children.
func clocked(run func()) (wall, cpu time.Duration) {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			_ = syscall.Getrusage(who, &usage) // it fails only on a bad argument
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	start, before := time.Now(), used()
	run()
	return time.Since(start), used() - before
}
