package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
)

func TestFind(t *testing.T) {
	t.Parallel()
	token := repotest.Token()
	r := repotest.New(t, repotest.Files{
		"app/store.py": "class Store:\n    @cached\n    def get(self):\n        return 1\n\n\ndef get():\n    return Store().get()\n",
		"web/a.js":     "const get = () => 1;\nforget();\n",
		"notes.txt":    "get token " + token + "\n",
	})
	repo := open(t, r.Dir, nomarmy.Options{})
	for query, want := range map[nomarmy.Query]string{
		{Kind: nomarmy.FindDefinitions, Text: "get"}:              "app/store.py:3 app/store.py:7 web/a.js:1",
		{Kind: nomarmy.FindDefinitions, Text: "Store.get"}:        "app/store.py:3",
		{Kind: nomarmy.FindDefinitions, Text: "get", Path: "web"}: "web/a.js:1",
		{Kind: nomarmy.FindReferences, Text: "get"}:               "app/store.py:8 notes.txt:1",
		{Kind: nomarmy.FindOutline, Path: "app/store.py"}:         "app/store.py:1 app/store.py:2 app/store.py:7",
		{Kind: nomarmy.FindGrep, Text: "ret.rn|for", Limit: 2}:    "app/store.py:4 app/store.py:8 more",
		{Kind: nomarmy.FindGrep, Text: "--nothing"}:               "",
		{Kind: nomarmy.FindGrep, Text: "("}:                       "error",
		{Kind: nomarmy.FindOutline, Path: "../outside.py"}:        "error",
	} {
		hits, more, err := repo.Find(t.Context(), query)
		var got []string
		for _, hit := range hits {
			got = append(got, fmt.Sprintf("%s:%d", hit.Path, hit.Line))
		}
		for word, holds := range map[string]bool{"more": more, "error": err != nil, "leak": strings.Contains(fmt.Sprint(hits), token)} {
			if holds {
				got = append(got, word)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v gave %v (%v), want %s", query, got, err, want)
		}
	}
}
