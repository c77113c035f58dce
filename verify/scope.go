package verify

import (
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// The variables by which a command can scope itself to the change.
const (
	changedTestsVar      = "NOMARMY_CHANGED_TEST_FILES"
	changedProductionVar = "NOMARMY_CHANGED_PRODUCTION_FILES"
)

// maxScopeBytes stays below Linux's limit on one environment variable.
const maxScopeBytes = 100_000

// scopeEnv lists the changed files for a shell. A deleted production file is
// listed, since its dependents need testing; a deleted test cannot be run.
func scopeEnv(change *Change) map[string]string {
	var tests, production []string
	for _, f := range change.Files {
		switch {
		case f.Role == Test && f.New != nil && project.IsRunnable(f.Path):
			tests = append(tests, shell.Unsplit(change.New, f.Path))
		case f.Role == Production:
			production = append(production, shell.Unsplit(change.New, f.Path))
		case f.Status == Renamed && Classify(f.Old.Path) == Production:
			production = append(production, shell.Unsplit(change.New, f.Old.Path))
		}
	}
	return map[string]string{changedTestsVar: wordList(tests), changedProductionVar: wordList(production)}
}

func wordList(words []string) string {
	if list := strings.Join(words, " "); len(list) <= maxScopeBytes {
		return list
	}
	return "."
}

// skippedItself reports whether a command that passed in silence was guarded
// by variables that are all empty.
func skippedItself(command string, env map[string]string) bool {
	guarded := false
	for _, name := range []string{changedTestsVar, changedProductionVar} {
		if strings.Contains(command, name) {
			if env[name] != "" {
				return false
			}
			guarded = true
		}
	}
	return guarded
}
