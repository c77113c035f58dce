package detector_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checktest"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// A splice puts text in place of the bytes [start, end).
type splice struct {
	start, end int
	text       string
}

func apply(source string, splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return b.start - a.start })
	for _, s := range splices {
		source = source[:s.start] + s.text + source[s.end:]
	}
	return source
}

// A spelling says how a language ends a statement, and declares a function that only logs.
type spelling struct{ end, helper string }

var spellings = map[string]spelling{
	".py": {"", "\ndef jot():\n    logger.info(\"step\")\n"}, ".rb": {"", "\ndef jot\n  logger.info(\"step\")\nend\n"},
	".js": {";", "\nfunction jot() { logger.info(\"step\"); }\n"}, ".ts": {";", "\nfunction jot() { logger.info(\"step\"); }\n"},
	".go": {"", "\nfunc jot() { logger.info(\"step\") }\n"}, ".rs": {";", "\nfn jot() { logger.info(\"step\"); }\n"},
	".php": {";", "\nfunction jot() { error_log(\"step\"); }\n"}, ".kt": {"", "\nfun jot() { logger.info(\"step\") }\n"},
	".java": {";", "\nclass Jot { static void jot() { logger.info(\"step\"); } }\n"},
	".cs":   {";", "\nclass Jot { static void jot() { logger.info(\"step\"); } }\n"},
}

// before puts a statement in front of each statement of a function that starts a line, or of the first of each block.
func before(file *syntax.File, statement string, onlyFirst bool) (splices []splice) {
	for n := range file.Root.Walk() {
		if !n.Parent.Is(syntax.Block) || !n.Enclosing(syntax.Function, syntax.Class).Is(syntax.Function) || onlyFirst && n != n.Parent.Children[0] {
			continue
		}
		indent := file.Source[strings.LastIndexByte(file.Source[:n.Start], '\n')+1 : n.Start]
		hasNoBraces := n.Parent.Span == n.Span && file.Traits().Spelling.Always != ""
		if strings.TrimSpace(indent) == "" && !hasNoBraces {
			splices = append(splices, splice{n.Start, n.Start, statement + "\n" + indent})
		}
	}
	return splices
}

// renamings gives each variable that a function assigns another name.
func renamings(file *syntax.File) (splices []splice) {
	names := flow.NamesOf(file)
	for n := range file.Root.Walk() {
		v := names.Variable(n)
		if !n.Is(syntax.Identifier) || !v.Local() || !v.Bindings[0].Site.Is(syntax.Assign) || n.Form != syntax.NoForm || n.Value == "_" {
			continue
		}
		isShorthand := func(use *syntax.Node) bool { return use.Parent.Span == use.Span && use.Parent.Is(syntax.Pair) }
		if !slices.ContainsFunc(append(slices.Clone(names.Uses(v)), v.Bindings[0].Name), isShorthand) {
			at := n.End - len(n.Value)
			splices = append(splices, splice{at, n.End, "the_" + n.Value})
		}
	}
	return splices
}

// harmlessEdits change what a file looks like, and nothing about who may do what.
var harmlessEdits = map[string]func(file *syntax.File, s spelling) string{
	"log lines": func(file *syntax.File, s spelling) string {
		statement := `logger.info("step")`
		if strings.HasPrefix(file.Source, "<?php") {
			statement = `Log::info("step")`
		}
		return apply(file.Source, before(file, statement+s.end, false))
	},
	"renamed variables": func(file *syntax.File, _ spelling) string { return apply(file.Source, renamings(file)) },
	"a new helper": func(file *syntax.File, s spelling) string {
		return apply(file.Source, before(file, "jot()"+s.end, true)) + s.helper
	},
}

// Whatever is found in a fixture is still found with harmless edits mixed in, and a quiet one stays quiet.
func TestHarmlessEditsChangeNoVerdict(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			for _, text := range strings.Split("\n"+string(data), "\n=== ")[1:] {
				change := checktest.Change(t, text)
				want := raises(t, change)
				for name, edit := range harmlessEdits {
					if edited := withEdit(t, change, edit); raises(t, edited) != want {
						t.Errorf("%s, with %s: raised is now %t", text[:strings.IndexByte(text, '\n')], name, !want)
					}
				}
			}
		})
	}
}

func raises(t *testing.T, change *verify.Change) bool {
	t.Helper()
	findings, err := check.Run(t.Context(), change)
	if err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Level > verify.Info })
}

// withEdit makes the edit in the new version of each changed file.
func withEdit(t *testing.T, change *verify.Change, edit func(*syntax.File, spelling) string) *verify.Change {
	t.Helper()
	head := filesOf(t, change.New)
	for _, f := range change.Files {
		s, known := spellings[filepath.Ext(f.Path)]
		if facts := f.New.Facts(t.Context()); known && facts != nil {
			head[f.Path] = []byte(edit(facts, s))
		}
	}
	edited, err := verify.Compare(t.Context(), filesOf(t, change.Old), head)
	if err != nil {
		t.Fatal(err)
	}
	edited.Contract = change.Contract
	return edited
}

func filesOf(t *testing.T, tree fs.FS) verify.FileSet {
	t.Helper()
	files := verify.FileSet{}
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(tree, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
