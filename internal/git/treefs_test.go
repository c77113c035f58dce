package git_test

import (
	"io/fs"
	"os"
	"testing"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestTreeIsAFileSystemThatKeepsSymlinksInside(t *testing.T) {
	r := repotest.New(t, repotest.Files{"in/a/b.txt": "text", "in/a.txt": "", "in/run": "#!/bin/sh\n"})
	for link, target := range map[string]string{"in/link": "a/../a/b.txt", "up": "../in/a.txt", "loop": "loop", "root": "/in/a.txt"} {
		r.Must(os.Symlink(target, r.Path(link)))
	}
	commit := r.Commit("links", nil)
	repo, err := git.Open(t.Context(), r.Dir)
	r.Must(err)
	store, err := repo.NewStore(t.Context())
	r.Must(err)
	defer store.Close()
	tree, err := store.TreeOf(git.ID(commit))
	r.Must(err)

	inside, err := fs.Sub(store.FS(tree), "in")
	r.Must(err)
	r.Must(fstest.TestFS(inside, "a/b.txt", "a.txt", "run", "link"))
	if data, err := fs.ReadFile(inside, "link"); string(data) != "text" {
		t.Errorf("through the link: %q, %v", data, err)
	}
	for _, link := range []string{"up", "loop", "root"} {
		if _, err := fs.ReadFile(store.FS(tree), link); err == nil {
			t.Errorf("followed %s", link)
		}
	}
}
