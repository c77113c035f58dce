package syntax

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/smacker/go-tree-sitter/python"
)

func pythonLanguage() *language {
	return &language{
		files: ".py .pyi .pyw", interpreters: "python pypy uv",
		grammar: sync.OnceValue(pythonGrammar), traits: pythonTraits(),
	}
}

func pythonTraits() Traits {
	return Traits{
		Family: Python, Ecosystem: PyPI, Errors: Thrown, CompilerAttributes: "",
		Docstrings: true, Truthiness: true, NeedsAwait: true, NamedArguments: true, ComputedKeys: true, Redefines: true,
		BareReturnAdmits: true,
		LastValue:        false, SemicolonDiscards: false, BreakLeavesSwitch: false, BareCalls: false, OpenClasses: false, Templates: false,
		GuardsByType: false, CriteriaCalls: false,
		Flow: Flow{
			OwnLocals:        true,
			CasesFallThrough: false, ExhaustiveSwitch: false, Labels: false, LambdaLastValue: false, BlocksReturn: false, BlockScopes: false,
		},
		ErasedTypes: true,
		Names: Names{
			Constructor:   "__init__",
			ImportsPassOn: true, Submodules: true,
			FolderIsModule: false, ImportsByPackage: false, MissingIsUndefined: false, SharedFolder: false, SharedScope: false,
			DefaultExports: false, Promotes: false, ImplicitSelf: false, NestedScopes: false, SeparateCalls: false, DetachedMethods: false,
		},
		EntryPoints: EntryPoints{
			Functions: "main handler lambda_handler create_app setup upgrade downgrade load Command Migration Meta",
			Methods:   "read write close flush process_request process_response process_view process_exception process_item", Prefixes: "on_",
			Folders: "commands templatetags", Files: "models admin apps conf settings fabfile wagtail_hooks",
			Initializer:    "",
			MarksOverrides: false, Accessors: false,
		},
		Testing: Testing{
			Hidden: pythonHidden, ToleranceAt: 0,
			Handles: "", Asserters: "", BareAsserts: "", AssertPrefixes: "", Verifiers: "", OwnSkips: "", TableCalls: "",
			RaisesTakesCallable: true, SkipsByCall: true,
			Inline: false, Subtests: false, BuildConstraints: false, Examples: false, DocTags: false, ExpectedFirst: false,
			BoundFirst: false, PartFirst: false,
			MessageFirst: false, MessageLast: false, SkipTakesCondition: false, TextRows: false, LabelledRows: false,
		},
		Spelling: Spelling{
			Zero: pythonZero, Nonzero: nonzeroOr("1", "__init__"), True: "True", False: "False", Not: "not ", NotIn: "not in", Always: "",
			Dropped: "pass", UnusedIsError: false, Directives: []string{"#!", "coding:"},
			Probes: pythonProbes,
		},
	}
}

func pythonProbes() Probing {
	return Probing{
		Call: "_nomarmy_probe$FILE($SITE)", Head: strings.TrimSpace(probeCode("python")),
		Expression: "($PROBE or ($CODE))", Indented: true, TopLevel: true, ClassBodies: true,
	}
}

func pythonGrammar() *grammar {
	return grammar{
		language: python.GetLanguage(), endsLineAtReturn: true, deceptive: declaresEscapedCoding,
		fields: roles{"attribute": Name, "superclasses": Base, "subject": Value, "guard": Condition},
		rules: map[string]rule{
			"module block":               {kind: Block},
			"function_definition lambda": {kind: Function},
			"class_definition":           {kind: Class, fix: flattening("argument_list", Base)},
			"decorator":                  {kind: Decorator},
			"if_statement elif_clause":   {kind: If},
			"conditional_expression":     {kind: If, op: "?", order: []Role{Then, Condition, Else}},
			"else_clause":                {mode: splice, role: Else},
			"match_statement":            {kind: Switch},
			"case_clause":                {kind: Case, fields: roles{"consequence": Body}, order: []Role{Condition}},
			"try_statement":              {kind: Try},
			"finally_clause":             {mode: splice, role: Finally},
			"with_statement":             {kind: With},
			"with_clause":                {mode: splice, role: Value},
			"as_pattern":                 {kind: Assign, op: "as", order: []Role{Right, Left}},
			"return_statement":           {kind: Return},
			"raise_statement":            {kind: Throw},
			"break_statement":            {kind: Break},
			"continue_statement":         {kind: Continue},
			"assert_statement":           {kind: Assert},
			"call":                       {kind: Call},
			"attribute":                  {kind: Member},
			"subscript":                  {kind: Index, fields: roles{"value": Receiver, "subscript": Key}},
			"generic_type":               {kind: Index, order: []Role{Receiver, Key}},
			"slice":                      {fix: positional},
			"named_expression":           {kind: Assign, fields: roles{"name": Left, "value": Right}},
			"pair keyword_argument":      {kind: Pair, fields: roles{"name": Key}},
			"dictionary":                 {kind: Map},
			"set":                        {kind: List, op: "{}"},
			"string":                     {kind: String, fix: quoted},
			"concatenated_string":        {kind: String, fix: concatenated},
			"aliased_import":             {fields: roles{"alias": Value}},
			"integer float":              numberRule,
			"true false":                 boolRule,
			"none":                       nullRule,
			"comment":                    commentRule,

			"for_statement while_statement":     {kind: Loop},
			"except_clause except_group_clause": {kind: Catch, fix: pythonCatch},
			"assignment augmented_assignment":   {kind: Assign},
			"not_operator unary_operator":       {kind: Unary},

			"binary_operator boolean_operator comparison_operator":           {kind: Binary},
			"list list_pattern argument_list parameters lambda_parameters":   {kind: List},
			"tuple expression_list tuple_pattern pattern_list":               {kind: List, op: "()"},
			"default_parameter typed_parameter typed_default_parameter":      {kind: Parameter, order: []Role{Name}},
			"import_statement import_from_statement future_import_statement": {kind: Import, fields: roles{"module_name": Value}},
			"identifier dotted_name relative_import wildcard_import":         identifierRule,
			"keyword_separator positional_separator":                         {mode: keyword},

			"decorated_definition await list_splat_pattern dictionary_splat_pattern":                                         {mode: prefix},
			"expression_statement parenthesized_expression type with_item as_pattern_target case_pattern interpolation":      {mode: splice},
			"string_start string_content string_end escape_interpolation type_conversion format_specifier line_continuation": {mode: drop},
		},
		forms: forms{
			Yield: "yield",
		},
		respellings: []respelling{
			respell("", `\b[rR]?([tT])[rR]?["']`, "f"),
			respellEach("lazy ", `(?m)^[ \t]*(lazy )(?:import|from) `, func(form []byte) { copy(form, "pass;") }),
			respellEach(" = ", `(?m)^[ \t]*(?:(?:async )?def|class|type) \w+(\[(?:[^\[\]]|\[[^\[\]]*\])*\])`, pythonTypeDefaults),
		},
		imports: pythonImports,
		exported: func(d *Definition) bool {
			return !strings.HasPrefix(d.Name, "_") || strings.HasSuffix(d.Name, "__")
		},
		test: pythonTest,
	}.compiled()
}

// pythonTypeDefaults spells [T = int] as [T | int].
func pythonTypeDefaults(parameters []byte) {
	copy(parameters, bytes.ReplaceAll(parameters, []byte("="), []byte("|")))
}

func pythonCatch(_ *builder, n *Node) *Node {
	if as := n.first(); as.Is(Assign) {
		flatten(n, NoRole, func(c *Node) bool { return c == as })
	}
	assignInOrder(&Node{Children: n.filter(func(c *Node) bool { return c.Kind != Block })}, []Role{Condition, Name})
	return n
}

func pythonImports(n *Node) (imports []Imported) {
	if n.Kind != Import {
		return nil
	}
	from := n.Child(Value).Name()
	if n.Type == "future_import_statement" {
		from = "__future__"
	}
	for _, c := range n.Children {
		name, alias := cmp.Or(c.Name(), c.Child(Name).Name()), c.Child(Value).Name()
		switch {
		case c.Role == Value:
		case from == "":
			imports = append(imports, Imported{Module: name, Local: cmp.Or(alias, name)})
		case name == "*":
			imports = append(imports, Imported{Module: from, Name: name})
		default:
			imports = append(imports, Imported{Module: from, Name: name, Local: cmp.Or(alias, name)})
		}
	}
	return imports
}

func pythonTest(n *Node, _ *Test) (*Test, bool) {
	if n.Kind != Function || !strings.HasPrefix(n.Name(), "test") || n.Enclosing(Function, Class).Is(Function) || decoratedWith(n, "fixture") {
		return nil, false
	}
	return functionTest(n), false
}

// declaresEscapedCoding finds the encodings in which printable text can spell a line break.
func declaresEscapedCoding(comment *Node) bool {
	_, coding, declares := strings.Cut(comment.Text(), "coding")
	if !declares || comment.Line > 2 {
		return false
	}
	coding = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(coding))
	return slices.ContainsFunc([]string{"utf7", "u7", "unicodeescape"}, func(name string) bool { return strings.Contains(coding, name) })
}

func pythonHidden(n *Node) bool {
	return n.Kind == Class && n.Child(Base) == nil && !strings.HasPrefix(n.Name(), "Test")
}

func pythonZero(function *Node) (string, bool) {
	return valueOf(resultType(function), "None", "int=0", "float=0.0", `str=""`, `bytes=b""`, "bool=False",
		"list List Sequence=[]", "dict Dict Mapping={}", "set Set=set()"), true
}
