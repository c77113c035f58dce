package naming_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/naming"
)

func TestWordSearchesAgreeWithThePlainOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func(letters string, most int) string {
		data := make([]byte, random.IntN(most+1))
		for i := range data {
			data[i] = letters[random.IntN(len(letters))]
		}
		return string(data)
	}
	for range 3000 {
		list, a, b := text("ab_. ", 12), text("ab. ", 3), "a"+text("ab_", 3)
		if got, want := naming.Among(a, list), slices.Contains(strings.Fields(list), a); got != want {
			t.Errorf("Among(%q, %q) = %v", a, list, got)
		}
		a += "b"
		want := regexp.MustCompile(`(^|\W)(` + regexp.QuoteMeta(a) + "|" + b + `)($|\W)`).MatchString(list)
		if got := naming.NewFinder([]string{a, "", b}).InText([]byte(list)); got != want {
			t.Errorf("%q or %q in %q: %v", a, b, list, got)
		}
	}
	if naming.NewFinder([]string{"a"}).InText([]byte("a \x00")) {
		t.Error("a binary file was searched")
	}
}
