package trust_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

func inspect(t *testing.T, change *verify.Change) []verify.Finding {
	t.Helper()
	findings, err := verify.Inspect(t.Context(), change, trust.Checks()...)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(findings, func(f verify.Finding) bool { return f.Level == verify.Info })
}

func compare(t *testing.T, before, edits verify.FileSet) *verify.Change {
	t.Helper()
	after := maps.Clone(before)
	maps.Copy(after, edits)
	change, err := verify.Compare(t.Context(), before, after)
	if err != nil {
		t.Fatal(err)
	}
	return change
}

func mapOf(symbol, file string) []byte {
	return fmt.Appendf(nil, "- {symbol: %q, file: %s, category: money, reason: pays}\n", symbol, file)
}

// Each project marks code within reach with 111 and code outside it with 999. Every mark is edited in turn.
func TestReach(t *testing.T) {
	data, err := os.ReadFile("testdata/reach.projects")
	if err != nil {
		t.Fatal(err)
	}
	for _, project := range strings.Split("\n"+string(data), "\n=== ")[1:] {
		archive := txtar.Parse([]byte(project))
		mapped := strings.Fields(string(archive.Comment))
		base := verify.FileSet{trust.MapFile: mapOf(mapped[0], mapped[1])}
		for _, file := range archive.Files {
			base[file.Name] = file.Data
		}
		for _, file := range archive.Files {
			lines := bytes.SplitAfter(file.Data, []byte("\n"))
			for i, line := range lines {
				within := bytes.Contains(line, []byte("111"))
				if !within && !bytes.Contains(line, []byte("999")) {
					continue
				}
				t.Run(fmt.Sprintf("%s:%d", file.Name, i+1), func(t *testing.T) {
					edited := slices.Clone(lines)
					edited[i] = []byte(strings.NewReplacer("111", "5", "999", "5").Replace(string(line)))
					findings := inspect(t, compare(t, base, verify.FileSet{file.Name: bytes.Join(edited, nil)}))
					if within != (len(findings) > 0) || within && (findings[0].Kind != verify.KindMappedReach || findings[0].Identity != "changed") {
						t.Errorf("editing %s gave %+v", line, findings)
					}
				})
			}
		}
	}
}

func TestFanOutIsCapped(t *testing.T) {
	for calls, want := range map[int]int{25: 0, 26: 1} {
		code, helpers := "def pay():\n", ""
		for i := range calls {
			code += fmt.Sprintf("    f%d()\n", i)
			helpers += fmt.Sprintf("def f%d(): pass\n", i)
		}
		base := verify.FileSet{trust.MapFile: mapOf("pay", "pay.py"), "pay.py": []byte(code + helpers)}
		if got := inspect(t, compare(t, base, verify.FileSet{"other.py": []byte("x = 1\n")})); len(got) != want {
			t.Errorf("%d calls gave %+v", calls, got)
		}
	}
}

type watchedTree struct {
	verify.Tree
	t *testing.T
}

func (w watchedTree) Open(name string) (fs.File, error) {
	if name == "far/away.py" {
		w.t.Errorf("%s was read", name)
	}
	return w.Tree.Open(name)
}

func TestReachReadsOnlyWhatItWalks(t *testing.T) {
	change := compare(t, verify.FileSet{
		trust.MapFile: mapOf("pay", "pay.py"), "far/away.py": []byte("def idle(): pass\n"),
		"pay.py": []byte("from far.away import idle\nfrom fee import fee\ndef pay(): fee()\n"), "fee.py": []byte("def fee(): return 1\n"),
	}, verify.FileSet{"fee.py": []byte("def fee(): return 2\n")})
	change.Old = watchedTree{change.Old, t}
	if got := inspect(t, change); len(got) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestAMappedFileThatCannotBeParsedNeedsAPerson(t *testing.T) {
	before := verify.FileSet{trust.MapFile: mapOf("pay", "a.py"), "a.py": []byte("def pay():\n    return 1\n")}
	after := "def pay():\n    return " + strings.Repeat("[", 3000) + strings.Repeat("]", 3000) + "\n"
	findings := inspect(t, compare(t, before, verify.FileSet{"a.py": []byte(after)}))
	if !slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Kind == verify.KindMappedReach && f.Level == verify.Human }) {
		t.Errorf("got %+v", findings)
	}
}
