package syntax

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/smacker/go-tree-sitter/java"
)

func javaLanguage() *language {
	return &language{files: ".java", grammar: sync.OnceValue(javaGrammar), traits: javaTraits()}
}

func javaTraits() Traits {
	return Traits{
		Family: Java, Ecosystem: Maven, Errors: Thrown, CompilerAttributes: "",
		BreakLeavesSwitch: true, CriteriaCalls: true,
		Docstrings: false, Truthiness: false, LastValue: false, SemicolonDiscards: false, NeedsAwait: false, BareCalls: false,
		NamedArguments: false, ComputedKeys: false, Redefines: false, OpenClasses: false, Templates: false, BareReturnAdmits: false,
		GuardsByType: false,
		Flow: Flow{
			CasesFallThrough: true, Labels: true, BlockScopes: true,
			ExhaustiveSwitch: false, LambdaLastValue: false, BlocksReturn: false, OwnLocals: false,
		},
		ErasedTypes: false,
		Names: Names{
			Constructor:      "",
			ImportsByPackage: true, SharedFolder: true, ImplicitSelf: true, NestedScopes: true, SeparateCalls: true,
			FolderIsModule: false, ImportsPassOn: false, MissingIsUndefined: false, Submodules: false, SharedScope: false,
			DefaultExports: false, Promotes: false, DetachedMethods: false,
		},
		EntryPoints: EntryPoints{
			Functions: "main", Methods: "toString equals hashCode compareTo close run call readObject writeObject readResolve",
			Initializer: "", Prefixes: "", Folders: "", Files: "",
			MarksOverrides: true, Accessors: true,
		},
		Testing: Testing{
			Hidden: javaHidden, ToleranceAt: 2,
			Verifiers: "verify",
			Handles:   "", Asserters: "", BareAsserts: "", AssertPrefixes: "", OwnSkips: "", TableCalls: "",
			ExpectedFirst: true, MessageFirst: true, SkipsByCall: true, TextRows: true,
			Inline: false, Subtests: false, BuildConstraints: false, Examples: false, DocTags: false, BoundFirst: false, PartFirst: false, MessageLast: false,
			RaisesTakesCallable: false, SkipTakesCondition: false, LabelledRows: false,
		},
		Spelling: Spelling{
			Zero: javaZero, Nonzero: plainNonzero, True: "true", False: "false", Not: "!", NotIn: "", Always: "if (true) { %s; }",
			Dropped: "{}", UnusedIsError: false, Directives: nil,
			Probes: javaProbes,
		},
	}
}

func javaProbes() Probing {
	return Probing{
		Call: "NomarmyProbe$FILE.hit($SITE)", Active: "(NomarmyProbe$FILE.active($SITE))", Tail: probeCode("java"), Braces: probeInBraces,
	}
}

func javaGrammar() *grammar {
	binding := roles{"name": Left, "value": Right}
	return grammar{
		language: java.GetLanguage(), endsLineAtReturn: true, deceptive: escapesItsEnd,
		fields: roles{"field": Name, "scope": Receiver, "array": Receiver, "index": Key, "init": Init, "resources": Value, "constructor": Name},
		rules: map[string]rule{
			"annotation marker_annotation":   {kind: Decorator},
			"modifiers":                      {mode: hoist},
			"class_body":                     {kind: Block, role: Body},
			"if_statement":                   {kind: If},
			"ternary_expression":             {kind: If, op: "?"},
			"switch_expression":              {kind: Switch},
			"switch_label catch_type":        {mode: splice, role: Condition},
			"catch_clause":                   {kind: Catch},
			"finally_clause":                 {mode: splice, role: Finally},
			"synchronized_statement":         {kind: With, order: []Role{Value}},
			"return_statement":               {kind: Return},
			"throw_statement":                {kind: Throw},
			"break_statement":                {kind: Break},
			"continue_statement":             {kind: Continue},
			"assert_statement":               {kind: Assert},
			"object_creation_expression":     {kind: Call, op: "new", fields: roles{"type": Callee}},
			"array_access generic_type":      {kind: Index, order: []Role{Receiver, Key}},
			"variable_declarator resource":   {kind: Assign, fields: binding},
			"assignment_expression":          {kind: Assign},
			"unary_expression":               {kind: Unary},
			"update_expression":              {kind: Unary, fix: positional},
			"element_value_pair":             {kind: Pair},
			"formal_parameter":               {kind: Parameter},
			"spread_parameter":               {kind: Parameter, order: []Role{Annotation}, fix: flattening("variable_declarator", Name)},
			"import_declaration":             {kind: Import},
			"field_access scoped_identifier": {kind: Member},
			"line_comment block_comment":     commentRule,
			"true false":                     boolRule,
			"null_literal":                   nullRule,

			"string_literal character_literal":                                  {kind: String, mode: leaf, fix: quoted},
			"scoped_type_identifier method_reference":                           {kind: Member, order: []Role{Receiver, Name}},
			"superclass super_interfaces extends_interfaces":                    {mode: splice, role: Base},
			"switch_block_statement_group switch_rule":                          {kind: Case},
			"try_statement try_with_resources_statement":                        {kind: Try},
			"method_invocation explicit_constructor_invocation":                 {kind: Call},
			"binary_expression instanceof_expression":                           {kind: Binary},
			"for_statement enhanced_for_statement while_statement do_statement": {kind: Loop, fields: binding},
			"local_variable_declaration field_declaration constant_declaration": {mode: prefix, fix: typedDeclaration},

			"program block constructor_body interface_body enum_body annotation_type_body switch_block": {kind: Block},
			"method_declaration constructor_declaration compact_constructor_declaration lambda_expression": {
				kind: Function, fields: roles{"type": Result},
			},
			"class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration": {kind: Class},
			"identifier type_identifier void_type integral_type floating_point_type boolean_type this super asterisk": identifierRule,

			"argument_list annotation_argument_list formal_parameters inferred_parameters array_initializer element_value_array_initializer": {kind: List},
			"expression_statement parenthesized_expression type_list catch_formal_parameter resource_specification enum_body_declarations":   {mode: splice},
			"decimal_integer_literal hex_integer_literal octal_integer_literal binary_integer_literal " +
				"decimal_floating_point_literal hex_floating_point_literal": numberRule,
		},
		forms: forms{
			Package: "package_declaration", Interface: "interface_declaration", Enum: "enum_constant", Super: "super",
			Yield: "yield_statement",
		},
		respellings: []respelling{
			respellEach("(", `(?:\bcase|\binstanceof)\s+((?:\w+\.)*[A-Z]\w*(?:<[^()]*>)?\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))`, javaRecordPattern),
			respell("import module ", `\bimport (module) `, ""),
			respell("null, default", `\bcase (null, default)\b`, "null"),
			respell("_,", `\bcase (?:[\w.]+ _)((?:,\s*[\w.]+ _)+)`, ""),
			respellAsName("(", `(?m)[;}]\s*^\s*(super|this)\(`), // after other statements of a constructor
		},
		imports: javaImports,
		exported: func(d *Definition) bool {
			return d.Node.Has("public") || d.Node.Has("protected") || d.Node.Enclosing(Class).Has("interface") && !d.Node.Has("private")
		},
		test: javaTest,
	}.compiled()
}

// javaRecordPattern makes one name of each qualified type, since the grammar knows a record only by its simple name.
func javaRecordPattern(pattern []byte) {
	copy(pattern, bytes.ReplaceAll(pattern, []byte("."), []byte("_")))
}

func javaImports(n *Node) []Imported {
	if n.Kind != Import {
		return nil
	}
	if len(n.Children) > 1 {
		return []Imported{{Module: n.first().Path(), Name: "*"}}
	}
	module, name := lastPart(n.first().Path(), ".")
	return []Imported{{Module: module, Name: name, Local: name}}
}

func javaTest(n *Node, parent *Test) (*Test, bool) {
	if !isMethod(n) {
		return nil, false
	}
	junit3 := strings.HasPrefix(n.Name(), "test") && n.Has("public") && extendsTestCase(parent.Node)
	if junit3 || decoratedWith(n, junitTests) {
		return functionTest(n), false
	}
	return nil, false
}

// escapesItsEnd finds the Unicode escapes that end a comment, since javac undoes them first.
func escapesItsEnd(comment *Node) bool {
	text, ends := comment.Text(), []string{"002a", "002f"}
	if strings.HasPrefix(text, "//") {
		ends = []string{"000a", "000d"}
	}
	return slices.ContainsFunc(strings.Split(text, `\u`)[1:], func(rest string) bool {
		rest = strings.TrimLeft(rest, "u")
		return slices.Contains(ends, strings.ToLower(rest[:min(len(rest), 4)]))
	})
}

func javaHidden(n *Node) bool {
	if n.Kind == Function {
		return n.Has("private") || n.Has("static")
	}
	inner := n.Enclosing(Class) != nil && !n.Has("static")
	return n.Has("abstract") || inner && !decoratedWith(n, "Nested")
}

// javaZero has none for a constructor, which cannot return before its final fields are set.
func javaZero(function *Node) (string, bool) {
	declared := resultType(function)
	return valueOf(declared, "null", "void=", "int long short byte char float double=0", "boolean=false"), declared != ""
}
