package markdown_test

import (
	"testing"

	"github.com/nomarmy/nomarmy/internal/text/markdown"
)

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{markdown.Text("Mend add (v1.2), re-run"), "Mend add (v1.2), re-run"},
		{markdown.Text("<img src=x> | **b**\n\n![a](b) &amp;"), `\<img src=x\> \| \*\*b\*\* \!\[a\](b) \&amp;`},
		{markdown.Text("@team fixes #12 https://example.com/a|b"), "`@team` fixes `#12` `https://example.com/a\\|b`"},
		{markdown.Text("the guard on `user.is_staff or @x`, and `<b>`"), "the guard on `user.is_staff or @x`, and `<b>`"},
		{markdown.Text("`a|b` `c`d` `<i>"), "\\`a\\|b\\` \\`c\\`d\\` \\`\\<i\\>"},
		{markdown.Text("1. first"), `1\. first`},
		{markdown.Code("`a``\n"), "``` `a``\\n ```"},
		{markdown.Block("```\n# out"), "````\n```\n# out\n````\n"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}
