package projecttest

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/testkit/manual"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

func TestEveryYAMLBlockLoads(t *testing.T) {
	// A block is one of these files. Workflows and hook settings have tests beside the code that they run.
	loaders := []func(text string) error{
		func(text string) error { _, err := config.ParseContract("block", []byte(text)); return err },
		func(text string) error { _, err := config.ParseLocal("block", []byte(text)); return err },
		func(text string) error { _, err := config.ParseAcceptance("block", []byte(text)); return err },
		func(text string) error { _, err := trust.ParseMap("block", []byte(text)); return err },
		func(text string) error { _, err := config.LoadGlobal(folder(t, "config.yml", text)); return err },
		func(text string) error { _, err := config.LoadGlobal(folder(t, "agents.yml", text)); return err },
		func(text string) error { _, err := config.LoadGlobal(folder(t, "validators.yml", text)); return err },
		func(text string) error {
			_, err := config.LoadKubernetes(folder(t, "kubernetes.yml", text))
			return err
		},
		func(text string) error {
			name := regexp.MustCompile(`(?m)^name: (\S+)|\z`).FindStringSubmatch(text)[1]
			_, err := harness.Load(folder(t, "harnesses/"+strings.ToLower(name)+"/harness.yml", text))
			if name == "" {
				return os.ErrInvalid
			}
			return err
		},
	}
	foreign := regexp.MustCompile(`(?m)^(jobs|repos|nomarmy):`)
	for _, page := range manual.Pages(t, root) {
		for _, block := range page.Blocks("yaml") {
			if !foreign.MatchString(block) && !slices.ContainsFunc(loaders, func(load func(string) error) bool { return load(block) == nil }) {
				t.Errorf("%s has a block that does not load (as a contract: %v):\n%s", page.Path, loaders[0](block), block)
			}
		}
	}
}

func folder(t *testing.T, name, text string) string {
	dir := t.TempDir()
	repotest.At(t, dir).Write(repotest.Files{name: text})
	return dir
}

func TestLinksLeadSomewhereAndEveryPageIsLinked(t *testing.T) {
	pages, linked := manual.Pages(t, root), map[string]bool{filepath.Join(root, "README.md"): true}
	for _, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(page.Text, -1) {
			target := filepath.Join(filepath.Dir(page.Path), link[1])
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page.Path, err)
			}
			linked[target] = true
		}
	}
	for _, page := range pages {
		if !linked[page.Path] {
			t.Errorf("nothing links to %s", page.Path)
		}
	}
}

func TestEveryKindIsInTheManual(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(root, "docs", "findings.md"))
	for _, info := range verify.Kinds() {
		if !strings.Contains(string(page), "`"+string(info.Kind)+"`") {
			t.Errorf("docs/findings.md lacks %s (%v)", info.Kind, err)
		}
	}
}

// So each compiles, and stays true.
func TestEveryGoBlockIsPartOfAnExample(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	names, err := doublestar.Glob(os.DirFS(root), "{**/example*_test.go,examples/*/main.go}")
	var examples string
	for _, name := range names {
		code, readErr := os.ReadFile(filepath.Join(root, name))
		examples, err = examples+squeeze(string(code)), errors.Join(err, readErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range manual.Pages(t, root) {
		for _, block := range page.Blocks("go") {
			if !strings.Contains(examples, squeeze(block)) {
				t.Errorf("%s has a block that is in no example:\n%s", page.Path, block)
			}
		}
	}
}

func TestNoBlockEscapesTheTestsByItsLabel(t *testing.T) {
	for _, page := range manual.Pages(t, root) {
		if fence := regexp.MustCompile("(?m)^([ \t>]+```|~~~|```(bash|shell|zsh|yml|golang)$)").FindString(page.Text); fence != "" {
			t.Errorf("%s has a block that starts with %q: start it in the first column, as sh, yaml or go", page.Path, fence)
		}
	}
}
