package linediff_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nomarmy/nomarmy/internal/text/linediff"
)

// The lines include those that a diff parser could take for its own syntax.
func TestHunksTurnOldIntoNew(t *testing.T) {
	line := rapid.SampledFrom([]string{
		"a\n", "b\n", "a\r\n", "\n", "-- x\n", "++ y\n", "@@ -1 +1 @@\n", "diff --git a b\n", "\\ z\n", "\x00\n", "no end",
	})
	text := func(seed int) string { return strings.Join(rapid.SliceOfN(line, 0, 30).Example(seed), "") }
	for seed := range 300 {
		// What both share lies between the edits, so that there are several.
		const shared = "\n1\n2\n3\n4\n5\n6\n7\n8\n"
		middle := shared[:seed%len(shared)]
		before, after := text(4*seed)+middle+text(4*seed+1), text(4*seed+2)+middle+text(4*seed+3)
		lines, want := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
		hunks := linediff.Hunks([]byte(before), []byte(after))
		for _, h := range slices.Backward(hunks) {
			lines = slices.Replace(lines, h.Old.Start-1, h.Old.Start-1+h.Old.Count, want[h.New.Start-1:][:h.New.Count]...)
		}
		if !slices.Equal(lines, want) {
			t.Errorf("%q with %v gives %q, not %q", before, hunks, lines, want)
		}
	}
}
