package remote

import (
	"path"
	"strings"
	"testing"
)

// A sandbox can shape its listing, which must never name a path outside the tree.
func FuzzListing(f *testing.F) {
	for _, seed := range []string{"81a4 1 2,3,4 ./a\nb//\n", "81a4 1 2 ./../a//\n", "a1ff 1 2 .//a//\n", "81a4 1 2 ./cut"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		files := listing{}
		if files.read(strings.NewReader(text)) != nil {
			return
		}
		for name := range files {
			if path.Clean("/"+name) != "/"+name {
				t.Errorf("%q was listed", name)
			}
		}
	})
}
