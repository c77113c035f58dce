package install

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/sandbox"
)

// Inputs reads those of the files that the tree has.
func (r Request) Inputs(paths ...string) (inputs []sandbox.File) {
	for _, file := range paths {
		if r.Has(file) {
			inputs = append(inputs, sandbox.File{Path: file, Mode: 0o644, Data: r.Read(file)})
		}
	}
	return inputs
}

var quotedPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`["'](?:[$#]\{?[\w.]+\}?/|<rootDir>/)?([\w.][\w./-]*)["']`)
})

// maxMentioned bounds the search through scripts that name each other.
const maxMentioned = 200

// Mentioned lists the files that scripts name in a string, from their own folder or from root, with one of the endings or none.
// It goes on through the files that have such an ending.
func (r Request) Mentioned(root string, scripts []string, endings ...string) (found []string) {
	for queue := slices.Clone(scripts); len(queue) > 0 && len(found) < maxMentioned; queue = queue[1:] {
		for _, match := range quotedPath().FindAllStringSubmatch(r.Text(queue[0]), -1) {
			names := []string{match[1]}
			for _, ending := range endings {
				names = append(names, match[1]+ending)
			}
			for _, file := range []string{r.First(path.Dir(queue[0]), names...), r.First(root, names...)} {
				if file == "" || slices.Contains(found, file) || slices.Contains(scripts, file) {
					continue
				}
				found = append(found, file)
				if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(file, ending) }) {
					queue = append(queue, file)
				}
			}
		}
	}
	return found
}

// AnyVersion replaces a project's own version in the files that an install sees, so that a release installs nothing.
const AnyVersion = "0.0.0"

var tomlVersion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(\[(?:project|tool\.poetry|package|workspace\.package)\]\s*\n(?:[^\[\n].*\n|\n)*?version\s*=\s*)["'][^"'\n]*["']`)
})

// UnversionTOML gives [AnyVersion] to the repository's own packages, in TOML manifests and in the lockfile that lists them by name.
func UnversionTOML(inputs []sandbox.File, lockfile string, names []string) {
	for i, file := range inputs {
		if path.Ext(file.Path) == ".toml" {
			inputs[i].Data = tomlVersion().ReplaceAll(file.Data, []byte(`${1}"`+AnyVersion+`"`))
		} else if path.Base(file.Path) == lockfile {
			inputs[i].Data = unversionLock(file.Data, names)
		}
	}
}

func unversionLock(data []byte, names []string) []byte {
	const start = "[[package]]"
	entries := bytes.Split(data, []byte(start))
	for i, entry := range entries {
		lines := strings.SplitAfterN(string(entry), "\n", 4)
		if len(lines) < 3 || !strings.HasPrefix(lines[2], "version = ") {
			continue
		}
		name := strings.Trim(strings.TrimPrefix(lines[1], "name = "), "\"\r\n")
		published := bytes.Contains(entry, []byte("\nsource = \"")) || bytes.Contains(entry, []byte("\nsource = { registry"))
		if slices.Contains(names, name) && !published {
			lines[2] = `version = "` + AnyVersion + "\"\n"
			entries[i] = []byte(strings.Join(lines, ""))
		}
	}
	return bytes.Join(entries, []byte(start))
}

// Runnable is [Request.Inputs] for a command that may run any of the files that is a script.
func (r Request) Runnable(paths ...string) []sandbox.File {
	inputs := r.Inputs(paths...)
	for i, file := range inputs {
		if bytes.HasPrefix(file.Data, []byte("#!")) {
			inputs[i].Mode = 0o755
		}
	}
	return inputs
}
