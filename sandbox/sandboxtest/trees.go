package sandboxtest

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/sandbox"
)

func treeCases() []testCase {
	return []testCase{
		{"Tree", suite.tree},
		{"Diff", suite.diff},
		{"Dates", suite.dates},
		{"PathsOutOfTheTree", suite.badPaths},
		{"FileOperations", suite.fileOperations},
		{"Changes", suite.changes},
		{"Read", suite.read},
	}
}

func (s suite) tree(t *testing.T) {
	box := start(t, s.plain, sandbox.Spec{Base: append(project(), Text("-odd \"name\"\nж", "odd"), Text("raw\xff", "raw"))})
	expect(t, box, "cat a.txt link src/deep/c.txt ./-odd* raw?; ./run.sh; test -d module; test -L link; test ! -x a.txt", "abcoddrawran\n")
	var many Files
	for i := range 600 {
		many = append(many, Text(fmt.Sprintf("%d/in/%d", i%7, i), "x"))
	}
	expect(t, start(t, s.plain, sandbox.Spec{Base: many}), "cat */in/* | wc -c | tr -d ' '", "600\n")
}

func (s suite) diff(t *testing.T) {
	box := start(t, s.plain, sandbox.Spec{Diff: sandbox.Diff{
		Remove: []string{"a.txt", "src/deep/c.txt", "run.sh"},
		Write:  []sandbox.File{Text("a.txt/in", "1"), Text("src/deep", "2"), Text("link", "3"), Text("new/er/file", "4")},
	}})
	expect(t, box, "cat a.txt/in src/deep link new/er/file src/b.txt; test ! -e run.sh; test link -nt src/b.txt", "1234b")
	if got := changed(t, box); len(got) > 0 {
		t.Errorf("the diff counts as changes: %q", got)
	}
	// As in a checkout, a folder goes with its last file.
	box = start(t, s.plain, sandbox.Spec{Diff: sandbox.Diff{Remove: []string{"src/deep/c.txt"}}})
	expect(t, box, "ls src", "b.txt\n")
}

func (s suite) dates(t *testing.T) {
	spec := sandbox.Spec{Diff: sandbox.Diff{Write: []sandbox.File{Text("dates", "")}}}
	spec.Dated = func(base, diff time.Time) sandbox.Diff {
		return sandbox.Diff{Write: []sandbox.File{Text("dates", fmt.Sprintf("%d\n%[1]d\n%d", base.Unix(), diff.Unix()))}}
	}
	expect(t, start(t, s.plain, spec), `test "$(stat -c %Y a.txt link dates)" = "$(cat dates)"`, "")
}

// likeAMachine does what tests take for granted on a developer's machine or in a plain container.
func (s suite) likeAMachine(t *testing.T) {
	box := start(t, s.plain, sandbox.Spec{})
	expect(t, box, `echo saved >/tmp/file; mkdir /tmp/dir; touch /tmp/dir/in
		perl -e 'rename "/tmp/file", "a.txt" or die $!; rename "/tmp/dir", "dir" or die $!; rename "src", "/tmp/src" or die $!'
		cat a.txt /tmp/src/b.txt; test ! -w /
		perl -MIO::Socket::INET -e 'IO::Socket::INET->new(Listen => 1, LocalAddr => "$ARGV[0]:80") or die $@' "$(uname -n)"`, "saved\nb")
	if diff := cmp.Diff([]string{"+a.txt -rw-r--r--", "+dir/in -rw-r--r--"}, changed(t, box)[:2]); diff != "" {
		t.Error(diff)
	}
}

func (s suite) badPaths(t *testing.T) {
	for _, spec := range []sandbox.Spec{
		{Base: Files{Text("../out", "")}},
		{Base: project(), Diff: sandbox.Diff{Write: []sandbox.File{Text("../out", "")}}},
		{Base: project(), Diff: sandbox.Diff{Remove: []string{"../out"}}},
	} {
		if box, err := s.plain.Start(t.Context(), spec); err == nil {
			_ = box.Close()
			t.Errorf("started %+v", spec)
		}
	}
}

func (s suite) fileOperations(t *testing.T) {
	box := start(t, s.plain, sandbox.Spec{})
	// mv would hide a refused rename by copying.
	expect(t, box, `perl -e 'rename "src", "lib" or die $!; rename "lib/deep", "deep" or die $!'; cat lib/b.txt deep/c.txt; test ! -e src`, "bc")
	box = start(t, s.plain, sandbox.Spec{})
	expect(t, box, `echo more >>a.txt; chmod +x a.txt; ln a.txt hard; ln -s a.txt soft; mkfifo pipe; touch -d 2001-01-01 run.sh
		rm -r src; rmdir module; mkdir src; ls -A src; cp run.sh /tmp/run.$$; /tmp/run.$$; rm /tmp/run.$$; cat hard soft
		mkdir -p locked/in; chmod 0 locked`, "ran\namore\namore\n")
}

// changed lists what was written, as +path, and what was removed, as -path.
func changed(t *testing.T, box sandbox.Sandbox) []string {
	t.Helper()
	changes, err := box.Changes(t.Context())
	if err != nil {
		t.Fatalf("Changes: %v", err)
	}
	var list []string
	for _, entry := range changes.Written {
		list = append(list, "+"+entry.Path+" "+entry.Mode.String())
	}
	for _, path := range changes.Removed {
		list = append(list, "-"+path)
	}
	return list
}

func (s suite) changes(t *testing.T) {
	box := start(t, s.plain, sandbox.Spec{
		Base: append(project(), Text("same", "1"), Text("kept", "1"), Text("old/x", "x"), Text("dir/y", "y")),
		Diff: sandbox.Diff{Write: []sandbox.File{Text("laid", "1"), Text("edited", "1")}},
	})
	expect(t, box, `rm a.txt laid; chmod -x run.sh; ln -s kept soft; mkfifo pipe; mv old new; rm -r dir; echo >dir
		rm -r src; mkdir src; echo >src/z
		for f in same edited; do cp -p $f "$HOME/ref"; printf 2 >$f; touch -r "$HOME/ref" $f; done`, "")
	got := changed(t, box)
	for _, want := range []string{"+run.sh -rw-r--r--", "+soft L---------", "+new/x", "+dir ", "+src/z", "+same", "+edited"} {
		if !slices.ContainsFunc(got, func(line string) bool { return strings.HasPrefix(line, want) }) {
			t.Errorf("%s is missing from %q", want, got)
		}
	}
	for _, path := range []string{"a.txt", "laid", "old/x", "dir/y", "src/b.txt", "src/deep/c.txt"} {
		if !slices.ContainsFunc(got, func(line string) bool { return strings.HasPrefix("-"+path+"/", line+"/") }) {
			t.Errorf("the removal of %s is missing from %q", path, got)
		}
	}
	if all := strings.Join(got, " "); strings.Contains(all, "kept") || strings.Contains(all, "pipe") {
		t.Errorf("too much is listed: %q", got)
	}
}

func (s suite) read(t *testing.T) {
	box := start(t, s.plain, sandbox.Spec{})
	expect(t, box, `printf new >new; ln -s src via; echo >"$HOME/private"; ln -s "$HOME" out; mkfifo pipe`, "")
	var got Files
	paths := []string{"a.txt", "absent", "a.txt/below", "link", "new", "out/private", "pipe", "run.sh", "src", "via/b.txt"}
	err := box.Read(t.Context(), paths, func(file sandbox.File) error {
		got = append(got, file)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(got, func(a, b sandbox.File) int { return strings.Compare(a.Path, b.Path) })
	want := Files{Text("a.txt", "a"), {Path: "link", Mode: fs.ModeSymlink, Data: []byte("src/b.txt")}, Text("new", "new"), project()[3]}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
