package verify_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/nomarmy/nomarmy/verify"
)

func TestLinesAreFollowedThroughHunks(t *testing.T) {
	// Each step keeps, removes or adds one line.
	for seed := range 200 {
		var f verify.File
		old, now := 1, 1
		moved, added, removed := map[int]int{}, map[int]bool{}, map[int]bool{}
		steps := rapid.SliceOf(rapid.SampledFrom([]byte("==-+"))).Example(seed)
		for i, step := range steps {
			if step == '=' {
				moved[old], old, now = now, old+1, now+1
				continue
			}
			if i == 0 || steps[i-1] == '=' {
				f.Hunks = append(f.Hunks, verify.Hunk{Old: verify.Range{Start: old}, New: verify.Range{Start: now}})
			}
			if h := &f.Hunks[len(f.Hunks)-1]; step == '-' {
				moved[old], removed[old], h.Old.Count, old = h.New.Start, true, h.Old.Count+1, old+1
			} else {
				added[now], h.New.Count, now = true, h.New.Count+1, now+1
			}
		}
		for line := 1; line <= len(steps); line++ {
			three := func(set map[int]bool) bool { return set[line] || set[line+1] || set[line+2] }
			if f.Adds(line, line) != added[line] || f.Adds(line, line+2) != three(added) || f.Removes(line, line+2) != three(removed) ||
				line < old && f.NewLine(line) != moved[line] {
				t.Fatalf("line %d of %s is misplaced", line, steps)
			}
		}
	}
}

func inspect(t *testing.T, pairs ...verify.Pair) (unchecked []string) {
	t.Helper()
	files, err := verify.ComparePairs(t.Context(), pairs)
	if err != nil {
		t.Fatal(err)
	}
	findings, err := verify.Inspect(t.Context(), &verify.Change{Files: files})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		unchecked = append(unchecked, f.Level.String()+" "+f.Path)
	}
	return unchecked
}

func TestAnUnreadOldSideIsUnchecked(t *testing.T) {
	shrunk := func(path string) verify.Pair {
		return verify.Pair{Old: verify.NewVersion(path, 0o644, make([]byte, verify.MaxFileBytes+1)), New: verify.NewVersion(path, 0o644, []byte("x\n"))}
	}
	got := inspect(t, shrunk(".github/workflows/ci.yml"),
		verify.Pair{Old: verify.NewVersion("policy.sql", 0o644, make([]byte, verify.MaxFileBytes+1))}, shrunk("logo.png"))
	if want := []string{"review .github/workflows/ci.yml", "review policy.sql", "info logo.png"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSourcePastTheLimitIsUnchecked(t *testing.T) {
	large := verify.Pair{New: verify.NewVersion("a.js", 0o644, make([]byte, verify.MaxSourceBytes))}
	pairs := slices.Repeat([]verify.Pair{large}, verify.MaxParsedBytes/verify.MaxSourceBytes)
	got := inspect(t, append(pairs, verify.Pair{New: verify.NewVersion("b.js", 0o644, []byte("b()"))}, verify.Pair{
		New: verify.NewVersion("c.txt", 0o644, []byte("c")),
	})...)
	if want := []string{"review a.js", "review b.js"}; !slices.Equal(slices.Compact(got), want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
