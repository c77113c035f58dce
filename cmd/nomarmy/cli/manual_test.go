package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/nomarmy/nomarmy/internal/testkit/manual"
)

// Tables and sentences quote parts of commands, which can only be looked up.
func TestTheManualNamesOnlyVerbsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	parser, err := newParser(t.Context(), &verbs{})
	if err != nil {
		t.Fatal(err)
	}
	quote, verb := regexp.MustCompile("`nomarmy ([^`\n]+)`"), regexp.MustCompile(`^[a-z]+$`)
	for _, page := range manual.Pages(t, "../../..") {
		for _, match := range quote.FindAllStringSubmatch(page.Text, -1) {
			node := parser.Model.Node
			for word := range strings.FieldsSeq(match[1]) {
				known := true
				if flag, isFlag := strings.CutPrefix(word, "--"); isFlag {
					known = slices.ContainsFunc(slices.Concat(node.AllFlags(false)...), func(f *kong.Flag) bool { return f.Name == flag })
				} else if len(node.Children) > 0 && verb.MatchString(word) {
					i := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == word })
					if known = i >= 0; known {
						node = node.Children[i]
					}
				}
				if !known {
					t.Errorf("%s: %s has no %s", page.Path, match[0], word)
				}
			}
		}
	}
}
