package checks

import (
	"strings"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// fileChecks are the checks on secrets, scripts, settings and file names.
func fileChecks() []verify.Check {
	return []verify.Check{Secrets(), RewrittenChecks(), RunnerConfig(), SilencedChecks(), StrayFiles()}
}

// isPlainSource spares most changes the compiling of the expressions that name the files of tools.
func isPlainSource(file string) bool {
	return syntax.LanguageOf(file) != "" && !source.Holds(strings.ToLower(file),
		"conf eslint rc. vite helper setup teardown noxfile rakefile bootstrap spec/support/")
}
