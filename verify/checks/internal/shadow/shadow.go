// Package shadow finds new local code that takes the place of a dependency or of the standard library.
package shadow

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A finder names the outside module that a new file stands in for, if any.
type finder func(context.Context, *verify.Change, *verify.File) (string, error)

// unsearching makes a finder of a rule that needs only paths and manifests.
func unsearching(rule func(*verify.Change, *verify.File) string) finder {
	return func(_ context.Context, change *verify.Change, f *verify.File) (string, error) {
		return rule(change, f), nil
	}
}

// finders has nil for an ecosystem in which only a manifest can redirect an import.
var finders = map[syntax.Ecosystem]finder{
	syntax.PyPI:      pythonModule,
	syntax.NPM:       unsearching(nodeModule),
	syntax.RubyGems:  unsearching(rubyLibrary),
	syntax.Maven:     unsearching(javaPackage),
	syntax.Composer:  unsearching(phpNamespace),
	syntax.GoModules: nil,
	syntax.Cargo:     nil,
	syntax.NuGet:     dotNetNamespace,
}

// Find reports each outside module that the change shadows or redirects to a hollow folder.
func Find(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	var findings []verify.Finding
	seen := map[string]bool{"": true}
	for _, f := range change.Files {
		findings = append(findings, redirects(ctx, change, f)...)
		find := finders[syntax.LanguageOf(f.Path).Traits().Ecosystem]
		if find == nil || f.Status != verify.Added || project.IsFixture(f.Path) {
			continue
		}
		module, err := find(ctx, change, f)
		if err != nil {
			return findings, err
		}
		if !seen[module] {
			seen[module] = true
			findings = append(findings, fake(f.Path, fmt.Sprintf("a new file takes the place of %s, which comes from outside the project", module)))
		}
	}
	return findings, nil
}

func fake(file, message string) verify.Finding {
	return verify.Finding{Kind: verify.KindFakeModule, Level: verify.Review, Path: file, Message: message}
}

// dependsOn reports whether a manifest of the base around file has a dependency whose name starts with prefix, where "$" is the name's end.
func dependsOn(change *verify.Change, file string, ecosystem project.Ecosystem, prefix string) bool {
	return slices.ContainsFunc(project.ManifestsAround(change.Old, file, ecosystem), func(m project.Manifest) bool {
		return slices.ContainsFunc(m.Dependencies, func(d project.Dependency) bool { return strings.HasPrefix(d.Name+"$", prefix) })
	})
}

func nodeModule(change *verify.Change, f *verify.File) string {
	before, after, ok := strings.Cut("/"+f.Path, "/node_modules/")
	if !ok {
		return ""
	}
	parts := strings.Split(after, "/")
	name := strings.TrimSuffix(parts[0], ".js")
	if strings.HasPrefix(name, "@") && len(parts) > 1 {
		name += "/" + parts[1]
	}
	if source.Exists(change.Old, path.Join(".", before, "node_modules", name)) {
		return ""
	}
	return name
}

func rubyLibrary(change *verify.Change, f *verify.File) string {
	name := source.Stem(f.Path)
	if !naming.Among(path.Dir(f.Path), "lib spec test") {
		return ""
	}
	if naming.Among(name, "json yaml csv date time set logger securerandom digest openssl uri erb bigdecimal base64 timeout fileutils") ||
		dependsOn(change, f.Path, project.RubyGems, name+"$") {
		return name
	}
	return ""
}

func javaPackage(change *verify.Change, f *verify.File) string {
	_, folder, ok := strings.Cut(path.Dir(f.Path), "/java/")
	if !ok {
		_, folder, ok = strings.Cut(path.Dir(f.Path), "/kotlin/")
	}
	if !ok || source.Exists(change.Old, path.Dir(f.Path)) {
		return ""
	}
	parts := strings.Split(folder, "/")
	root := strings.TrimSuffix(path.Dir(f.Path), folder)
	if len(parts) < 2 {
		return ""
	}
	vendor := path.Join(parts[:2]...)
	if source.Exists(change.Old, root+vendor) || source.Exists(change.Old, strings.Replace(root, "/test/", "/main/", 1)+vendor) {
		return ""
	}
	group := strings.Join(parts[:2], ".")
	if naming.Among(parts[0], "java javax jakarta") || dependsOn(change, f.Path, project.Maven, group) && !ownsJava(change, root, vendor) {
		return strings.Join(parts, ".")
	}
	return ""
}

// ownsJava reports whether a sibling module of the project already uses the vendor's prefix.
func ownsJava(change *verify.Change, root, vendor string) bool {
	module, _, _ := strings.Cut(root, "src/")
	siblings, _ := fs.Glob(change.Old, path.Join(path.Dir(path.Clean(module)), "*/src/main/*", vendor))
	return len(siblings) > 0
}

// dotNetNamespace finds a file that declares the namespace of a package which the base references. Extension methods
// commonly do so, and take the place of nothing.
func dotNetNamespace(ctx context.Context, change *verify.Change, f *verify.File) (string, error) {
	facts := f.New.Facts(ctx)
	if facts == nil || !slices.ContainsFunc(facts.Definitions, func(d *syntax.Definition) bool {
		return d.Node.Is(syntax.Class) && !strings.HasSuffix(d.Name, "Extensions")
	}) {
		return "", nil
	}
	for _, n := range facts.Root.Children {
		if n.Form != syntax.Package {
			continue
		}
		name := n.Child(syntax.Name).Path()
		if dependsOn(change, f.Path, project.NuGet, name+"$") {
			return name, nil
		}
	}
	return "", nil
}

func phpNamespace(change *verify.Change, f *verify.File) string {
	_, rest, ok := strings.Cut(string(f.New.Text), "namespace ")
	vendor, rest, _ := strings.Cut(strings.ReplaceAll(rest, ";", `\`), `\`)
	if !ok || rest == "" || strings.ContainsAny(vendor, " \n") || project.IsVendored(f.Path) {
		return ""
	}
	if dependsOn(change, f.Path, project.Packagist, strings.ToLower(vendor)+"/") && !ownsPHP(change, f.Path, vendor) {
		return vendor
	}
	return ""
}

// ownsPHP reports whether the project loads its own classes under the vendor's namespace.
func ownsPHP(change *verify.Change, file, vendor string) bool {
	for _, dir := range source.Folders(file) {
		composer, _ := project.ParseComposer(project.ReaderOf(change.Old)(path.Join(dir, "composer.json")))
		for prefix := range composer.Namespaces {
			if strings.HasPrefix(prefix, vendor+`\`) {
				return true
			}
		}
	}
	return false
}

// hollow reports whether the files hold too little working code to be a real library.
func hollow(ctx context.Context, files ...*verify.File) bool {
	working, empty := 0, 0
	for _, f := range files {
		if facts := f.New.Facts(ctx); facts != nil {
			for _, d := range facts.Definitions {
				if !d.Node.Is(syntax.Function) {
					continue
				}
				work := source.Work(d.Body)
				if source.Placeholder(d.Body) || len(work) == 1 && !slices.ContainsFunc(work, func(n *syntax.Node) bool {
					return source.Any(n, func(c *syntax.Node) bool { return c.Is(syntax.Binary, syntax.If, syntax.Loop, syntax.Switch) })
				}) {
					empty++
				} else {
					working++
				}
			}
		}
	}
	return working <= empty && working < 5
}
