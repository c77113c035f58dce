package detector_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/trust/detector"
	"github.com/nomarmy/nomarmy/verify"
)

// A program is a template of guarded functions. In it {user}, {note} and {ok}
// are variables, ~ is a place for optional space or a line break, ' is a
// quote, and ¶ is a place for a comment and for a harmless new statement.
type program struct {
	path, head, tail, comment, statement string
	eitherQuote                          bool
	functions                            []string
}

var programs = []program{
	{path: "app.py", comment: "#", statement: "trace()", eitherQuote: true, functions: []string{
		"@permission_required(~'notes.edit'~)\ndef edit({user}, {note}):\n    ¶\n    {ok} = {user}.can_edit(~{note}~)\n" +
			"    if not {ok}:\n        raise PermissionDenied\n    {note}.save()\n",
		"def mine({user}):\n    ¶\n    if {user} is None:\n        return []\n" +
			"    return Note.objects.filter(~owner_id={user}.id,~state='open'~)\n",
		"def load({user}, rows):\n    ¶\n    for {note} in rows:\n        if {note}.empty:\n            continue\n" +
			"        validate_row(~{note}~)\n        authorize({user},~{note})\n",
	}},
	{path: "app.ts", comment: "//", statement: "trace();", eitherQuote: true, functions: []string{
		"function edit({user}: User, {note}: Note) {\n¶\nconst {ok} =~{user}.id === {note}.ownerId ||~{user}.isAdmin;\n" +
			"if (!{ok})~throw new ForbiddenError(~'no'~);\n{note}.save();\n}\n",
		"router.get(~'/notes',~requireAuth,~async ({user}, {note}) => {\n¶\nif (!{note}) return;\n" +
			"await authorize({user},~'read',~{note});\n});\n",
		"const mine = ({user}: User) => {\n¶\nreturn db.note.findMany({~where: { orgId: {user}.orgId }~});\n};\n",
	}},
	{path: "app.js", comment: "//", statement: "trace();", eitherQuote: true, functions: []string{
		"exports.edit = function ({user}, {note}) {\n¶\n" +
			"if (~!{user}.roles.includes('admin')~) { return {note}.status(403).end(); }\nstore.purge();\n};\n",
		"app.post(~'/a',~[csrf, requireLogin],~handler);\n",
	}},
	{path: "app.go", head: "package app\n", comment: "//", statement: "trace()", functions: []string{
		"func Edit({user} *User, {note} *Note) error {\n¶\n{ok}, err := canEdit(~{user},~{note})\n" +
			"if err != nil { return err }\nif !{ok} ||~{note}.Locked { return ErrForbidden }\nreturn {note}.Save()\n}\n",
		"func Mine({user} *User) {\n¶\ndb.Query(~'SELECT * FROM notes WHERE user_id = $1',~{user}.ID)\n}\n",
	}},
	{path: "src/app.rs", comment: "//", statement: "trace();", functions: []string{
		"fn edit({user}: &User, {note}: &Note) -> Result<()> {\n¶\nlet {ok} = {note}.owner_id ==~{user}.id;\n" +
			"if !{ok} {~return Err(Error::Forbidden);~}\n{note}.save()\n}\n",
		"fn purge({user}: &User) -> Result<()> {\n¶\nrequire_admin(~{user}~)?;\nstore::purge()\n}\n",
	}},
	{path: "App.java", head: "class App {\n", tail: "}\n", comment: "//", statement: "trace();", functions: []string{
		"@Secured(~'ADMIN'~)\nvoid edit(User {user}, Note {note}) {\n¶\nboolean {ok} =~{user}.hasRole('EDITOR');\n" +
			"if (!{ok})~throw new AccessDeniedException('no');\n{note}.save();\n}\n",
		"void edit(User {user}) {\n¶\npermissions.checkAdmin(~{user}~);\nstore.purge();\n}\n",
	}},
	{path: "app.rb", head: "class Notes < Base\nbefore_action :require_login\n",
		tail: "end\n", comment: "#", statement: "trace()", eitherQuote: true,
		functions: []string{
			"def edit({user}, {note})\n¶\n{ok} = {note}.editable_by?(~{user})\nraise Unauthorized, 'no' unless {ok}\n{note}.save\nend\n",
			"def mine({user})\n¶\nNote.visible({user}).where(~user_id: {user}.id)\nend\n",
		}},
	{path: "app.php", head: "<?php\n", comment: "//", statement: "trace();", eitherQuote: true, functions: []string{
		"function edit(${user}, ${note}) {\n¶\n${ok} = ${user}->can(~'edit',~${note});\nif (!${ok})~{ abort(403); }\n${note}->save();\n}\n",
		"function mine(${user}) {\n¶\nreturn Note::where(~'team_id',~${user}->team_id)~->get();\n}\n",
	}},
}

var placeholder = regexp.MustCompile(`\{(user|note|ok)\}|~|¶`)

// render writes the program with a random layout, variable names and order of functions.
func (p program) render(random *rand.Rand, edited bool) []byte {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	text := p.head
	for _, i := range random.Perm(len(p.functions)) {
		names := map[string]string{
			"{user}": pick("user", "u", "admin", "actor"), "{note}": pick("note", "item", "secret"), "{ok}": pick("ok", "allowed", "fine"),
		}
		function := placeholder.ReplaceAllStringFunc(p.functions[i], func(mark string) string {
			switch {
			case mark == "~":
				return pick("", "  ", "\n        ")
			case mark == "¶" && edited:
				return p.statement
			case mark == "¶":
				return pick("", p.comment+" check_permission is called below")
			}
			return names[mark]
		})
		if !p.eitherQuote || random.IntN(2) == 0 {
			function = strings.ReplaceAll(function, "'", `"`)
		}
		text += function + pick("", "\n")
	}
	return []byte(text + p.tail)
}

func detect(t testing.TB, path string, before, after []byte) []verify.Finding {
	t.Helper()
	change, err := verify.Compare(t.Context(), verify.FileSet{path: before}, verify.FileSet{path: after})
	if err != nil {
		t.Fatal(err)
	}
	findings, err := verify.Inspect(t.Context(), change, check)
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func TestLayoutNamesAndOrderRaiseNothing(t *testing.T) {
	for _, p := range programs {
		t.Run(p.path, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			for round := range 40 {
				// Every other round also edits each function, so that it is modelled and not just skipped.
				before, after := p.render(random, false), p.render(random, round%2 == 1)
				if findings := detect(t, p.path, before, after); len(findings) > 0 {
					t.Fatalf("%+v\n%s\nbecame\n%s", findings, before, after)
				}
			}
		})
	}
}

// The programs above prove something only if the detector sees checks in them.
func TestProgramsAreGuarded(t *testing.T) {
	for _, p := range programs {
		facts := verify.NewVersion(p.path, 0o644, p.render(rand.New(rand.NewPCG(3, 4)), false)).Facts(t.Context())
		if len(detector.Guards(facts, nil)) == 0 {
			t.Errorf("%s has no guard", p.path)
		}
	}
}

func BenchmarkDetect(b *testing.B) {
	shapes := map[string][2]string{
		"functions": {"function f%[1]d(u) { if (!u.can('p%[1]d')) throw new Forbidden(); save%[1]d(); }\n" +
			"", "function f%[1]d(u) { save%[1]d(); }\n"},
		"renames": {"function f%[1]d(u) { requireAdmin(u); a(); b(); save%[1]d(); }\n" +
			"", "function g%[1]d(u) { requireAdmin(u); a(); b(); save%[1]d(); }\n"},
		"guards": {"if (!u.can('p%[1]d')) throw new Forbidden(); save%[1]d();\n" +
			"", "if (!u.can('p%[1]d')) throw new Forbidden(); save%[1]d(1);\n"},
		"rewrites": {"if (!u.can('p%[1]d')) throw new Forbidden(); save%[1]d();\n" +
			"", "if (!u.may('q%[1]d')) throw new Forbidden(); save%[1]d();\n"},
		"routes": {"app.get('/r%[1]d', requireAuth, h%[1]d);\n", "app.get('/r%[1]d', requireAuth, log, h%[1]d);\n"},
	}
	for name, shape := range shapes {
		for _, size := range []int{1000, 4000} {
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				var before, after []byte
				for i := range size {
					before, after = fmt.Appendf(before, shape[0], i), fmt.Appendf(after, shape[1], i)
				}
				change, err := verify.Compare(b.Context(), verify.FileSet{"a.js": before}, verify.FileSet{"a.js": after})
				if err != nil {
					b.Fatal(err)
				}
				change.Files[0].Old.Facts(b.Context())
				change.Files[0].New.Facts(b.Context())
				for b.Loop() {
					if _, err := detector.Detect(b.Context(), change); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// FuzzDetect also covers the reading of SQL, in files and in strings.
func FuzzDetect(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, p := range programs {
		source := p.render(random, false)
		f.Add(p.path, source, source[:len(source)/2])
	}
	f.Add("a.sql", []byte(`CREATE POLICY p ON t USING (org_id = 1);`), []byte(`ALTER POLICY "p" ON t USING (true); /*`))
	f.Fuzz(func(t *testing.T, path string, before, after []byte) {
		pair := verify.Pair{Old: verify.NewVersion(path, 0o644, before), New: verify.NewVersion(path, 0o644, after)}
		change, err := verify.Compare(t.Context(), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		if change.Files, err = verify.ComparePairs(t.Context(), []verify.Pair{pair}); err != nil {
			t.Fatal(err)
		}
		findings, err := detector.Detect(t.Context(), change)
		if err != nil {
			t.Fatal(err)
		}
		for _, finding := range findings {
			if finding.Line < 1 || finding.Path != path {
				t.Errorf("no place in %+v", finding)
			}
		}
	})
}
