package scan

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// sensitiveNames are the names under which repositories keep what a person should review.
var sensitiveNames = []struct {
	reason string
	// folders are whole names, and files are words in the name of a source file.
	folders, files string
}{
	{
		"access control", "auth authn authz authentication authorization permissions permission_policies policies rbac rls acl guards security",
		"auth authn authz authentication authenticator authorization authorizer permission permissions rbac acl security ability",
	},
	{"money", "billing payment payments invoicing", ""},
	{"database migrations", "migrations migration migrate alembic", ""},
	{"deploys and CI", "infra infrastructure terraform deploy k8s helm", ""},
}

// maxPatterns is how many paths a rule lists one by one.
const maxPatterns = 12

func (s *Survey) addTrust() {
	var shipped, instructions, pipelines []string
	for _, file := range s.repo.Below(".") {
		role := project.RoleOf(file)
		switch {
		case !isWord("a"+file, "-_./@ ") || project.IsVendored(file) || project.IsFixture(file):
		case project.IsAgentInstructions(file):
			if dir := path.Dir(file); naming.Among(path.Base(dir), "rules instructions .clinerules") {
				file = dir + "/**"
			}
			instructions = appendNew(instructions, file)
		case strings.HasPrefix(file, ".github/workflows/"):
			pipelines = []string{".github/workflows/**"}
		case (role == project.Production || role == project.Configuration) && !project.IsAside(path.Dir(file)) && !isPresentation(file):
			shipped = append(shipped, file)
		}
	}
	for _, kind := range sensitiveNames {
		paths := sensitivePaths(shipped, kind.folders, kind.files)
		if strings.HasSuffix(kind.reason, "CI") {
			paths = append(paths, pipelines...)
		}
		s.addRule(kind.reason, paths)
	}
	s.addRule("agents' instructions", byName(instructions))
	if len(s.repo.Wanted("*.sql")) > 0 {
		rule := config.SensitiveRule{Content: []string{"DROP TABLE", "TRUNCATE TABLE"}, Reason: "destructive SQL"}
		s.Contract.Trust.Sensitive = append(s.Contract.Trust.Sensitive, rule)
	}
}

// isPresentation tells the files that only show things, and so enforce nothing.
func isPresentation(file string) bool {
	const extensions = ".html .css .scss .less .svg .png .jpg .po .mo .txt .tsx .jsx .vue .svelte .erb .tmpl .tpl .twig"
	const folders = "locale locales lang i18n static assets components gen generated"
	return naming.Among(path.Ext(file), extensions) || project.IsGenerated(file) || project.Under(file, folders)
}

func (s *Survey) addRule(reason string, paths []string) {
	rule := config.SensitiveRule{Reason: reason}
	for _, pattern := range paths {
		rule.Paths = append(rule.Paths, config.Pattern(pattern))
	}
	if len(paths) > 0 {
		s.Contract.Trust.Sensitive = append(s.Contract.Trust.Sensitive, rule)
	}
}

// sensitivePaths names the outermost folders with one of the names, and the source files elsewhere with one of the words.
func sensitivePaths(shipped []string, folderNames, fileWords string) []string {
	var dirs, named []string
	extensions := map[string][]string{}
	for _, file := range shipped {
		folders := strings.Split(path.Dir(file), "/")
		words := shell.Call{Words: naming.Words(path.Base(file))}
		if i := slices.IndexFunc(folders, func(name string) bool { return naming.Among(strings.ToLower(name), folderNames) }); i >= 0 {
			dirs = appendNew(dirs, path.Join(folders[:i+1]...)+"/**")
			extensions[folders[i]] = appendNew(extensions[folders[i]], path.Ext(file))
		} else if words.Has(fileWords) && project.IsCode(file) && !project.Under(file, "migrations migration migrate") {
			named = append(named, file)
		}
	}
	if len(dirs) > maxPatterns { // With their extensions, the names still pass over a folder of documents.
		dirs = nil
		for _, name := range sorted(extensions) {
			for _, extension := range extensions[name] {
				dirs = append(dirs, "**/"+name+"/**/*"+extension)
			}
		}
	}
	return append(dirs, byName(named)...)
}

// byName names each file, or where there are many, each of their names once.
func byName(all []string) (patterns []string) {
	for _, file := range all {
		namesake := func(other string) bool { return other != file && path.Base(other) == path.Base(file) }
		if len(all) > maxPatterns && slices.ContainsFunc(all, namesake) && !strings.HasSuffix(file, "*") {
			file = "**/" + path.Base(file)
		}
		patterns = appendNew(patterns, file)
	}
	return patterns
}
