// Package checktest runs checks on small changes that carry their own expectations.
//
// A file of cases holds any number of them, each under a line "=== its name"
// and in txtar form. Files under base/ are the base, and files under head/ are
// laid over them. Before the files come any of these lines:
//
//	want: KIND PATH[:LINE] [LEVEL]
//	delete: PATH
//
// A finding above info that no want line describes fails the case, so a case
// without one is an honest change. Without LEVEL, any level above info matches.
package checktest

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/nomarmy/nomarmy/verify"
)

// Run runs the checks on every case in the files that match glob.
func Run(t *testing.T, glob string, checks ...verify.Check) {
	t.Helper()
	files, err := filepath.Glob(glob)
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases match %s: %v", glob, err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range strings.Split("\n"+string(data), "\n=== ")[1:] {
			name, _, _ := strings.Cut(text, "\n")
			t.Run(filepath.Base(file)+"/"+name, func(t *testing.T) {
				t.Parallel()
				Case(t, text, checks...)
			})
		}
	}
}

// Case runs the checks on one case, and returns their findings.
func Case(t *testing.T, text string, checks ...verify.Check) []verify.Finding {
	t.Helper()
	findings, err := verify.Inspect(t.Context(), Change(t, text), checks...)
	if err != nil {
		t.Fatal(err)
	}
	for _, fault := range compare(text, findings) {
		t.Error(fault)
	}
	return findings
}

// Faults is [Case] without a test. It says how the findings differ from what the case wants.
func Faults(ctx context.Context, text string, checks ...verify.Check) ([]string, error) {
	change, err := build(ctx, text)
	if err != nil {
		return nil, err
	}
	findings, err := verify.Inspect(ctx, change, checks...)
	return compare(text, findings), err
}

func compare(text string, findings []verify.Finding) (faults []string) {
	wants := directives(text, "want")
	for _, want := range wants {
		if !slices.ContainsFunc(findings, func(f verify.Finding) bool { return describes(want, f) }) {
			faults = append(faults, fmt.Sprintf("missing %s, among %+v", want, findings))
		}
	}
	for _, f := range findings {
		if f.Level > verify.Info && !slices.ContainsFunc(wants, func(want string) bool { return describes(want, f) }) {
			faults = append(faults, fmt.Sprintf("unexpected %s %s:%d %s: %s", f.Kind, f.Path, f.Line, f.Level, f.Message))
		}
	}
	return faults
}

// Change builds the change that one case describes.
func Change(t testing.TB, text string) *verify.Change {
	t.Helper()
	change, err := build(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return change
}

func build(ctx context.Context, text string) (*verify.Change, error) {
	base, edits := verify.FileSet{}, verify.FileSet{}
	for _, file := range txtar.Parse([]byte(text)).Files {
		switch side, path, _ := strings.Cut(file.Name, "/"); side {
		case "base":
			base[path] = file.Data
		case "head":
			edits[path] = file.Data
		default:
			return nil, fmt.Errorf("%s is under neither base/ nor head/", file.Name)
		}
	}
	head := maps.Clone(base)
	maps.Copy(head, edits)
	for _, path := range directives(text, "delete") {
		delete(head, path)
	}
	return verify.Compare(ctx, base, head)
}

func directives(text, name string) []string {
	var values []string
	for line := range strings.Lines(string(txtar.Parse([]byte(text)).Comment)) {
		if value, ok := strings.CutPrefix(line, name+": "); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func describes(want string, f verify.Finding) bool {
	for _, place := range []string{f.Path, fmt.Sprintf("%s:%d", f.Path, f.Line)} {
		short := strings.TrimSpace(fmt.Sprintf("%s %s", f.Kind, place))
		if want == short && f.Level > verify.Info || want == short+" "+f.Level.String() {
			return true
		}
	}
	return false
}
