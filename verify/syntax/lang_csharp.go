package syntax

import (
	"strings"
	"sync"

	"github.com/smacker/go-tree-sitter/csharp"

	"github.com/nomarmy/nomarmy/internal/naming"
)

func cSharpLanguage() *language {
	return &language{files: ".cs .csx", grammar: sync.OnceValue(cSharpGrammar), traits: cSharpTraits()}
}

func cSharpTraits() Traits {
	return Traits{
		Family: CSharp, Ecosystem: NuGet, Errors: Thrown, CompilerAttributes: "SuppressMessage Obsolete MethodImpl NotNullWhen",
		NeedsAwait: true, BreakLeavesSwitch: true, NamedArguments: true,
		Docstrings: false, Truthiness: false, LastValue: false, SemicolonDiscards: false, BareCalls: false, ComputedKeys: false,
		Redefines: false, OpenClasses: false, Templates: false, BareReturnAdmits: false, GuardsByType: false, CriteriaCalls: false,
		Flow: Flow{
			CasesFallThrough: true, Labels: true, BlockScopes: true,
			ExhaustiveSwitch: false, LambdaLastValue: false, BlocksReturn: false, OwnLocals: false,
		},
		ErasedTypes: false,
		Names: Names{
			Constructor:      "",
			ImportsByPackage: true, SharedFolder: true, Promotes: true, ImplicitSelf: true, NestedScopes: true, SeparateCalls: true,
			FolderIsModule: false, ImportsPassOn: false, MissingIsUndefined: false, Submodules: false, SharedScope: false,
			DefaultExports: false, DetachedMethods: false,
		},
		EntryPoints: EntryPoints{
			Functions: "Main",
			Methods: "ToString Equals GetHashCode CompareTo Dispose DisposeAsync GetEnumerator Deconstruct Configure ConfigureServices " +
				"Invoke InvokeAsync Handle HandleAsync Execute ExecuteAsync StartAsync StopAsync",
			Prefixes: "On", Folders: "controllers pages hubs endpoints handlers validators",
			Initializer: "", Files: "",
			MarksOverrides: false, Accessors: true,
		},
		Testing: Testing{
			Hidden: cSharpHidden, ToleranceAt: 2, AssertPrefixes: shouldPrefixes + " verify",
			Asserters: "classicassert collectionassert stringassert",
			Handles:   "", BareAsserts: "", Verifiers: "", OwnSkips: "", TableCalls: "",
			ExpectedFirst: true, PartFirst: true,
			BoundFirst: false, Inline: false, Subtests: false, BuildConstraints: false, Examples: false, DocTags: false,
			MessageFirst: false, MessageLast: false,
			RaisesTakesCallable: false, SkipsByCall: false, SkipTakesCondition: false, TextRows: false, LabelledRows: false,
		},
		Spelling: Spelling{
			Zero: cSharpZero, Nonzero: plainNonzero, True: "true", False: "false", Not: "!", NotIn: "",
			Always: "if (global::System.Environment.ProcessorCount > 0) { %s; }", Dropped: "{}", UnusedIsError: false,
			Directives: []string{"#!", "#pragma", "#nullable"},
			Probes:     cSharpProbes,
		},
	}
}

func cSharpProbes() Probing {
	return Probing{
		Call: "NomarmyProbe$FILE.Hit($SITE)", Active: "(NomarmyProbe$FILE.Active($SITE))", Tail: probeCode("csharp"),
		Braces: probeInBraces, Expression: "($PROBE ? throw new System.InvalidOperationException() : $CODE)", ValuesOnly: true,
	}
}

func cSharpGrammar() *grammar {
	operators := precedence{"??", "||", "&&", "|", "^", "&", "== !=", "< > <= >= is as", "or", "and", "<< >> >>>", "+ -", "* / %"}
	return grammar{
		language: csharp.GetLanguage(), endsLineAtReturn: true, deceptive: holdsUnicodeLineBreak,
		fields:   roles{"returns": Result, "qualifier": Receiver, "initializer": Init, "accessors": Body, "subscript": Key},
		keywords: map[string]rule{"this base get set init add remove": identifierRule},
		rules: map[string]rule{
			"attribute":                      {kind: Decorator, order: []Role{Arguments}, fix: cSharpAttribute},
			"base_list":                      {mode: splice, role: Base},
			"parameter":                      {kind: Parameter, order: []Role{Value}},
			"constructor_initializer":        {kind: Call, role: Init, order: []Role{Callee, Arguments}},
			"accessor_declaration":           {kind: Function},
			"variable_declaration":           {mode: prefix, fix: typedDeclaration},
			"variable_declarator":            {kind: Assign, fields: roles{"name": NoRole}, order: []Role{Left, Right}},
			"declaration_expression":         {kind: Assign, fields: roles{"name": Left}},
			"assignment_expression":          {kind: Assign},
			"using_directive":                {kind: Import},
			"if_statement":                   {kind: If},
			"preproc_if preproc_elif":        {kind: If, fix: cSharpDirective},
			"preproc_else":                   {kind: Block},
			"conditional_expression":         {kind: If, op: "?"},
			"switch_statement":               {kind: Switch},
			"switch_expression":              {kind: Switch, order: []Role{Value, NoRole}},
			"switch_section":                 {kind: Case, fix: cSharpSection},
			"switch_expression_arm":          {kind: Case, order: []Role{Condition}, fix: cSharpArm},
			"try_statement":                  {kind: Try},
			"catch_clause":                   {kind: Catch},
			"catch_declaration":              {mode: splice, fields: roles{"type": Condition}},
			"finally_clause":                 {mode: splice, role: Finally},
			"return_statement":               {kind: Return},
			"break_statement":                {kind: Break},
			"continue_statement":             {kind: Continue},
			"invocation_expression":          {kind: Call, fix: onLastOperand},
			"primary_constructor_base_type":  {kind: Call, fields: roles{"type": NoRole}, order: []Role{Callee, Arguments}},
			"where_clause":                   {kind: Call, fix: keywordCall("where")},
			"generic_name":                   {kind: Index, order: []Role{Receiver, Key}},
			"element_access_expression":      {kind: Index, fields: roles{"expression": Receiver}, fix: onLastOperand},
			"bracketed_argument_list":        {kind: List, fix: unwrapSingle},
			"member_binding_expression":      {mode: splice},
			"initializer_expression":         {fix: cSharpInitializer},
			"tuple_expression tuple_pattern": {kind: List, op: "()"},
			"parenthesized_expression parenthesized_pattern": {fix: parenthesized},
			"prefix_unary_expression":                        {kind: Unary},
			"postfix_unary_expression":                       {kind: Unary, fix: postfix("!")},
			"negated_pattern":                                {kind: Unary, fix: operators.regroup},
			"range_expression":                               {fix: positional},
			"integer_literal real_literal":                   {kind: Number, mode: leaf, fix: emptyListOrNumber},
			"boolean_literal":                                boolRule,
			"null_literal":                                   nullRule,

			"anonymous_object_creation_expression":                         {kind: Map, fix: cSharpAnonymous},
			"array_creation_expression implicit_array_creation_expression": {fix: cSharpArray},

			"compilation_unit block declaration_list switch_body":        {kind: Block},
			"namespace_declaration file_scoped_namespace_declaration":    {mode: prefix, fix: cSharpNamespace},
			"property_declaration indexer_declaration event_declaration": {fix: cSharpProperty},
			"parameter_list bracketed_parameter_list":                    {kind: List, role: Parameters, fix: cSharpParameters},
			"argument attribute_argument": {
				kind: Pair, fields: roles{"name": NoRole}, order: []Role{Key, Value}, fix: cSharpArgument,
			},
			"using_statement lock_statement fixed_statement":               {kind: With, fields: roles{"body": Value}, order: []Role{Value}, fix: lastIsBody},
			"for_statement foreach_statement while_statement do_statement": {kind: Loop},
			"throw_statement throw_expression":                             {kind: Throw},
			"when_clause catch_filter_clause":                              {mode: splice, role: Condition},

			"binary_expression as_expression is_expression is_pattern_expression or_pattern and_pattern": {kind: Binary, fix: operators.regroup},

			"object_creation_expression implicit_object_creation_expression": {
				kind: Call, op: "new", fields: roles{"type": Callee, "initializer": NoRole}, fix: cSharpCreation,
			},
			"member_access_expression qualified_name alias_qualified_name conditional_access_expression": {
				kind: Member, fields: roles{"expression": Receiver, "alias": Receiver, "condition": Receiver}, fix: cSharpMember,
			},
			"class_declaration struct_declaration record_declaration interface_declaration enum_declaration": {kind: Class, fix: cSharpClass},
			"method_declaration constructor_declaration destructor_declaration local_function_statement operator_declaration " +
				"conversion_operator_declaration lambda_expression anonymous_method_expression": {
				kind: Function, fields: roles{"type": Result}, fix: cSharpFunction,
			},
			"argument_list attribute_argument_list type_argument_list element_binding_expression":    {kind: List},
			"field_declaration event_field_declaration local_declaration_statement await_expression": {mode: prefix},

			"identifier predefined_type implicit_parameter discard": identifierRule,
			"modifier attribute_target_specifier":                   {mode: keyword},
			"string_literal character_literal":                      {kind: String, mode: leaf, fix: quoted},
			"verbatim_string_literal raw_string_literal":            {kind: String, mode: leaf, fix: verbatim},
			"interpolated_string_expression":                        {kind: String, fix: quoted},

			"comment shebang_directive preproc_region preproc_endregion preproc_pragma preproc_nullable preproc_line":     commentRule,
			"expression_statement global_statement attribute_list arrow_expression_clause constant_pattern interpolation": {mode: splice},
			"implicit_type empty_statement string_content escape_sequence interpolation_start interpolation_quote interpolation_brace " +
				"interpolation_format_clause raw_string_content": {mode: drop},
		},
		forms: forms{
			Interface: "interface_declaration", Enum: "enum_member_declaration", Super: "base", Yield: "yield_statement",
			Slice: "range_expression",
		},
		respellings: []respelling{
			respell("[]", `(?:[=(,:\[]|=>|\?\s|\breturn\b)\s*(\[\])`, "00"),
			respellAsName("[", `[=(,]\s*\[(type|field|method|param|property)[\],.]`),
			respell("params ", `\b(params) [\w.]+<`, ""),
			respell("]", `(,)\s*\]\s*[;,)}\r\n]`, ""),
			respell("?", `\w(\?)(?:\.[\w.]+|\[\w+\])\s*(?:[-+*/|&]|\?\?)?=[^=>]`, ""),
			respellEach("extension", `(?m)^\s*(extension)[<(][^;{]*\{`, func(form []byte) { copy(form, "class ext") }),
		},
		lower:   cSharpPattern,
		imports: cSharpImports,
		exported: func(d *Definition) bool {
			return d.Node.Has("public") || d.Node.Has("protected") || d.Node.Enclosing(Class).Has("interface") && !d.Node.Has("private")
		},
		test: cSharpTest,
	}.compiled()
}

// holdsUnicodeLineBreak finds the characters that end a line comment for the compiler, and not for the grammar.
func holdsUnicodeLineBreak(comment *Node) bool {
	return !strings.HasPrefix(comment.Text(), "/*") && strings.ContainsAny(strings.TrimSpace(comment.Text()), "\u0085\u2028\u2029")
}

func cSharpImports(n *Node) []Imported {
	if n.Kind != Import || len(n.Children) == 0 {
		return nil
	}
	if len(n.Children) == 1 {
		return []Imported{{Module: n.first().Path(), Name: "*"}}
	}
	module, name := lastPart(n.last().Path(), ".")
	return []Imported{{Module: module, Name: name, Local: n.first().Name()}}
}

// cSharpTest knows the attributes of xUnit, NUnit and MSTest, and those that projects derive from them.
func cSharpTest(n *Node, _ *Test) (*Test, bool) {
	declares := func(c *Node) bool {
		if c.Kind != Decorator {
			return false
		}
		name := c.Name()
		return naming.Among(name, "Test TestCase TestCaseSource") ||
			strings.HasSuffix(name, "Fact") || strings.HasSuffix(name, "Theory") || strings.HasSuffix(name, "TestMethod")
	}
	if n.Kind != Function || n.find(declares) == nil {
		return nil, false
	}
	return functionTest(n), false
}

// cSharpHidden knows that xUnit alone runs tests that are not public, and that MSTest needs its attribute on the class.
func cSharpHidden(n *Node) bool {
	if n.Kind == Function {
		return !n.Has("public") && decoratedWith(n, "Test TestCase TestMethod DataTestMethod")
	}
	holds := func(attributes string) bool {
		return n.Child(Body).find(func(c *Node) bool { return decoratedWith(c, attributes) }) != nil
	}
	if n.Has("partial") {
		return false
	}
	return n.Has("abstract") || holds("TestMethod DataTestMethod") && len(n.Decorators()) == 0 || holds("Fact Theory TestMethod") && !n.Has("public")
}

func cSharpZero(function *Node) (string, bool) {
	const task = "global::System.Threading.Tasks.Task"
	declared := resultType(function)
	name, argument, _ := strings.Cut(strings.TrimSuffix(declared, ">"), "<")
	_, name = lastPart(name, ".")
	void := declared == "void" || declared == "" && !function.Has("get") || function.Has("async") && argument == ""
	switch {
	case !cSharpCanReturn(function):
		return "", false
	case void && function.Child(Body).Is(Block):
		return "", true
	case void:
		return "global::System.GC.KeepAlive(null)", true
	case function.Has("async"):
		return cSharpDefault(argument), true
	case name == "Task" && argument == "":
		return task + ".CompletedTask", true
	case name == "Task":
		return task + ".FromResult<" + argument + ">(" + cSharpDefault(argument) + ")", true
	}
	return cSharpDefault(declared), true
}

// cSharpDefault avoids null where a test would crash on it, and so prove nothing by its assertions.
func cSharpDefault(declared string) string {
	if strings.HasSuffix(declared, "[]") {
		return "new " + strings.Replace(declared, "[]", "[0]", 1)
	}
	_, element, _ := strings.Cut(declared, "<")
	return valueOf(declared, "default!", `string=""`, "int long short byte double float decimal=0", "bool=false", "List Dictionary HashSet=new()",
		"IEnumerable ICollection IList IReadOnlyCollection IReadOnlyList=new global::System.Collections.Generic.List<"+element+"()")
}

// cSharpCanReturn is false for a lambda, whose type is not written, for an iterator, and where an out parameter awaits its value.
func cSharpCanReturn(function *Node) bool {
	for n := range function.WalkLocal() {
		if n.Form == Yield || n.Kind == Parameter && n.Has("out") {
			return false
		}
	}
	return function.Child(Name) != nil || function.Child(Result) != nil
}
