package project

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path"
	"strings"

	"gopkg.in/yaml.v3"
)

// A NodeLock is the lockfile of npm, pnpm, Yarn or bun.
type NodeLock struct {
	// Version is that of the format, where the manager's release depends on it. It is "" for Yarn 1.
	Version string
	Entries []NodeLockEntry
}

// A NodeLockEntry is one locked package.
type NodeLockEntry struct {
	// Name is the name that it is installed under, and Package the one that it is fetched by, if that differs.
	Name, Package string
	// Spec is the range that asked for it (Yarn), and Resolved what it stands for (bun): a version, or a protocol and a place.
	Spec, Resolved string
	// Places are the values that a manager could take for its address. Some are only versions or hashes.
	Places []string
	// Repository is set if the lockfile says outright that it comes from version control.
	Repository bool
}

var (
	errLockSyntax = errors.New("it is not well-formed")
	errLockBinary = errors.New("it is binary (bun install --save-text-lockfile converts it)")
)

func nodeLockParser(name string) func(data []byte) (NodeLock, error) {
	switch name {
	case "package-lock.json", "npm-shrinkwrap.json":
		return parseNPMLock
	case "pnpm-lock.yaml":
		return parsePNPMLock
	case "yarn.lock":
		return parseYarnLock
	case "bun.lock":
		return parseBunLock
	case "bun.lockb":
		return func([]byte) (NodeLock, error) { return NodeLock{}, errLockBinary }
	}
	return nil
}

// IsNodeLock reports whether [ParseNodeLock] reads a file of this name.
func IsNodeLock(file string) bool { return nodeLockParser(path.Base(file)) != nil }

// ParseNodeLock reads a lockfile. Any other file has no entries.
func ParseNodeLock(file string, data []byte) (NodeLock, error) {
	if parse := nodeLockParser(path.Base(file)); parse != nil {
		return parse(data)
	}
	return NodeLock{}, nil
}

func nodeLockManifest(file string, data []byte) (m Manifest, err error) {
	lock, err := ParseNodeLock(file, data)
	for _, entry := range lock.Entries {
		if entry.Name != "" {
			m.Dependencies = append(m.Dependencies, Dependency{Name: entry.Name, Package: entry.Package, Indirect: true})
		}
	}
	return m, err
}

func parseNPMLock(data []byte) (lock NodeLock, err error) {
	var top map[string]any
	if json.Unmarshal([]byte(Text(data)), &top) != nil {
		return lock, errLockSyntax
	}
	var visit func(table any)
	visit = func(table any) {
		entries, _ := table.(map[string]any)
		for _, key := range keysInOrder(entries) {
			fields, _ := entries[key].(map[string]any)
			if at := strings.LastIndex(key, "node_modules/"); at >= 0 {
				key = key[at+len("node_modules/"):]
			}
			resolved, _ := fields["resolved"].(string)
			version, _ := fields["version"].(string)
			if fields != nil {
				lock.Entries = append(lock.Entries, NodeLockEntry{Name: key, Places: []string{resolved, version}})
			}
			visit(fields["dependencies"])
		}
	}
	visit(top["packages"])
	visit(top["dependencies"])
	return lock, nil
}

// PNPMLockVersion reads only the format of a pnpm-lock.yaml, which can take a second to parse whole.
func PNPMLockVersion(data []byte) string {
	_, rest, _ := bytes.Cut(data, []byte("lockfileVersion:"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return strings.Trim(string(line), " '\"\r")
}

func parsePNPMLock(data []byte) (NodeLock, error) {
	lock := NodeLock{Version: PNPMLockVersion(data)}
	for documents := yaml.NewDecoder(strings.NewReader(Text(data))); ; {
		var document struct {
			Packages map[string]struct {
				Name       string
				Resolution struct{ Type, Tarball, Repo string }
			}
		}
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return lock, nil
		} else if err != nil {
			return lock, errLockSyntax
		}
		for _, key := range keysInOrder(document.Packages) {
			p := document.Packages[key]
			lock.Entries = append(lock.Entries, NodeLockEntry{
				Name: cmp.Or(p.Name, pnpmKeyName(key)), Places: []string{p.Resolution.Tarball},
				Repository: p.Resolution.Repo != "" || p.Resolution.Type != "" && p.Resolution.Type != "directory",
			})
		}
	}
}

// pnpmKeyName reads "name@1.0.0", and the "/name/1.0.0" of format 5.
func pnpmKeyName(key string) string {
	name, _ := SplitNPMName(strings.TrimPrefix(key, "/"))
	parts, length := strings.Split(name, "/"), 1
	if strings.HasPrefix(name, "@") {
		length = 2
	}
	return strings.Join(parts[:min(length, len(parts))], "/")
}

// parseYarnLock gives an entry for each name that a package goes by, with every word of its body as a place.
func parseYarnLock(data []byte) (lock NodeLock, err error) {
	first, metadata := 0, false
	separators := strings.NewReplacer(`"`, " ", ",", " ")
	for line := range strings.Lines(Text(data)) {
		words := strings.Fields(separators.Replace(line))
		switch {
		case len(words) == 0 || words[0][0] == '#':
		case strings.Contains(line, `\`):
			err = errLockSyntax
		case line[0] != ' ':
			first, metadata = len(lock.Entries), words[0] == "__metadata:"
			for pattern := range strings.SplitSeq(strings.TrimRight(line, ": \n"), ",") {
				name, spec := SplitNPMName(strings.Trim(pattern, `" `))
				lock.Entries = append(lock.Entries, NodeLockEntry{Name: name, Spec: spec, Package: npmAlias(spec)})
			}
		case metadata && len(words) == 2 && words[0] == "version:":
			lock.Version = words[1]
		default:
			for i := first; i < len(lock.Entries); i++ {
				for _, word := range words {
					lock.Entries[i].Places = append(lock.Entries[i].Places, strings.TrimSuffix(word, ":"))
				}
			}
		}
	}
	return lock, err
}

// parseBunLock reads tokens, so that a repeated key hides nothing. An entry is a list that starts with "name@version" and the address.
func parseBunLock(data []byte) (lock NodeLock, err error) {
	plain, err := withoutComments(data)
	if err != nil {
		return lock, errLockSyntax
	}
	const pastAddress = 2
	position := pastAddress
	for tokens := json.NewDecoder(bytes.NewReader(plain)); ; position++ {
		token, err := tokens.Token()
		if err != nil {
			return lock, nil //nolint:nilerr // Valid text fails only at its end.
		}
		switch value, isText := token.(string); {
		case token == json.Delim('['):
			position = -1
		case isText && position == 0:
			name, resolved := SplitNPMName(value)
			lock.Entries = append(lock.Entries, NodeLockEntry{Name: name, Resolved: resolved})
		case isText && position == 1 && len(lock.Entries) > 0:
			last := &lock.Entries[len(lock.Entries)-1]
			last.Places = append(last.Places, value)
		}
	}
}
