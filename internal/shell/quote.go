package shell

import (
	"io/fs"
	"path"
	"strings"
	"unicode"
)

// Quote makes each word one literal word of a shell script.
func Quote(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./@:,+="
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Folder quotes a relative path so that no command takes it for an option.
func Folder(dir string) string {
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	return Quote(dir)
}

// In returns a script that runs all of script in dir, and none of it if dir is missing.
func In(dir, script string) string {
	switch {
	case dir == "." || dir == "":
		return script
	case strings.ContainsAny(strings.ReplaceAll(script, "&&", ""), ";&|\n"):
		return "cd " + Folder(dir) + " || exit\n" + script
	}
	return "cd " + Folder(dir) + " && " + script
}

// Unsplit spells a path of tree so that an unquoted variable expands to exactly that
// file, as one word and never as an option. A character that would split the
// word or start a command becomes a glob, which the shell turns back into it.
func Unsplit(tree fs.FS, file string) string {
	if strings.IndexAny(file, "-@+") == 0 {
		file = "./" + file
	}
	unsafe := func(r rune) bool {
		return r <= unicode.MaxASCII && (r <= ' ' || strings.ContainsRune("*?;&|<>`$'\"\\\x7f", r))
	}
	if !strings.ContainsFunc(file, unsafe) && !matchesAsGlob(tree, file) {
		return file
	}
	var word strings.Builder
	for _, b := range []byte(file) {
		switch {
		case b == '[':
			word.WriteString("[[]")
		case unsafe(rune(b)):
			word.WriteByte('?')
		default:
			word.WriteByte(b)
		}
	}
	return word.String()
}

func matchesAsGlob(tree fs.FS, file string) bool {
	if !strings.Contains(file, "[") {
		return false
	}
	others, _ := fs.Glob(tree, path.Clean(file)) // a bad pattern names nothing
	return len(others) > 0
}
