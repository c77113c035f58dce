package projecttest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/harness/scan"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/verify"
)

// build returns the real binary, and gives it and the SDK folders of their own.
func build(b *testing.B) string {
	for _, name := range []string{"NOMARMY_AGENT_STATE", "NOMARMY_CONFIG_DIR"} {
		b.Setenv(name, b.TempDir())
	}
	binary := filepath.Join(b.TempDir(), "nomarmy")
	run(b, root, nil, "go", "build", "-o", binary, "./cmd/nomarmy")
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	return binary
}

func source(n, factor int) string {
	var text strings.Builder
	for i := range 12 {
		fmt.Fprintf(&text, "def price_%d_%d(order):\n    if order.count > %[2]d:\n        return order.cents * %d\n    return order.cents\n\n\n",
			n, i, cmp.Or(i, factor))
	}
	return text.String()
}

// edited is a Python repository of some files, with one line changed in some of them.
func edited(b *testing.B, files, edits int) *repotest.Repo {
	base, head := repotest.Files{".nomarmy.yml": "verification: {quick: {commands: ['true']}}\n"}, repotest.Files{}
	for n := range files {
		name := fmt.Sprintf("shop/m%d/f%d.py", n/100, n)
		if base[name] = source(n, 2); n%(files/edits) == 0 {
			head[name] = source(n, 3)
		}
	}
	r := repotest.At(b, b.TempDir())
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Git("config", "gc.auto", "0")
	r.Commit("base", base)
	r.Git("repack", "-adq", "--window=0")
	// Git reads again each file that is as new as the index.
	time.Sleep(time.Second)
	r.Git("status")
	r.Write(head)
	return r
}

// timed runs a program whose exit status is a verdict, and returns its time and peak memory in MB.
func timed(b *testing.B, dir string, command ...string) (time.Duration, float64) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	began := time.Now()
	if out, err := cmd.CombinedOutput(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == 2 {
		b.Fatalf("%s: %v\n%s", command, err, out)
	}
	return time.Since(began), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// BenchmarkLargeChange comes first, since Linux counts this process's own peak in a child's.
func BenchmarkLargeChange(b *testing.B) {
	binary := build(b)
	for _, files := range []int{500, 5000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			r := edited(b, files, files)
			var peak float64
			for b.Loop() {
				_, peak = timed(b, r.Dir, binary, "check")
			}
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

// BenchmarkVerbs times a ten-file change through the SDK, the command and MCP, each in turns with git status.
func BenchmarkVerbs(b *testing.B) {
	binary := build(b)
	for _, files := range []int{100, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			r := edited(b, files, 10)
			timeEach(b, r, treeWays(connect(b, r, binary)))
		})
	}
}

// BenchmarkRecords times what reads every job's record.
func BenchmarkRecords(b *testing.B) {
	binary := build(b)
	for _, records := range []int{10, 10_000} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			state := b.TempDir()
			b.Setenv("NOMARMY_AGENT_STATE", state)
			r := edited(b, 1, 1)
			c := connect(b, r, binary)
			record, err := c.repo.Run(b.Context(), nomarmy.Job{Task: "Add a note", Worker: nomarmy.CommandWorker("echo note > NOTES.md")})
			r.Must(err)
			yesterday := time.Now().AddDate(0, 0, -1)
			for n := range records - 1 {
				record.ID = fmt.Sprint(n)
				data, err := json.MarshalIndent(record, "", "  ")
				file := filepath.Join(state, "jobs", record.ID, "record.json")
				r.Must(errors.Join(err, os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, data, 0o600), os.Chtimes(file, yesterday, yesterday)))
			}
			timeEach(b, r, []way{
				{"stats-sdk", func(b *testing.B) {
					if stats, err := c.repo.Stats(); err != nil || stats.Jobs != records {
						b.Fatal(stats, err)
					}
				}},
				{"stats-cli", c.cli("stats")},
				{"jobs-sdk", func(*testing.B) { _, err := c.repo.JobSummaries(); r.Must(err) }},
				{"jobs-cli", c.cli("jobs")},
				{"jobs-mcp", c.tool("local_worker_jobs", `{}`)},
			})
		})
	}
}

func timeEach(b *testing.B, r *repotest.Repo, ways []way) {
	for _, way := range ways {
		b.Run(way.name, func(b *testing.B) {
			began := time.Now()
			way.call(b)
			first := time.Since(began)
			var status time.Duration
			for b.Loop() {
				way.call(b)
				b.StopTimer()
				took, _ := timed(b, r.Dir, "git", "status")
				status += took
				b.StartTimer()
			}
			b.ReportMetric(milliseconds(first), "first-ms")
			b.ReportMetric(milliseconds(status)/float64(b.N), "git-status-ms")
		})
	}
}

type way struct {
	name string
	call func(*testing.B)
}

// A client reaches one repository in all three ways.
type client struct {
	*repotest.Repo
	repo    *nomarmy.Repo
	binary  string
	session *mcp.ClientSession
}

func connect(b *testing.B, r *repotest.Repo, binary string) client {
	repo, err := nomarmy.Open(b.Context(), r.Dir, nomarmy.Options{})
	r.Must(err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), &mcp.CommandTransport{
		Command: exec.Command(binary, "mcp", "--repo", r.Dir),
	}, nil)
	r.Must(err)
	b.Cleanup(func() { session.Close() })
	return client{r, repo, binary, session}
}

func (c client) cli(args string) func(*testing.B) {
	return func(b *testing.B) { timed(b, c.Dir, append([]string{c.binary}, strings.Fields(args)...)...) }
}

func (c client) tool(name, arguments string) func(*testing.B) {
	return func(b *testing.B) {
		if result, err := c.session.CallTool(b.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}); err != nil ||
			result.IsError {
			b.Fatal(result, err)
		}
	}
}

func treeWays(c client) []way {
	return []way{
		{"check-sdk", func(b *testing.B) { _, err := c.repo.Check(b.Context(), nomarmy.Target{}); c.Must(err) }},
		{"check-cli", c.cli("check")},
		{"check-mcp", c.tool("check", `{}`)},
		{"verify-sdk", func(b *testing.B) {
			_, err := c.repo.Verify(b.Context(), nomarmy.Target{}, verify.Options{NoRegression: true})
			c.Must(err)
		}},
		{"verify-cli", c.cli("verify --no-regression")},
		{"verify-mcp", c.tool("verify", `{"verify_regression": false}`)},
		{"definitions-sdk", func(b *testing.B) {
			_, _, err := c.repo.Find(b.Context(), nomarmy.Query{Kind: nomarmy.FindDefinitions, Text: "price_7_3"})
			c.Must(err)
		}},
		{"definitions-mcp", c.tool("repo_evidence", `{"op": "definitions", "query": "price_7_3"}`)},
		{"scan-sdk", func(b *testing.B) {
			catalogue, err := harness.Load(b.TempDir())
			c.Must(err)
			tree, err := scan.Checkout(b.Context(), c.Dir)
			c.Must(err)
			_, err = scan.Repository(catalogue, tree, nil)
			c.Must(err)
		}},
		{"scan-cli", c.cli("scan")},
		{"init-cli", c.cli("init --yes --force --no-try")},
		{"trust-scan-sdk", func(b *testing.B) { _, err := c.repo.ScanTrustMap(b.Context()); c.Must(err) }},
		{"trust-scan-cli", c.cli("trust map --scan")},
	}
}

// BenchmarkSharedRepo shows with -cpu how one Repo scales, and with -benchtime 10000x that its memory is flat, C's too.
func BenchmarkSharedRepo(b *testing.B) {
	r := edited(b, 100, 2)
	repo, err := nomarmy.Open(b.Context(), r.Dir, nomarmy.Options{ConfigDir: b.TempDir()})
	r.Must(err)
	check := func() {
		if _, err := repo.Check(b.Context(), nomarmy.Target{}); err != nil {
			b.Error(err)
		}
	}
	resident := func() float64 {
		debug.FreeOSMemory()
		var size, pages int
		statm, _ := os.ReadFile("/proc/self/statm")
		_, err := fmt.Sscan(string(statm), &size, &pages)
		r.Must(err)
		return float64(pages*os.Getpagesize()) / (1 << 20)
	}
	for range 20 {
		check()
	}
	before := resident()
	b.ResetTimer()
	b.RunParallel(func(calls *testing.PB) {
		for calls.Next() {
			check()
		}
	})
	b.ReportMetric(resident()-before, "growth-MB")
}

// BenchmarkAgainstGitleaks takes the last 60 commits of $NOMARMY_BENCH_CLONE, or of this repository.
func BenchmarkAgainstGitleaks(b *testing.B) {
	if _, err := exec.LookPath("gitleaks"); err != nil {
		b.Skip(err)
	}
	binary, dir := build(b), cmp.Or(os.Getenv("NOMARMY_BENCH_CLONE"), root)
	commits := strings.Fields(repotest.At(b, dir).Git("rev-list", "--min-parents=1", "--max-parents=1", "-60", "HEAD"))
	var ratios []float64
	for b.Loop() {
		for _, commit := range commits {
			ours, _ := timed(b, dir, binary, "check", "--base", commit+"^", "--head", commit)
			theirs, _ := timed(b, dir, "gitleaks", "git", "--no-banner", "--log-opts="+commit+"^.."+commit)
			ratios = append(ratios, ours.Seconds()/theirs.Seconds())
		}
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "median-ratio")
	b.ReportMetric(ratios[len(ratios)*95/100], "p95-ratio")
}
