//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/verify"
)

const benchMutants = 20

// BenchmarkMutants compares twenty mutants against as many of Stryker's or mutmut's on the same lines.
// Each side's time holds all that it does for a new change, its runs with no mutant included.
func BenchmarkMutants(b *testing.B) {
	s := benchSubject(b)
	peer := s.stryker
	if _, err := os.Stat(s.Path("node_modules/.bin/stryker")); err != nil {
		needProgram(b, "mutmut")
		peer = s.mutmut
	}
	s.Git("checkout", "--quiet", "--detach", s.commit)
	s.options.Backend = local.New(local.Options{CacheDir: s.options.CacheDir})
	repo := open(b, s.Dir, s.options)
	s.verify(repo, verify.Options{NoRegression: true})
	s.Must(os.WriteFile(s.options.ConfigFile, fmt.Appendf(nil, "%smutation: {mutants: %d}\n", profile(s.command), benchMutants), 0o600))
	var ours, theirs cost
	for b.Loop() {
		var m *verify.Mutation
		ours.add(b, func() { m = s.verify(repo, verify.Options{NoRegression: true}).Mutation })
		b.Logf("%d killed, %d survived, %d timed out, %d invalid, %d untried", m.Killed, m.Survived, m.TimedOut, m.Invalid, m.Untried)
		count, run := peer(m.Mutants)
		theirs.add(b, run)
		b.Logf("the peer tried %d", count)
	}
	reportRatio(b, "wall", ours.wall, theirs.wall)
	reportRatio(b, "cpu", ours.cpu, theirs.cpu)
}

// A cost has the processor's time too, which other work on the machine disturbs less.
type cost struct{ wall, cpu time.Duration }

func (c *cost) add(b *testing.B, run func()) {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			if err := syscall.Getrusage(who, &usage); err != nil {
				b.Fatal(err)
			}
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	before := used()
	c.wall += clocked(run)
	c.cpu += used() - before
}

func (s subject) onHost(words ...string) string {
	cmd := exec.CommandContext(s.T.Context(), words[0], words[1:]...)
	cmd.Dir = s.Dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.T.Fatalf("%s: %v\n%s", words[0], err, out[max(0, len(out)-4000):])
	}
	return string(out)
}

// listStryker prints the path and the line of each mutant that Stryker makes of some files, if it lies within one line.
const listStryker = `
import { readFileSync } from "node:fs";
import { Instrumenter } from "@stryker-mutator/instrumenter";
const files = process.argv.slice(1).map((name) => ({ name, content: readFileSync(name, "utf8"), mutate: true }));
const silent = new Proxy({}, { get: () => () => false });
const { mutants } = await new Instrumenter(silent).instrument(files, { plugins: null, excludedMutations: [], ignorers: [] });
for (const { fileName, location: { start, end } } of mutants) {
  if (start.line === end.line) console.log(fileName + ":" + (start.line + 1));
}
`

func pathsOf(mutants []verify.Mutant) (paths []string) {
	for _, m := range mutants {
		paths = append(paths, m.Path)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// stryker takes whole lines, so it gets as many of ours as hold twenty of its mutants.
func (s subject) stryker(ours []verify.Mutant) (count int, run func()) {
	perLine := map[string]int{}
	for line := range strings.FieldsSeq(s.onHost(append([]string{"node", "--input-type=module", "-e", listStryker}, pathsOf(ours)...)...)) {
		perLine[line]++
	}
	var spans []string
	for _, m := range ours {
		if line := fmt.Sprintf("%s:%d", m.Path, m.Line); perLine[line] > 0 && count+perLine[line] <= benchMutants {
			spans, count = append(spans, fmt.Sprintf("%s-%d", line, m.Line)), count+perLine[line]
			delete(perLine, line)
		}
	}
	return count, func() {
		s.onHost("node_modules/.bin/stryker", "run", "--testRunner", "vitest", "--reporters", "json", "--mutate", strings.Join(spans, ","))
	}
}

// listMutmut prints the path, the line and the name of each mutant that mutmut makes of some files.
const listMutmut = `
import ast, re, sys
for path in sys.argv[1:]:
    def functions(text):
        return [n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.FunctionDef)]
    source, mutated = open(path).read(), open("mutants/" + path).read()
    made = {n.name: mutated.splitlines()[n.lineno:n.end_lineno] for n in functions(mutated)}
    starts = {tuple(source.splitlines()[n.lineno:n.end_lineno]): n.lineno + 1 for n in functions(source)}
    module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    for name, lines in made.items():
        original = made.get(re.sub(r"(?<=__mutmut_)\d+$", "orig", name))
        differing = [i for i, (a, b) in enumerate(zip(original, lines)) if a != b]
        if differing and tuple(original) in starts:
            print(path, starts[tuple(original)] + differing[0], module + "." + name)
`

// mutmut takes names, so a first run writes its mutants out. Each of our lines then gets one in turn.
func (s subject) mutmut(ours []verify.Mutant) (count int, run func()) {
	paths := pathsOf(ours)
	root, _, _ := strings.Cut(paths[0], "/")
	s.Write(repotest.Files{"setup.cfg": "[mutmut]\nsource_paths=" + root + "\nonly_mutate=\n  " + strings.Join(paths, "\n  ") + "\n"})
	s.onHost("sh", "-c", "rm -rf mutants; PYTEST_ADDOPTS=--no-such-option mutmut run; test -d mutants")
	byLine := map[string][]string{}
	for row := range strings.Lines(s.onHost(append([]string{"python3", "-c", listMutmut}, paths...)...)) {
		words := strings.Fields(row)
		byLine[words[0]+":"+words[1]] = append(byLine[words[0]+":"+words[1]], words[2])
	}
	var names []string
	for i := 0; i < benchMutants*len(ours) && len(names) < benchMutants; i++ {
		line := fmt.Sprintf("%s:%d", ours[i%len(ours)].Path, ours[i%len(ours)].Line)
		if left := byLine[line]; len(left) > 0 {
			names, byLine[line] = append(names, left[0]), left[1:]
		}
	}
	return len(names), func() {
		s.Must(os.RemoveAll(s.Path("mutants")))
		s.onHost(append([]string{"mutmut", "run"}, names...)...)
	}
}
