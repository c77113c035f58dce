package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

// reportCPU adds the processor time of this process and its children, which a busy machine alters less.
func reportCPU(b *testing.B) (report func()) {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			_ = syscall.Getrusage(who, &usage)
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	before := used()
	return func() { b.ReportMetric(float64((used()-before).Milliseconds())/float64(b.N), "cpu-ms/op") }
}

// The worker and the tests are a few shell commands, and are counted too.
func BenchmarkJobOnTenThousandFiles(b *testing.B) {
	files := calculator("")
	for n := range 10_000 {
		files[fmt.Sprintf("src/m%d/f%d.js", n/50, n)] = fmt.Sprintf("export function f%d(x) {\n  return x + %d\n}\n", n, n)
	}
	r := repotest.New(b, files)
	r.Git("repack", "-adq")
	repo, n := open(b, r.Dir, nomarmy.Options{}), 0
	job := func() {
		n++
		script := fmt.Sprintf("%s echo '# %d' >> tests/sum_test.sh; sed -i 's/x + 7/x + %[2]d0/' src/m0/f7.js", mendAdd, n)
		if record := do(b, repo, nomarmy.Job{Task: "Mend add", Worker: nomarmy.CommandWorker(script)}); record.Commit == "" {
			b.Fatalf("%+v", record)
		}
	}
	began := time.Now()
	job()
	first := time.Since(began)
	defer reportCPU(b)()
	for b.Loop() {
		job()
	}
	b.ReportMetric(float64(first.Milliseconds()), "first-ms")
}
