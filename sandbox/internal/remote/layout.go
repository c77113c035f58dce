package remote

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
)

// A plan is shell commands on one line. It reaches a script as the first line
// of its input, since arguments are limited in size and to UTF-8.
type plan struct{ strings.Builder }

// planPrelude reads the plan into $plan, and defines what plans call.
const planPrelude = `cd ` + sandbox.WorkDir + `
nl='
'
IFS= read -r plan
before_folder() { if [ -L "$1" ] || { [ -e "$1" ] && [ ! -d "$1" ]; }; then rm -f "$1"; fi; }
before_file() { if [ -d "$1" ]; then rm -rf "$1"; fi; }
`

// call adds a command whose arguments are paths below WorkDir.
func (p *plan) call(command string, paths ...string) {
	p.WriteString(command)
	for _, name := range paths {
		name = strings.ReplaceAll(name, "'", `'\''`)
		p.WriteString(" './" + strings.ReplaceAll(name, "\n", `'"$nl"'`) + "'")
	}
	p.WriteString(";")
}

func (p *plan) line() io.Reader { return strings.NewReader(p.String() + "\n") }

// remove deletes paths and, as git does, the folders that this leaves empty.
func (p *plan) remove(paths []string) error {
	for batch := range slices.Chunk(paths, 200) {
		var parents []string
		for _, name := range batch {
			if err := checkPath(name); err != nil {
				return err
			}
			parents = append(parents, path.Dir(name))
		}
		p.call("rm -rf", batch...)
		p.WriteString("{ ")
		p.call("rmdir -p", slices.Compact(parents)...)
		p.WriteString("} 2>/dev/null || :;")
	}
	return nil
}

func checkPath(name string) error {
	// Unlike io/fs, git allows names that are not UTF-8.
	if name == "." || strings.Contains(name, "\x00") || !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return fmt.Errorf("%q is not a path inside the tree", name)
	}
	return nil
}

// An archive writes files as a tar stream, and plans the removal of whatever
// of another type is in their way, so that none is written through a symlink.
type archive struct {
	tar     *tar.Writer
	date    time.Time
	folders map[string]bool
	plan    *plan
}

func newArchive(w io.Writer, date time.Time, p *plan) *archive {
	return &archive{tar: tar.NewWriter(w), date: date, folders: map[string]bool{".": true}, plan: p}
}

func (a *archive) add(file sandbox.File) error {
	if err := checkPath(file.Path); err != nil {
		return err
	}
	if file.Mode.IsDir() {
		return a.addFolder(file.Path)
	}
	if err := a.addFolder(path.Dir(file.Path)); err != nil {
		return err
	}
	a.plan.call("before_file", file.Path)
	if file.Mode&fs.ModeSymlink != 0 {
		return a.header(tar.Header{Typeflag: tar.TypeSymlink, Name: file.Path, Linkname: string(file.Data), Mode: 0o777})
	}
	if err := a.header(tar.Header{Typeflag: tar.TypeReg, Name: file.Path, Size: int64(len(file.Data)), Mode: int64(file.Mode.Perm())}); err != nil {
		return err
	}
	_, err := a.tar.Write(file.Data)
	return err
}

func (a *archive) addFolder(name string) error {
	if a.folders[name] {
		return nil
	}
	a.folders[name] = true
	if err := a.addFolder(path.Dir(name)); err != nil {
		return err
	}
	a.plan.call("before_folder", name)
	return a.header(tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755})
}

func (a *archive) header(h tar.Header) error {
	h.Name, h.ModTime, h.Format = "./"+h.Name, a.date, tar.FormatGNU
	return a.tar.WriteHeader(&h)
}

func (a *archive) addAll(files []sandbox.File) error {
	for _, file := range files {
		if err := a.add(file); err != nil {
			return err
		}
	}
	return a.tar.Close()
}

// PackTree writes a tree as an archive. It returns the input for [ApplyPlan], which clears the archive's way.
func PackTree(ctx context.Context, w io.Writer, tree sandbox.Snapshot, date time.Time) (io.Reader, error) {
	var obstacles plan
	files := newArchive(w, date, &obstacles)
	if err := tree.Walk(ctx, files.add); err != nil {
		return nil, err
	}
	return obstacles.line(), files.tar.Close()
}

// ApplyPlan is a script that goes to WorkDir, and carries out the plan on the first line of its input.
const ApplyPlan = planPrelude + `eval "$plan"
`

// WaitPast is a script that lets a tree's date go by. What is built before it would look
// out of date, and git would miss an edit within its second.
func WaitPast(date time.Time) string {
	return fmt.Sprintf(`for _ in $(seq 20); do [ "$(date +%%s)" -le %d ] || break; sleep 0.1; done`, date.Unix())
}

// applyDiff is a script that takes its input from [Machine.lay].
const applyDiff = `eval "$plan"; tar -xof -
`

// lay runs a process that has applyDiff in its script.
func (m *Machine) lay(ctx context.Context, diff sandbox.Diff, date time.Time, p Process) error {
	var steps plan
	if err := steps.remove(diff.Remove); err != nil {
		return err
	}
	// The plan goes first, so the files take two passes.
	if err := newArchive(io.Discard, date, &steps).addAll(diff.Write); err != nil {
		return err
	}
	return Pipe(func(w io.Writer) error {
		return newArchive(w, date, new(plan)).addAll(diff.Write)
	}, func(r io.Reader) error {
		p.Script, p.Stdin = planPrelude+p.Script, io.MultiReader(steps.line(), r)
		return m.Do(ctx, p)
	})
}
