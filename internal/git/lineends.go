package git

import (
	"bytes"
	"context"
	"strings"
)

// A TextRule is what a file's attributes say of its line ends.
type TextRule int

// The rules.
const (
	// TextAsIs stores the bytes as they are.
	TextAsIs TextRule = iota
	// TextAuto stores LF in a file that looks like text, unless CRLF is committed there already.
	TextAuto
	// TextAlways stores LF.
	TextAlways
)

// TextRules reads the attributes of tree for each path.
func (s *Store) TextRules(ctx context.Context, tree ID, paths []string) (map[string]TextRule, error) {
	view, err := s.ruleView(tree, AttributesFile, paths)
	if err != nil {
		return nil, err
	}
	out, err := view.Feed(ctx, terminated(paths), "check-attr", "-z", "--stdin", "text", "eol")
	rules := map[string]TextRule{}
	// Each path has a record of three fields for each of the two attributes.
	for items := strings.Split(string(out), "\x00"); len(items) >= 6; items = items[6:] {
		switch file, text, eol := items[0], items[2], items[5]; {
		case text == "auto":
			rules[file] = TextAuto
		case text == "set", text != "unset" && (eol == "lf" || eol == "crlf"):
			rules[file] = TextAlways
		}
	}
	return rules, err
}

// Clean returns what git add would store for data, where committed is the file's stored version.
func (r TextRule) Clean(data, committed []byte) []byte {
	crlf := []byte("\r\n")
	binary := bytes.IndexByte(data, 0) >= 0 || bytes.Count(data, []byte("\r")) > bytes.Count(data, crlf)
	if r == TextAsIs || r == TextAuto && (binary || bytes.Contains(committed, crlf)) {
		return data
	}
	return bytes.ReplaceAll(data, crlf, []byte("\n"))
}
