package syntax

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"

	"github.com/nomarmy/nomarmy/internal/naming"
)

func javaScriptLanguage() *language {
	return &language{
		files: ".js .jsx .mjs .cjs", interpreters: "node nodejs zx",
		grammar: sync.OnceValue(javaScriptGrammar), traits: javaScriptTraits(),
	}
}

func typeScriptLanguage() *language {
	return &language{
		files: ".ts .mts .cts", interpreters: "deno bun tsx ts-node",
		grammar: sync.OnceValue(typeScriptGrammar), traits: typeScriptTraits(),
	}
}

func tsxLanguage() *language {
	return &language{files: ".tsx", grammar: sync.OnceValue(tsxGrammar), traits: typeScriptTraits()}
}

func javaScriptTraits() Traits {
	return Traits{
		Family: JavaScript, Ecosystem: NPM, Errors: Thrown, CompilerAttributes: "",
		Truthiness: true, NeedsAwait: true, BreakLeavesSwitch: true, Redefines: true, BareReturnAdmits: true,
		Docstrings: false, LastValue: false, SemicolonDiscards: false, BareCalls: false, NamedArguments: false, ComputedKeys: false,
		OpenClasses: false, Templates: false, GuardsByType: false, CriteriaCalls: false,
		Flow: Flow{
			CasesFallThrough: true, Labels: true, BlockScopes: true,
			ExhaustiveSwitch: false, LambdaLastValue: false, BlocksReturn: false, OwnLocals: false,
		},
		ErasedTypes: true,
		Names: Names{
			Constructor:        "constructor",
			MissingIsUndefined: true, DefaultExports: true, Promotes: true,
			FolderIsModule: false, ImportsByPackage: false, ImportsPassOn: false, Submodules: false, SharedFolder: false, SharedScope: false,
			ImplicitSelf: false, NestedScopes: false, SeparateCalls: false, DetachedMethods: false,
		},
		EntryPoints: EntryPoints{
			Functions: "main default handler constructor GET POST PUT PATCH DELETE HEAD OPTIONS getServerSideProps getStaticProps " +
				"getStaticPaths generateMetadata generateStaticParams middleware loader action load meta links activate deactivate up " +
				"down",
			Methods: "toJSON toString valueOf then render next", Prefixes: "componentDid componentWill ngOn ngAfter",
			Initializer: "", Folders: "", Files: "",
			MarksOverrides: false, Accessors: false,
		},
		Testing: Testing{
			Hidden: neverHidden, ToleranceAt: 0,
			Asserters: "t", BareAsserts: "equal strictequal deepequal deepstrictequal notequal notstrictequal ok throws rejects",
			Handles: "", AssertPrefixes: "", Verifiers: "", OwnSkips: "", TableCalls: "",
			SkipsByCall: true, SkipTakesCondition: true,
			Inline: false, Subtests: false, BuildConstraints: false, Examples: false, DocTags: false, ExpectedFirst: false,
			BoundFirst: false, PartFirst: false,
			MessageFirst: false, MessageLast: false, RaisesTakesCallable: false, TextRows: false, LabelledRows: false,
		},
		Spelling: Spelling{
			Zero: alwaysZero("undefined"), Nonzero: nonzeroOr("1", ""), True: "true", False: "false", Not: "!", NotIn: "",
			Always: "if (true) { %s; }", Dropped: "void 0", UnusedIsError: false, Directives: []string{"#!", "@jsx"},
			Probes: javaScriptProbes,
		},
	}
}

func javaScriptProbes() Probing {
	return Probing{
		Call: "nomarmyProbe$FILE($SITE)", Tail: "\n// @ts-ignore\n" + oneLine(probeCode("javascript")) + "\n",
		Braces: probeInBraces, Expression: "($PROBE, $CODE)", TopLevel: true,
	}
}

// typeScriptTraits differ from JavaScript's in what has to pass the type checker.
func typeScriptTraits() Traits {
	traits := javaScriptTraits()
	traits.Spelling.Zero, traits.Spelling.Nonzero = typeScriptZero, nonzeroOr("1 as never", "constructor")
	traits.Spelling.Always = "if ([].length === 0) { %s; }"
	return traits
}

// javaScriptGrammar reads Flow's annotations as TypeScript's, which they mostly are.
func javaScriptGrammar() *grammar {
	g := scriptGrammar(javascript.GetLanguage())
	g.fallback = sync.OnceValue(flowGrammar)
	return g
}

func flowGrammar() *grammar {
	g := tsxGrammar()
	g.respellings = append(g.respellings, flowRespellings()...)
	return g
}

func typeScriptGrammar() *grammar { return scriptGrammar(typescript.GetLanguage()) }
func tsxGrammar() *grammar        { return scriptGrammar(tsx.GetLanguage()) }

func scriptGrammar(language *sitter.Language) *grammar {
	declaration := roles{"name": Left, "property": Left, "value": Right}
	return grammar{
		language:    language,
		respellings: scriptRespellings(), textTypes: "jsx_text string_fragment",
		fields: roles{"property": Name, "index": Key, "constructor": Callee, "initializer": Init, "source": Value, "alias": Value},
		rules: map[string]rule{
			"decorator":                  {kind: Decorator},
			"if_statement":               {kind: If},
			"ternary_expression":         {kind: If, op: "?"},
			"switch_statement":           {kind: Switch},
			"switch_case switch_default": {kind: Case, fields: roles{"value": Condition}},
			"try_statement":              {kind: Try},
			"catch_clause":               {kind: Catch, fields: roles{"parameter": Name}},
			"finally_clause":             {mode: splice, role: Finally},
			"return_statement":           {kind: Return},
			"throw_statement":            {kind: Throw},
			"break_statement":            {kind: Break},
			"continue_statement":         {kind: Continue},
			"call_expression":            {kind: Call},
			"new_expression":             {kind: Call, op: "new"},
			"subscript_expression":       {kind: Index},
			"generic_type":               {kind: Index, fields: roles{"name": Receiver}, order: []Role{Key}},
			"binary_expression":          {kind: Binary},
			"unary_expression":           {kind: Unary},
			"update_expression":          {kind: Unary, fix: positional},
			"object object_pattern":      {kind: Map},
			"string template_string":     {kind: String, fix: quoted},
			"import_statement":           {kind: Import},
			"export_statement":           {mode: prefix, fix: reexport},
			"class_heritage":             {mode: splice, role: Base},
			"extends_type_clause":        {mode: splice, role: Base},
			"jsx_text":                   {mode: leaf, fix: prose},
			"regex":                      {mode: leaf},
			"number":                     numberRule,
			"true false":                 boolRule,
			"null undefined":             nullRule,

			"comment html_comment hash_bang_line":                                      commentRule,
			"program statement_block class_body switch_body interface_body":            {kind: Block},
			"for_statement for_in_statement while_statement do_statement":              {kind: Loop},
			"member_expression nested_type_identifier nested_identifier":               {kind: Member, order: []Role{Receiver, Name}},
			"variable_declarator field_definition public_field_definition":             {kind: Assign, fields: declaration},
			"array array_pattern arguments formal_parameters type_arguments":           {kind: List},
			"pair pair_pattern jsx_attribute":                                          {kind: Pair, order: []Role{Key, Value}},
			"required_parameter optional_parameter":                                    {kind: Parameter, fields: roles{"pattern": Name}},
			"optional_chain accessibility_modifier override_modifier":                  {mode: keyword},
			"string_fragment escape_sequence html_character_reference empty_statement": {mode: drop},

			"shorthand_property_identifier shorthand_property_identifier_pattern":                                {mode: leaf, fix: shorthandPair},
			"assignment_expression augmented_assignment_expression assignment_pattern object_assignment_pattern": {kind: Assign},
			"lexical_declaration variable_declaration await_expression non_null_expression rest_pattern":         {mode: prefix},
			"class class_declaration abstract_class_declaration interface_declaration internal_module":           {kind: Class},

			"function_declaration function_expression generator_function generator_function_declaration arrow_function " +
				"method_definition method_signature abstract_method_signature function_signature": {kind: Function, fields: roles{"parameter": Parameters}},
			"identifier property_identifier private_property_identifier type_identifier statement_identifier " +
				"predefined_type this super import": identifierRule,
			"expression_statement parenthesized_expression parenthesized_type else_clause type_annotation template_substitution " +
				"jsx_expression extends_clause implements_clause import_clause named_imports": {mode: splice},
		},
		forms: forms{
			Namespace: "internal_module", Interface: "interface_declaration", TypeAlias: "type_alias_declaration",
			Enum: "enum_declaration enum_body enum_assignment", ExportedName: "export_specifier", Super: "super", Regex: "regex",
			Yield:  "yield_expression",
			Markup: "jsx_element jsx_self_closing_element jsx_opening_element jsx_closing_element jsx_text jsx_namespace_name",
		},
		imports:  scriptImports,
		exported: func(d *Definition) bool { return !d.Node.Has("private") && !strings.HasPrefix(d.Name, "#") },
		test:     scriptTest,
		finish:   narrowToExports,
	}.compiled()
}

// reexport makes an Import of "export ... from".
func reexport(_ *builder, n *Node) *Node {
	if n.Has("from") {
		n.Kind = Import
		flatten(n, NoRole, func(c *Node) bool { return c.Type == "export_clause" })
	}
	return n
}

func scriptImports(n *Node) (imports []Imported) {
	if n.Kind == Call {
		return requireImports(n)
	}
	module := n.Child(Value).Name()
	for _, c := range n.Children {
		switch c.Type {
		case "identifier":
			imports = append(imports, Imported{Module: module, Name: "default", Local: c.Value})
		case "namespace_import", "namespace_export":
			imports = append(imports, Imported{Module: module, Local: c.first().Name()})
		case "import_require_clause":
			imports = append(imports, Imported{Module: c.Child(Value).Name(), Local: c.first().Name()})
		case "import_specifier", "export_specifier":
			name := c.Child(Name).Name()
			imports = append(imports, Imported{Module: module, Name: name, Local: cmp.Or(c.Child(Value).Name(), name)})
		}
	}
	switch {
	case imports != nil:
		return imports
	case n.Has("*"):
		return []Imported{{Module: module, Name: "*"}}
	}
	return []Imported{{Module: module}}
}

func requireImports(call *Node) (imports []Imported) {
	if callee := call.Child(Callee); !callee.Is(Identifier) || !naming.Among(callee.Value, "require import") || !call.Arg(0).Is(String) {
		return nil
	}
	imported, value := Imported{Module: call.Arg(0).Value}, call
	if call.Parent.Is(Member) && call.Parent.Role != Callee {
		imported.Name, value = call.Parent.Name(), call.Parent
	}
	if value.Role != Right || !value.Parent.Is(Assign) {
		return []Imported{imported}
	}
	left := value.Parent.Child(Left)
	if left.Is(Map) && imported.Name == "" {
		for _, pair := range left.filter(func(c *Node) bool { return c.Kind == Pair }) {
			imports = append(imports, Imported{Module: imported.Module, Name: pair.Name(), Local: pair.Child(Value).Name()})
		}
	}
	if imports != nil {
		return imports
	}
	imported.Local = left.Path()
	return []Imported{imported}
}

// narrowToExports leaves a definition exported only if its top-level statement is.
func narrowToExports(f *File) {
	names := map[string]bool{}
	for _, statement := range f.Root.Children {
		if isExport(statement) && !statement.Is(Function, Class, Import) {
			noteExported(cmp.Or(statement.Child(Right), statement), names)
		}
	}
	for _, d := range f.Definitions {
		top := d.Node
		for top.Parent != f.Root {
			top = top.Parent
		}
		name, _, _ := strings.Cut(d.Qualified, ".")
		d.Exported = d.Exported && (isExport(top) || names[name])
	}
}

func isExport(statement *Node) bool {
	target := statement.Child(Left).Path() + "."
	return statement.Has("export") || strings.HasPrefix(target, "exports.") || strings.HasPrefix(target, "module.exports.")
}

func noteExported(n *Node, names map[string]bool) {
	switch {
	case n.Is(Identifier):
		names[n.Value] = true
	case n.Is(Pair):
		noteExported(n.Child(Value), names)
	case n.Is(Map, Other):
		for _, c := range n.Children {
			noteExported(c, names)
		}
	}
}

const (
	scriptSuites    = "describe suite context"
	scriptModifiers = "skip only each for todo concurrent sequential serial parallel shuffle fixme fail fails failing skipIf runIf ignore"
)

func scriptTest(n *Node, parent *Test) (*Test, bool) {
	if n.Kind != Call || n.Role != NoRole && n.Role != Body || n.Arg(0) == nil || !startsWithName(n) {
		return nil, false
	}
	path := strings.Split(n.Path(), ".")
	if len(path) > 1 && (path[0] == "Deno" || path[0] == "t" && parent != nil || path[0] == "test" && naming.Among(path[1], "it "+scriptSuites)) {
		path = path[1:]
	}
	word, modifiers := testWord(path[0], "it test specify "+scriptSuites)
	if word == "" || slices.ContainsFunc(path[1:], func(m string) bool { return !naming.Among(m, scriptModifiers) }) {
		return nil, false
	}
	t, suite := callTest(n), naming.Among(word, scriptSuites)
	// Playwright's test.skip(condition, reason) is a statement about a test, and declares none.
	if !n.Arg(0).Is(String) && (t.Body == nil || n.Arg(0).Is(Function) && len(path) > 1 && !suite) {
		return nil, false
	}
	t.Modifiers = slices.Concat(modifiers, path[1:], enabledOptions(n.Args()))
	return t, suite
}

// startsWithName tells test("a") from /b/.test("a"), whose paths are alike.
func startsWithName(n *Node) bool {
	for n = n.named(); n.Is(Member); {
		n = n.Child(Receiver).named()
	}
	return n != nil
}

func typeScriptZero(function *Node) (string, bool) {
	declared := resultType(function)
	switch {
	case function.Name() == "constructor" || function.Has("set"):
		return "", function.Name() != "constructor"
	case strings.HasSuffix(declared, "[]"):
		return "[] as never", true
	}
	return valueOf(declared, "undefined as never", "number=0", `string=""`, "boolean=false"), true
}
