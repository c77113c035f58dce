package dependencies

import (
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// An ecosystem says how imports name packages there. Where they do not, as in Maven, it has only common names.
type ecosystem struct {
	// common are the packages that look-alikes imitate, with the honest packages that are one slip from them.
	common string
	// imported gives the outside package that an import needs, or "".
	imported func(syntax.Imported) string
	// provides reports whether a declared package brings an imported one.
	provides func(declared, imported string) bool
}

func ecosystemOf(name project.Ecosystem) ecosystem {
	switch name {
	case project.NPM:
		return ecosystem{commonNPM, npmPackage, func(declared, imported string) bool {
			return declared == imported || declared == "@types/"+strings.ReplaceAll(strings.TrimPrefix(imported, "@"), "/", "__")
		}}
	case project.PyPI:
		return ecosystem{commonPyPI, pythonPackage, providesPython}
	case project.GoModules:
		return ecosystem{commonGo, goPackage, func(declared, imported string) bool { return strings.HasPrefix(imported+"/", declared+"/") }}
	case project.Crates:
		return ecosystem{commonCrates, crate, sharesName}
	case project.RubyGems:
		return ecosystem{commonGems, gem, sharesName}
	case project.Maven:
		return ecosystem{common: commonMaven}
	case project.Packagist:
		return ecosystem{common: commonPackagist}
	case project.NuGet:
		return ecosystem{common: commonNuGet}
	}
	return ecosystem{}
}

func npmPackage(i syntax.Imported) string {
	parts := strings.Split(i.Module, "/")
	if i.Module == "" || strings.ContainsAny(i.Module[:1], "./#~$_") || strings.ContainsAny(i.Module, ":!?{ ") || parts[0] == "@" ||
		naming.Among(parts[0], nodeModules) || parts[0] != strings.ToLower(parts[0]) {
		return ""
	}
	if strings.HasPrefix(i.Module, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

func pythonPackage(i syntax.Imported) string {
	root, _, _ := strings.Cut(i.Module, ".")
	if strings.HasPrefix(root, "_") || naming.Among(root, pythonStandard) {
		return ""
	}
	return root
}

// Distribution gives the name under which a Python module is published.
func Distribution(module string) string {
	for pair := range strings.FieldsSeq(distributions) {
		if name, ok := strings.CutPrefix(pair, module+"="); ok {
			return name
		}
	}
	return module
}

func providesPython(declared, imported string) bool {
	declared = project.PyPI.Normal(declared)
	for group := range strings.SplitSeq(pythonCompanions, "; ") {
		if parent, brought, _ := strings.Cut(group, ": "); parent == declared && naming.Among(imported, brought) {
			return true
		}
	}
	return sharesName(declared, imported) || sharesName(declared, Distribution(imported))
}

// sharesName reports whether a package is named after a module, as python-dotenv is after dotenv.
func sharesName(declared, imported string) bool {
	bare := func(name string) string { return strings.Join(naming.Words(name), "") }
	return strings.Contains(bare(declared), bare(imported))
}

func goPackage(i syntax.Imported) string {
	if host, _, _ := strings.Cut(i.Module, "/"); !strings.Contains(strings.Trim(host, "."), ".") {
		return ""
	}
	return i.Module
}

func crate(i syntax.Imported) string {
	root, _, _ := strings.Cut(strings.TrimPrefix(i.Module, "::"), "::")
	if naming.Among(root, "std core alloc crate self super proc_macro test") || strings.ContainsFunc(root, unicode.IsUpper) ||
		i.Node.Enclosing(syntax.Class) != nil {
		return ""
	}
	return root
}

func gem(i syntax.Imported) string {
	root, _, _ := strings.Cut(i.Module, "/")
	if i.Node.Name() != "require" || strings.ContainsAny(root, ".#") || naming.Among(root, rubyStandard) {
		return ""
	}
	return root
}
