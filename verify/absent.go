package verify

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/runner"
)

func inName(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func namesIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !inName(r) })
}

// newModules gives the names by which the source files that the change adds may be imported.
func newModules(change *Change) map[string]bool {
	names := map[string]bool{}
	for _, f := range change.Files {
		if f.New.inProduction() && project.IsCode(f.Path) && (f.Old == nil || f.Old.Path != f.Path) {
			stem, _, _ := strings.Cut(path.Base(f.Path), ".")
			for _, name := range namesIn(stem) {
				names[name] = true
			}
			if _, err := fs.Stat(change.Old, path.Dir(f.Path)); err != nil {
				for _, name := range namesIn(path.Base(path.Dir(f.Path))) {
					names[name] = true
				}
			}
		}
	}
	return names
}

// lostDependency names a package that the old code needs, and that the change no longer installs.
func (r *prover) lostDependency(reverted runner.Run) string {
	if r.sameChecks() {
		return ""
	}
	ours := newModules(r.change)
	for _, module := range reverted.Modules() {
		if !slices.ContainsFunc(namesIn(module), func(name string) bool { return ours[name] }) {
			return module
		}
	}
	return ""
}
