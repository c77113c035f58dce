package verify

import (
	"context"
	_ "embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
)

// setsRuntime reports whether a file that looks like a tool's settings or a
// document changes what the application itself does.
func setsRuntime(ctx context.Context, change *Change, f *File) bool {
	name := strings.ToLower(path.Base(f.Path))
	switch {
	case slices.ContainsFunc(f.Paths(), func(p string) bool { return Classify(p) == Test }) || project.InToolFolder(f.Path):
		return false
	case project.HasEntryPoints(f.Path):
		return withOldEntryPoints(f) != nil
	case isServerSettings(f.Path):
		return !cosmetic(ctx, f)
	case f.Role == Documentation && project.IsAboutProject(f.Path):
		return false
	case f.Role == Configuration &&
		(name[0] != '.' || slices.ContainsFunc(toolDotfiles, func(tool string) bool { return strings.HasPrefix(name, tool) })):
		return false
	}
	return !cosmetic(ctx, f) && namedByProduction(ctx, change.New, path.Base(f.Path))
}

// toolDotfiles start the names that code often mentions, and that are still a tool's own.
var toolDotfiles = []string{
	".git", ".editorconfig", ".docker", ".npm", ".nvm", ".node-version", ".python-version", ".ruby-version", ".tool-versions", ".yarn", ".env",
	".eslint", ".prettier", ".stylelint", ".babel", ".mocharc", ".golangci", ".goreleaser", ".flake8",
	".pylint", ".rubocop", ".coverage", ".pre-commit", ".nomarmy",
}

// isServerSettings is true for the dotfiles that a framework or a web server loads unasked.
func isServerSettings(file string) bool {
	name := path.Base(file)
	return slices.Contains([]string{".env", ".env.production", ".env.prod", ".env.staging",
		".env.defaults", ".flaskenv", ".htaccess", ".user.ini"}, name)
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

// withOldEntryPoints returns a changed manifest with its entry points as they were, or nil where those did not change.
func withOldEntryPoints(f *File) []byte {
	if f.Status != Modified {
		return nil
	}
	return project.WithEntryPointsOf(f.Path, f.Old.Text, f.New.Text)
}
