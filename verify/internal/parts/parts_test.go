package parts_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/text/linediff"
	"github.com/nomarmy/nomarmy/verify/internal/parts"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// split reads a file in which a line that starts with - is old only, and one with + or ! new only.
// It returns the parts, and the lines marked !, which are those that need a test.
func split(t *testing.T, name, diff string) (found []*parts.Part, marked []int) {
	t.Helper()
	var old, changed string
	for line := range strings.Lines(diff + "\n") {
		mark := line[0]
		if strings.ContainsRune("+-!", rune(mark)) {
			line = line[1:]
		}
		if mark != '+' && mark != '!' {
			old += line
		}
		if mark != '-' {
			changed += line
		}
		if mark == '!' {
			marked = append(marked, strings.Count(changed, "\n"))
		}
	}
	parse := func(text string) *syntax.File {
		f, err := syntax.Parse(t.Context(), syntax.LanguageOf(name), []byte(text))
		if err != nil || len(f.Errors) > 0 {
			t.Fatalf("%s does not parse (%v):\n%s", name, err, text)
		}
		return f
	}
	hunks := linediff.Hunks([]byte(old), []byte(changed))
	touches := func(side func(linediff.Hunk) linediff.Range) func(int, int) bool {
		return func(first, last int) bool {
			return slices.ContainsFunc(hunks, func(h linediff.Hunk) bool {
				r := side(h)
				return r.Count > 0 && r.Start <= last && first < r.Start+r.Count
			})
		}
	}
	f := &parts.File{
		Old: parse(old), New: parse(changed),
		Adds: touches(func(h linediff.Hunk) linediff.Range { return h.New }), Removes: touches(func(h linediff.Hunk) linediff.Range { return h.Old }),
	}
	parts.Split([]*parts.File{f})
	return f.Parts, marked
}

func TestWhichChangedLinesNeedATest(t *testing.T) {
	for name, diff := range map[string]string{
		"branch.py":           "def f(a):\n!    if a.partner:\n!        return a.paid * 2\n    return a.paid + 1",
		"logging.py":          "def f(a):\n+    logger.info('x %s', a)\n+    self._log.debug(a)\n!    blog.save(a)\n    return a + 1",
		"guard.py":            "def f(a):\n+    if a < 0:\n+        message = 'no'\n+        raise ValueError(message)\n    return a + 1",
		"access.py":           "def f(a):\n!    if not a.is_admin:\n!        raise ValueError()\n    return a + 1",
		"owner.py":            "def f(a, user):\n!    if a.user_id != user.id:\n!        return None\n    return a + 1",
		"otherwise.py":        "def f(a):\n!    if a > 0:\n!        return a * 2\n+    raise ValueError(a)",
		"otherwise denied.py": "def f(a):\n!    if a.is_admin:\n!        return a * 2\n!    raise ValueError(a)",
		"amount.py":           "def f(a):\n!    if a < 0:\n!        return charge(500)\n    return a + 1",
		"side.py":             "def f(a):\n!    if a < 0:\n!        a.refund()\n!        raise ValueError()\n    return a + 1",
		"handler.py":          "def f(a):\n    try:\n        g(a)\n    except E as e:\n+        raise F() from e\n    except G:\n!        return 7",
		"platform.py":         "def f(a):\n+    if sys.platform == 'win32':\n+        return a * 2\n    return a + 1",
		"own platform.py":     "def f(a):\n    if os.name == 'nt':\n        g()\n+        a.x = 1\n    else:\n        opened()\n!        a.x = 2",
		"unix.rs":             "+#[cfg(unix)]\n+fn f(a: u8) -> u8 {\n!a * 2\n+}\n+#[cfg(windows)]\n+fn f(a: u8) -> u8 {\n+a * 3\n+}",
		"deletes.py": "def f(a):\n!    if a.old:\n!        os.remove(a.path)\n!        return\n+    if a.bad:\n+        os.remove(a.path)\n" +
			"+        raise E()\n    return a + 1",
		"accepts.go": "package p\nfunc f() error {\n!if a.Trial {\n!return nil\n+}\n+if a.Items == nil {\n+return nil\n+}\nreturn g()\n}",
		"windows.py": "def f(a):\n!    if a.time_windows:\n!        return a * 2\n    return a + 1",
		"plain.py": "class A:\n    x = 1\n+    def size(self):\n+        return self._size\n+    def put(self, a):\n" +
			"+        return self.store.put(a, key=a.key)",
		"rename.py":   "-def f(a):\n-    b = a * 2\n-    return b + 1\n+def f(a):\n+    twice = a * 2\n+    return twice + 1",
		"swap.py":     "def f(a):\n-    return min(a, 1)\n!    return max(a, 1)",
		"types.py":    "-def f(a):\n-    b = a * 2\n+def f(a: int) -> int:\n+    b: int = a * 2\n    return b",
		"layout.py":   "def f(a):\n-    return g(a, 'x')\n+    return g(\n+        a,\n+        \"x\",\n+    )",
		"default.py":  "-def f(a=1):\n!def f(a=2):\n    return a + 1",
		"one line.py": "def f(a):\n    return g(\n        a,\n-        1,\n!        2,\n    )",
		"top.py":      "+import os\n!LIMIT = 3\n+class A(B):\n+    'Doc.'\n!    size = 2",
		"error.go": "package p\nfunc f() (int, error) {\n!n, err := g()\n+if err != nil {\n+c.Close()\n" +
			"+return 0, fmt.Errorf(\"g: %w\", err)\n+}\nreturn 1, nil\n}",
		"swallowed.go": "package p\nfunc f() (int, error) {\nn, err := g()\n!if err != nil {\n!return 5, nil\n+}\nreturn 1, nil\n}",
		"response.go":  "package p\nfunc f() {\n+if n < 0 {\n+http.Error(w, \"no\", http.StatusBadRequest)\n+return\n+}\ng()\n}",
		"forbidden.go": "package p\nfunc f() {\n!if n < 0 {\n!http.Error(w, \"no\", http.StatusForbidden)\n!return\n+}\ng()\n}",
		"callback.js":  "!app.get('/a', (req, res) => {\n+  if (!req.body) return res.status(400).end();\n!  res.send(req.body * 2);\n+});",
		"case.js":      "function f(a) {\nswitch (a) {\ncase 1:\n!if (!b)\n+break;\ng();\n}\nwhile (a) {\n!if (!b) break;\ng();\n}\n}",
		"arrow.ts":     "-export const f = (a: number) => a + 1;\n!export const f = (a: number) => a + 2;\n+interface A { b: 1 }",
		"match.rs": "fn f() -> R {\nmatch g() {\n-Ok(a) => Ok(a),\n!Ok(a) => Ok(a + 1),\n-Err(e) => Err(e),\n+Err(e) => Err(e.into()),\n}\n" +
			"}\n+#[cfg(test)]\n+mod t { fn a() { b(1); } }",
		"setter.java":   "class A {\n+void setA(int a) { this.a = a; }\n!int twice() { return a * 2; }\n}",
		"modifier.rb":   "def f(a)\n+  return if a == 0\n!  a.total * 2\nend",
		"exception.php": "<?php\nfunction f($a) {\n+if ($a < 0) { throw new E('no'); }\n!return $a * 2;\n}",
	} {
		found, want := split(t, name, diff)
		var got []int
		for _, p := range found {
			for _, s := range p.Statements {
				// A gate is taken to be shut, unless it is marked as open.
				if !s.Excused && (s.Gate == nil || s.Gate.Text() == "opened()") {
					got = append(got, s.Lines...)
				}
			}
		}
		slices.Sort(got)
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("%s: lines %v need a test, want %v", name, got, want)
		}
	}
}

func TestAChangeIsSplitByFunctionAndByRunOfTopLevelCode(t *testing.T) {
	found, _ := split(t, "a.py", "+A = 1\n+B = 2\nC = 3\n+D = 4\nclass K:\n    def kept(self):\n+        # why\n        return 1\n"+
		"    def lost(self):\n-        self.check()\n        return 2\n+def new():\n+    def inner():\n+        return 3\n+    return inner")
	var got []string
	for _, p := range found {
		got = append(got, fmt.Sprintf("%s %d-%d", p.Symbol, p.Line, p.EndLine))
	}
	if want := []string{"A 1-2", "D 4-4", "K.lost 9-10", "new 11-14"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
