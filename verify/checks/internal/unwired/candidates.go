package unwired

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A convention lists what a language's runtime and frameworks call without naming it.
type convention struct {
	names    string // of functions
	methods  string
	prefixes string // of methods
	folders  string // whose classes and methods are discovered
	files    string // stems of files whose definitions are discovered
}

var conventions = map[syntax.Language]convention{
	syntax.Python: {
		names:    "main handler lambda_handler create_app setup upgrade downgrade load Command Migration Meta",
		methods:  "read write close flush process_request process_response process_view process_exception process_item",
		prefixes: "on_",
		folders:  "commands templatetags", files: "models admin apps conf settings fabfile wagtail_hooks",
	},
	syntax.JavaScript: {
		names: "main default handler constructor GET POST PUT PATCH DELETE HEAD OPTIONS getServerSideProps getStaticProps getStaticPaths " +
			"generateMetadata generateStaticParams middleware loader action load meta links activate deactivate up down",
		methods:  "toJSON toString valueOf then render next",
		prefixes: "componentDid componentWill ngOn ngAfter",
	},
	syntax.Go: {
		names: "main init _",
		methods: "String GoString Error Unwrap Is As Format Len Less Swap Push Pop Read Write Close Seek Flush ServeHTTP RoundTrip Scan Value Set " +
			"LogValue TableName ReadFrom WriteTo Open Timeout Validate",
		prefixes: "Marshal Unmarshal Gob Before After",
	},
	syntax.Rust: {names: "main"},
	syntax.Java: {
		names: "main", methods: "toString equals hashCode compareTo close run call readObject writeObject readResolve",
	},
	syntax.Ruby: {
		names:    "initialize ClassMethods",
		methods:  "call each inspect hash eql? perform method_missing respond_to_missing? included extended inherited as_json coerce up down change",
		prefixes: "to_", folders: "controllers policies channels generators serializers validators initializers",
	},
	syntax.PHP: {
		methods: "handle boot register rules authorize jsonSerialize up down", prefixes: "__ scope",
		folders: "controller controllers commands command policies providers listeners eventsubscriber seeders factories",
	},
}

// inertDecorators register nothing, so they do not wire what they decorate.
const inertDecorators = "staticmethod classmethod dataclass cache lru_cache contextmanager total_ordering " +
	"derive inline must_use doc allow SuppressWarnings Nullable NonNull"

func newDefinitions(files []source.File) []*candidate {
	lostNames, lostShapes := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		kept := qualifiedNames(f.After)
		for _, d := range f.Before.Definitions {
			if !kept[d.Qualified] {
				lostNames[d.Name], lostShapes[shape(d)] = true, true
			}
		}
	}
	var candidates []*candidate
	for _, f := range files {
		if source.Under(f.Path, "migrations migrate examples example testing") || source.Holds(f.Path, ".d.ts .stories. .pyi .pb.go _pb2") || supportsTests(f.Path) {
			continue
		}
		old, reflection := qualifiedNames(f.Before), sync.OnceValue(func() reflective { return reflectionIn(f.After.Source) })
		whole := map[string]bool{} // new classes stand for their methods
		for _, d := range f.After.Definitions {
			if old[d.Qualified] || whole[d.Owner] {
				continue
			}
			whole[d.Name] = d.Node.Is(syntax.Class) && !namespace(d)
			if !lostNames[d.Name] && !namespace(d) && callable(f, d) && !discovered(f, d, reflection()) && (len(lostShapes) == 0 || !lostShapes[shape(d)]) {
				candidates = append(candidates, &candidate{file: f, Definition: d, reflection: reflection()})
			}
		}
	}
	return candidates
}

// supportsTests reports whether a shipped file is there for tests to use, as TestClock.java is.
func supportsTests(file string) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(source.Stem(file)), "test")
	return ok && (naming.Among(rest, "ing utils helpers") || rest != "" && !unicode.IsLower(rune(source.Stem(file)[len("test")])))
}

func qualifiedNames(f *syntax.File) map[string]bool {
	names := map[string]bool{}
	for _, d := range f.Definitions {
		names[d.Qualified] = true
	}
	return names
}

func shape(d *syntax.Definition) string {
	if d.Body == nil {
		return ""
	}
	return strings.ReplaceAll(d.Body.Shape(), d.Name, "")
}

func namespace(d *syntax.Definition) bool {
	return naming.Among(d.Node.Type, "module mod_item internal_module namespace_definition")
}

// callable leaves out what is local, abstract, a mere type, or a value in an object.
func callable(f source.File, d *syntax.Definition) bool {
	return (d.Body != nil || d.Node.Is(syntax.Class)) && word(d.Name) != "" && source.InWord(rune(word(d.Name)[0])) && !f.After.InTestOnly(d.Node.Span) &&
		d.Node.Enclosing(syntax.Function, syntax.Map, syntax.Call) == nil && !source.Holds(d.Node.Type, "interface type_alias") &&
		(d.Owner == "" || !d.Node.Parent.Is(syntax.Assign) || d.Node.Enclosing(syntax.Class) != nil)
}

// discovered reports whether a runtime, an interface or a framework may reach d without its name.
func discovered(f source.File, d *syntax.Definition, reflection reflective) bool {
	c := conventions[source.Family(f.Path)]
	if naming.Among(d.Name, c.names) || strings.HasPrefix(d.Name, "__") && strings.HasSuffix(d.Name, "__") ||
		d.Node.Has("default") || d.Node.Has("extern") || d.Name == d.Owner || registered(d.Node) || reflection.dispatches(d.Name) {
		return true
	}
	byPlace := source.Under(f.Path, c.folders) || naming.Among(source.Stem(f.Path), c.files)
	if d.Node.Is(syntax.Class) {
		byPlace = byPlace || reflection.listsSubclasses
		return byPlace && len(d.Implements) > 0 || source.Any(d.Node, func(n *syntax.Node) bool {
			return n.Is(syntax.Function) && (n.Name() == "main" || registered(n))
		})
	}
	if d.Owner == "" {
		return reflection.exported[d.Name]
	}
	// Java marks its overrides; elsewhere any visible method of a subclass may be one.
	overrides := len(d.Implements) > 0 && f.After.Language != syntax.Java && !d.Node.Has("private") && !naming.Among(d.Implements[0], "object ApplicationRecord")
	return overrides || accessor(d) || byPlace && d.Exported || naming.Among(d.Name, c.methods) ||
		slices.ContainsFunc(strings.Fields(c.prefixes), func(prefix string) bool { return strings.HasPrefix(d.Name, prefix) })
}

// accessor reports whether d is a getter or setter, which serialisers and templates reach by its field's name.
func accessor(d *syntax.Definition) bool {
	if language := d.Node.File().Language; language != syntax.Java && language != syntax.PHP {
		return false
	}
	verb := d.Name[:max(strings.IndexFunc(d.Name, unicode.IsUpper), 0)]
	return naming.Among(verb, "get is has") && len(d.Parameters) == 0 || verb == "set" && len(d.Parameters) == 1 || strings.HasSuffix(d.Name, "Attribute")
}

func registered(n *syntax.Node) bool {
	return slices.ContainsFunc(n.Decorators(), func(d *syntax.Node) bool {
		return !naming.Among(d.Name(), inertDecorators) && (d.Parent == n && n.Enclosing(syntax.Class) == nil || !naming.Among(d.Name(), "property setter"))
	})
}
