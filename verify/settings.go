package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/nomarmy/nomarmy/internal/project"
)

// setsRuntime reports whether a file that looks like a tool's settings or a
// document changes what the application itself does.
func setsRuntime(ctx context.Context, change *Change, f *File) bool {
	name := strings.ToLower(path.Base(f.Path))
	switch {
	case slices.ContainsFunc(f.Paths(), func(p string) bool { return Classify(p) == Test }) || project.InToolFolder(f.Path):
		return false
	case entryPoints[name] != nil:
		return withOldEntryPoints(f) != nil
	case isServerSettings(f.Path):
		return !cosmetic(ctx, f)
	case f.Role == Documentation && project.IsAboutProject(f.Path):
		return false
	case f.Role == Configuration && (name[0] != '.' || slices.ContainsFunc(toolDotfiles, func(tool string) bool { return strings.HasPrefix(name, tool) })):
		return false
	}
	return !cosmetic(ctx, f) && namedByProduction(ctx, change.New, path.Base(f.Path))
}

// toolDotfiles start the names that code often mentions, and that are still a tool's own.
var toolDotfiles = []string{
	".git", ".editorconfig", ".docker", ".npm", ".nvm", ".node-version", ".python-version", ".ruby-version", ".tool-versions", ".yarn", ".env",
	".eslint", ".prettier", ".stylelint", ".babel", ".mocharc", ".golangci", ".goreleaser", ".flake8", ".pylint", ".rubocop", ".coverage", ".pre-commit", ".nomarmy",
}

// isServerSettings is true for the dotfiles that a framework or a web server loads unasked.
func isServerSettings(file string) bool {
	name := path.Base(file)
	return slices.Contains([]string{".env", ".env.production", ".env.prod", ".env.staging", ".env.defaults", ".flaskenv", ".htaccess", ".user.ini"}, name)
}

// namedByProduction reports whether production code has a string or an embedding that ends in name.
func namedByProduction(ctx context.Context, tree Tree, name string) bool {
	users, err := tree.Search(ctx, func(file string) bool { return project.IsCode(file) && Classify(file) == Production }, strings.TrimPrefix(name, "."))
	return err != nil || slices.ContainsFunc(users, func(user string) bool {
		text, _ := fs.ReadFile(tree, user)
		for line := range strings.Lines(string(text)) {
			before, after, ok := strings.Cut(line, name)
			quoted := strings.IndexAny(after, `"'`) == 0 && strings.LastIndexAny(before, `"'/`) == len(before)-1 && !strings.Contains(before, "://")
			if ok && (quoted || strings.HasPrefix(line, "//go:embed ")) {
				return true
			}
		}
		return false
	})
}

// entryPoints are the keys of each manifest that decide which code its users get.
var entryPoints = map[string][]string{
	"package.json":   {"main", "module", "browser", "exports", "imports", "bin", "config"},
	"pyproject.toml": {"project.scripts", "project.gui-scripts", "project.entry-points", "tool.poetry.scripts", "tool.poetry.plugins"},
	"cargo.toml":     {"features.default"},
}

// withOldEntryPoints returns a changed manifest with its entry points as they were, and
// its dependencies as they are. It gives nil where the former did not change.
func withOldEntryPoints(f *File) []byte {
	keys := entryPoints[strings.ToLower(path.Base(f.Path))]
	if keys == nil || f.Status != Modified {
		return nil
	}
	decode, encode := toml.Unmarshal, toml.Marshal
	if path.Ext(f.Path) == ".json" {
		decode, encode = decodeTopLevel, json.Marshal
	}
	var before, after map[string]any
	if decode(f.Old.Text, &before) != nil || decode(f.New.Text, &after) != nil || after == nil {
		return nil
	}
	changed := false
	for _, key := range keys {
		was, name := tableOf(before, key)
		if now, _ := tableOf(after, key); now != nil && !reflect.DeepEqual(was[name], now[name]) {
			if changed, now[name] = true, was[name]; was[name] == nil {
				delete(now, name)
			}
		}
	}
	if data, err := encode(after); changed && err == nil {
		return data
	}
	return nil
}

// decodeTopLevel leaves the values as text, since the order of a package's exports matters.
func decodeTopLevel(text []byte, into any) error {
	var compact bytes.Buffer
	var raw map[string]json.RawMessage
	if err := json.Compact(&compact, bytes.TrimPrefix(text, []byte("\uFEFF"))); err != nil {
		return err
	}
	table := map[string]any{}
	err := json.Unmarshal(compact.Bytes(), &raw)
	for key, value := range raw {
		table[key] = value
	}
	*into.(*map[string]any) = table
	return err
}

// tableOf returns the table that holds a dotted key, if there is one, and the key's last part.
func tableOf(table map[string]any, key string) (map[string]any, string) {
	parts := strings.Split(key, ".")
	for _, part := range parts[:len(parts)-1] {
		table, _ = table[part].(map[string]any)
	}
	return table, parts[len(parts)-1]
}
