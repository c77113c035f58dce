package checks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks"
	"github.com/nomarmy/nomarmy/verify/checktest"
)

func checksOnTests() []verify.Check {
	return slices.DeleteFunc(checks.All(), func(c verify.Check) bool {
		return !strings.HasPrefix(c.Name, string(verify.KindTestSkipped)) && c.Name != string(verify.KindImportStubbed)
	})
}

func TestChangesToSuites(t *testing.T) {
	checktest.Run(t, "testdata/tests/*.txtar", checksOnTests()...)
}

// Each .edits file holds one test file, and before it a list of edits to that
// file, one a line: the kind of finding or "quiet", then pairs of old and new text.
func TestEditsToOneTestFile(t *testing.T) {
	files, err := filepath.Glob("testdata/tests/*.edits")
	if err != nil || len(files) == 0 {
		t.Fatalf("no edits: %v", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		archive := txtar.Parse(data)
		for line := range strings.Lines(string(archive.Comment)) {
			t.Run(filepath.Base(file), func(t *testing.T) {
				t.Parallel()
				t.Log(line)
				checktest.Case(t, editedCase(t, archive.Files[0], line), checksOnTests()...)
			})
		}
	}
}

func editedCase(t *testing.T, base txtar.File, line string) string {
	t.Helper()
	fields := strings.Split(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "⏎", "\n"), "¦")
	head := string(base.Data)
	for edit := range slices.Chunk(fields[1:], 2) {
		if !strings.Contains(head, edit[0]) {
			t.Fatalf("the file has no %q", edit[0])
		}
		head = strings.Replace(head, edit[0], edit[1], 1)
	}
	want := ""
	if fields[0] != "quiet" {
		want = fmt.Sprintf("want: %s %s\n", fields[0], base.Name)
	}
	return fmt.Sprintf("%s-- base/%s --\n%s-- head/%[2]s --\n%[4]s", want, base.Name, base.Data, head)
}

// The time for each test should stay level as the file grows.
func BenchmarkRewrittenSuite(b *testing.B) {
	for _, tests := range []int{500, 5000} {
		var base, head strings.Builder
		for i := range tests {
			fmt.Fprintf(&base, "def test_old_%d():\n    assert f(%d) == %d\n", i, i, i+1)
			fmt.Fprintf(&head, "def test_new_%d():\n    assert f(%d) == %d\n", i, i, i+2)
		}
		change := checktest.Change(b, "-- base/test_f.py --\n"+base.String()+"-- head/test_f.py --\n"+head.String())
		b.Run(fmt.Sprint(tests), func(b *testing.B) {
			for b.Loop() {
				if _, err := verify.Inspect(b.Context(), change, checksOnTests()...); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// No pair of test files, however broken, may trip the checks.
func FuzzEditedTestFile(f *testing.F) {
	files, _ := filepath.Glob("testdata/tests/*.edits")
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			f.Fatal(err)
		}
		base := archive.Files[0]
		for cut := 0; cut+9 < len(base.Data); cut += 97 {
			f.Add(base.Name, base.Data, slices.Concat(base.Data[:cut], base.Data[cut+9:]))
		}
	}
	f.Fuzz(func(t *testing.T, name string, before, after []byte) {
		change, err := verify.Compare(t.Context(), verify.FileSet{name: before}, verify.FileSet{name: after})
		if err != nil {
			t.Skip(err)
		}
		for _, check := range checksOnTests() {
			if _, err := check.Run(t.Context(), change); err != nil {
				t.Error(err)
			}
		}
	})
}
