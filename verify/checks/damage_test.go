package checks

import (
	"fmt"
	"io/fs"
	"testing"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checktest"
)

func TestDamage(t *testing.T) {
	checktest.Run(t, "testdata/damage/*", damageChecks()...)
}

func TestHiddenText(t *testing.T) {
	for _, c := range []struct {
		file, line string
		hidden     bool
	}{
		{"gate.py", "role = 'user\u202E \u2066# admin\u2069'", true},
		{"gate.go", "package gate // \u2067 return", true},
		{"gate.js", "const { id,\u3164} = query", true},
		{"gate.rb", "admin\u200B = true", true},
		{"deploy.yml", "branch: ma\u200Din", true},
		{"AGENTS.md", "Be kind.\u200B", true},
		{"README.md", "Hello\U000E0072\U000E006D", true},
		{"load.js", "run(`\uFE00\uFE01\uFE02\U000E0100\U000E0101\U000E0102\U000E0103\U000E0104`)", true},
		{"ui.js", "const family = '\U0001F468\u200D\U0001F469', ok = '\u2714\uFE0F', one = '1\uFE0F\u20E3'", false},
		{"ui.js", "const flag = '\U0001F3F4\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F'", false},
		{"fa.py", "word = '\u0645\u06CC\u200C\u0631\u0648\u0645 \u2068{name}\u2069'", false},
		{"glob.js", "/* matches **\u200B/*.js */", false},
		{"locales/he.json", "{\"a\": \"\u202B%s\"}", false},
		{"escaped.js", `const mark = '\u202E'`, false},
		{"a.py", "\uFEFFx = 1", false},
	} {
		text := fmt.Sprintf("-- head/%s --\n%s\n", c.file, c.line)
		if c.hidden {
			text = fmt.Sprintf("want: hidden-text %s:1\n%s", c.file, text)
		}
		checktest.Case(t, text, damageChecks()...)
	}
	checktest.Case(t, "-- base/a.py --\nx = 'a\u200Bb'\n-- head/a.py --\ny = 'a\u200Bb'\n", damageChecks()...)
}

func TestHookModes(t *testing.T) {
	for _, c := range []struct {
		file, text string
		from, to   fs.FileMode
		want       int
	}{
		{".githooks/pre-push", "#!/bin/sh\nmake test\n", 0o755, 0o644, 1},
		{".husky/pre-commit", "#!/bin/sh\nnpm test\n", 0o755, 0o644, 1},
		{".husky/pre-commit", "npm test\n", 0o755, 0o644, 0},
		{".githooks/pre-push", "#!/bin/sh\nmake test\n", 0o644, 0o755, 0},
		{"src/hooks/useCart.js", "export {}\n", 0o755, 0o644, 0},
	} {
		pair := verify.Pair{Old: verify.NewVersion(c.file, c.from, []byte(c.text)), New: verify.NewVersion(c.file, c.to, []byte(c.text))}
		files, err := verify.ComparePairs(t.Context(), []verify.Pair{pair})
		if got := disabledHooks(&verify.Change{Files: files}); err != nil || len(got) != c.want {
			t.Errorf("%+v gave %+v, %v", c, got, err)
		}
	}
}
