package jobstore_test

import (
	"os"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
)

func TestTheIndexIsOnlyACache(t *testing.T) {
	store, reads := jobstore.Store[string]{Dir: t.TempDir()}, 0
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	claim, err := store.Create("repo")
	must(err)
	must(claim.Release())
	want := func(text string, wantReads int) {
		t.Helper()
		got, err := jobstore.Summaries(store, "index", func(id string) (string, bool, error) {
			reads++
			record, err := store.Load(id)
			return *record, true, err
		})
		if must(err); len(got) != 1 || got[0] != text || reads != wantReads {
			t.Fatalf("%v after %d reads", got, reads)
		}
	}
	must(store.Save(claim.ID, new("old")))
	must(os.Chtimes(store.Path(claim.ID, "record.json"), time.Time{}, time.Now().Add(-time.Hour)))
	want("old", 1)
	want("old", 1)
	must(os.WriteFile(store.Path("index"), []byte("damaged"), 0o600))
	want("old", 2)
	must(store.Save(claim.ID, new("new")))
	want("new", 3)
}
