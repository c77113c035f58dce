package detector_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nomarmy/nomarmy/trust/detector"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

const guarded = `class Notes:
    def purge(self, user):
        if not user.is_staff:
            raise PermissionError
        self.store.purge()

    def mine(self, shard):
        return self.store.filter(shard_key=shard)

    def size(self):
        return self.store.count()
`

func ExampleDetect() {
	ctx := context.Background()
	open := "class Notes:\n    def purge(self, user):\n        self.store.purge()\n"
	change, err := verify.Compare(ctx, verify.FileSet{"notes.py": []byte(guarded)}, verify.FileSet{"notes.py": []byte(open)})
	if err != nil {
		log.Fatal(err)
	}
	findings, err := detector.Detect(ctx, change)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Printf("%s %s:%d %s: %s\n", f.Kind, f.Path, f.Line, f.Symbol, f.Message)
	}
	// Output: removed-check notes.py:3 Notes.purge: the guard `not user.is_staff` was removed, which exposes `self.store.purge()` on line 3
}

func ExampleGuards() {
	file, err := syntax.Parse(context.Background(), syntax.Python, []byte(guarded))
	if err != nil {
		log.Fatal(err)
	}
	for _, guard := range detector.Guards(file, []string{"shard_key"}) {
		fmt.Println(guard.Symbol, guard.Line, guard.Category)
	}
	// Output:
	// Notes.purge 2 access
	// Notes.mine 7 tenant
}
