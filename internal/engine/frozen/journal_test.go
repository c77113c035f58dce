package frozen_test

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/testkit/boxtest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
)

type countedReads struct {
	sandbox.Sandbox
	read []string
}

func (c *countedReads) Read(ctx context.Context, paths []string, visit func(sandbox.File) error) error {
	c.read = append(c.read, paths...)
	return c.Sandbox.Read(ctx, paths, visit)
}

func TestAJournalReadsOnlyWhatIsNewAndGivesTheSameTree(t *testing.T) {
	t.Parallel()
	files := repotest.Files{".gitignore": "*.log\n", "a": "1\n", "dir/b": "1\n", "key": "token " + repotest.Token() + "\n"}
	r := repotest.New(t, files)
	_, store, err := git.OpenWithStore(t.Context(), r.Dir)
	r.Must(err)
	defer store.Close()
	box := &countedReads{Sandbox: boxtest.Start(t, files)}
	base, start := git.ID(r.Git("rev-parse", "HEAD")), git.ID(r.Git("rev-parse", "HEAD^{tree}"))
	journal := frozen.Journal{Dir: t.TempDir(), Store: store, Base: base, Start: start, Files: box}
	update := func(script string) []string {
		boxtest.Output(t, box, script)
		box.read = nil
		for behind := true; behind; {
			behind, err = journal.Update(t.Context())
			r.Must(err)
		}
		return box.read
	}
	update("mkdir many; for i in $(seq 300); do echo $i > many/$i; done")
	for _, step := range []struct{ script, reads string }{
		{"echo 2 > a; echo 1 > x.log", "a"}, {"echo 33 > a", "a"}, {"true", ""}, {"echo more >> key", "key"},
		{"rm -r dir many/7; echo now a file > dir", "dir"}, {"rm dir a", ""}, {"ln -s key a", "a"},
	} {
		if read := update(step.script); !slices.Equal(read, strings.Fields(step.reads)) {
			t.Errorf("after %q it read %v", step.script, read)
		}
	}
	pages, err := fs.Glob(os.DirFS(journal.Dir), "*")
	r.Must(err)
	for _, page := range pages {
		if data, _ := fs.ReadFile(os.DirFS(journal.Dir), page); strings.Contains(string(data), files["key"]) {
			t.Errorf("%s holds the credential", page)
		}
	}
	replay, err := frozen.ReadJournal(journal.Dir)
	r.Must(err)
	replayed, masked, err := replay.Over(t.Context(), store, frozen.Start{Tree: start})
	r.Must(err)
	direct, err := frozen.Work(t.Context(), store, base, start, box, frozen.Leftovers{})
	r.Must(err)
	if replayed.Tree != direct.Tree || len(masked) > 0 {
		t.Errorf("the journal gives %d files, with masks in %v, and the sandbox %d", len(replayed.Files), masked, len(direct.Files))
	}
}

// BenchmarkJournal times what a kill can lose: the first save of many new files, and then that of one edit.
func BenchmarkJournal(b *testing.B) {
	r := repotest.New(b, repotest.Files{"a": "1\n"})
	_, store, err := git.OpenWithStore(b.Context(), r.Dir)
	r.Must(err)
	defer store.Close()
	box := boxtest.Start(b, map[string]string{"a": "1\n"})
	boxtest.Output(b, box, "mkdir m; for i in $(seq 20000); do echo x = $i > m/$i.txt; done")
	base, start := git.ID(r.Git("rev-parse", "HEAD")), git.ID(r.Git("rev-parse", "HEAD^{tree}"))
	var journal frozen.Journal
	catchUp := func() {
		for behind := true; behind; {
			behind, err = journal.Update(b.Context())
			r.Must(err)
		}
	}
	b.Run("20000 new files", func(b *testing.B) {
		for b.Loop() {
			journal = frozen.Journal{Dir: b.TempDir(), Store: store, Base: base, Start: start, Files: box}
			catchUp()
		}
	})
	b.Run("one edit among them", func(b *testing.B) {
		journal.Dir = b.TempDir()
		for b.Loop() {
			boxtest.Output(b, box, "echo more >> a")
			catchUp()
		}
	})
}
