package syntax

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/smacker/go-tree-sitter/kotlin"

	"github.com/nomarmy/nomarmy/internal/naming"
)

func kotlinLanguage() *language {
	return &language{files: ".kt", grammar: sync.OnceValue(kotlinGrammar), traits: kotlinTraits()}
}

func kotlinTraits() Traits {
	return Traits{
		Family: Java, Ecosystem: Maven, Errors: Thrown,
		CompilerAttributes: "Suppress OptIn JvmStatic JvmField JvmOverloads JvmName Throws",
		LastValue:          true, NamedArguments: true,
		Docstrings: false, Truthiness: false, SemicolonDiscards: false, NeedsAwait: false, BreakLeavesSwitch: false, BareCalls: false,
		ComputedKeys: false, Redefines: false, OpenClasses: false, Templates: false, BareReturnAdmits: false, GuardsByType: false,
		CriteriaCalls: false,
		Flow: Flow{
			Labels: true, LambdaLastValue: true, BlocksReturn: true, BlockScopes: true,
			CasesFallThrough: false, ExhaustiveSwitch: false, OwnLocals: false,
		},
		ErasedTypes: false,
		Names: Names{
			Constructor:      "constructor",
			ImportsByPackage: true, SharedFolder: true, Promotes: true, ImplicitSelf: true, NestedScopes: true, SeparateCalls: true,
			FolderIsModule: false, ImportsPassOn: false, MissingIsUndefined: false, Submodules: false, SharedScope: false,
			DefaultExports: false, DetachedMethods: false,
		},
		EntryPoints: EntryPoints{
			Functions: "main init constructor", Methods: "toString equals hashCode compareTo close invoke",
			Initializer: "", Prefixes: "", Folders: "", Files: "",
			MarksOverrides: true, Accessors: true,
		},
		Testing: Testing{
			Hidden: kotlinHidden, ToleranceAt: 2, AssertPrefixes: shouldPrefixes,
			Verifiers: "verify",
			Handles:   "", Asserters: "", BareAsserts: "", OwnSkips: "", TableCalls: "",
			ExpectedFirst: true, SkipsByCall: true, TextRows: true,
			Inline: false, Subtests: false, BuildConstraints: false, Examples: false, DocTags: false, BoundFirst: false, PartFirst: false, MessageFirst: false,
			MessageLast: false, RaisesTakesCallable: false, SkipTakesCondition: false, LabelledRows: false,
		},
		Spelling: Spelling{
			Zero: kotlinZero, Nonzero: kotlinNonzero, True: "true", False: "false", Not: "!", NotIn: "", Always: "if (true) { %s };",
			Dropped: "Unit", UnusedIsError: false, Directives: []string{"#!"},
			Probes: kotlinProbes,
		},
	}
}

func kotlinProbes() Probing {
	return Probing{
		Call: "NomarmyProbe$FILE.hit($SITE)", Active: "(NomarmyProbe$FILE.active($SITE))", Tail: probeCode("kotlin"),
		Braces: probeInBraces, Expression: "kotlin.run { $PROBE; $CODE }", Arm: probeInBraces,
	}
}

// kotlinGrammar goes by position, since the grammar names no fields.
func kotlinGrammar() *grammar {
	operators := precedence{
		"= += -= *= /=", "||", "&&", "== != === !==", "< > <= >=", "in !in is !is", "?:", "infix", ".. ..<", "+ -", "* / %", "as as?",
	}
	typed := []Role{Name, Annotation, Value}
	return grammar{
		language: kotlin.GetLanguage(), endsLineAtReturn: true,
		keywords: map[string]rule{"null": nullRule},
		rules: map[string]rule{
			"source_file":                 {kind: Block},
			"annotation file_annotation":  {kind: Decorator},
			"import_header":               {kind: Import},
			"class_body enum_class_body":  {kind: Block, role: Body},
			"delegation_specifier":        {mode: splice, role: Base},
			"constructor_invocation":      {kind: Call, order: []Role{Callee}},
			"constructor_delegation_call": {kind: Call, role: Init, fix: kotlinDelegation},
			"property_declaration":        {kind: Assign, fix: kotlinProperty},
			"property_delegate":           {mode: hoist},
			"multi_variable_declaration":  {kind: List, op: "()", fix: kotlinDestructuring},
			"assignment":                  {kind: Assign, order: []Role{Left, Right}},
			"if_expression":               {kind: If, fix: kotlinIf},
			"when_expression":             {kind: Switch},
			"when_subject":                {role: Value, fix: kotlinSubject},
			"when_entry":                  {kind: Case},
			"when_condition":              {mode: splice, role: Condition},
			"for_statement":               {kind: Loop, order: []Role{Left, Right}, fix: kotlinLoop},
			"try_expression":              {kind: Try, fix: kotlinTry},
			"catch_block":                 {kind: Catch, order: []Role{Name, Condition, NoRole}, fix: kotlinCatch},
			"finally_block":               {kind: Block, role: Finally},
			"jump_expression":             {fix: kotlinJump},
			"lambda_literal":              {kind: Function, fix: kotlinLambda},
			"annotated_lambda":            {mode: splice, role: Body},
			"value_arguments":             {kind: List, role: Arguments},
			"value_argument":              {kind: Pair, order: []Role{Key, Value}, fix: unwrapSingle},
			"type_arguments":              {kind: List, role: Key},
			"indexing_suffix":             {kind: List, role: Key, fix: unwrapSingle},
			"navigation_suffix":           {kind: Member, order: []Role{Name}},
			"callable_reference":          {kind: Member, order: []Role{Receiver, Name}, fix: unwrapSingle},
			"collection_literal":          {kind: List},
			"parenthesized_expression":    {fix: parenthesized},
			"postfix_expression":          {kind: Unary, fix: postfix("!!")},
			"prefix_expression":           {kind: Unary, mode: prefix, fix: kotlinPrefix(operators)},
			"infix_expression":            {kind: Binary, fix: kotlinInfix(operators)},
			"string_literal":              {kind: String, fix: quoted},
			"character_literal":           {kind: String, mode: leaf, fix: quoted},
			"boolean_literal":             boolRule,

			"class_declaration object_declaration companion_object object_literal": {kind: Class, fix: kotlinClass},
			"function_value_parameters primary_constructor lambda_parameters":      {kind: List, role: Parameters, fix: kotlinParameters},
			"parameter class_parameter variable_declaration":                       {kind: Parameter, order: typed},
			"function_body control_structure_body":                                 {kind: Block, role: Body, fix: kotlinBody},
			"while_statement do_while_statement":                                   {kind: Loop, order: []Role{Condition}},
			"modifiers parameter_modifiers":                                        {mode: hoist},
			"line_comment multiline_comment shebang_line":                          commentRule,
			"string_content": {mode: drop},

			"parameter_with_optional_type": {kind: Parameter, role: Parameters, order: typed},

			"function_declaration anonymous_function secondary_constructor anonymous_initializer getter setter": {kind: Function, fix: kotlinFunction},

			"call_expression navigation_expression indexing_expression directly_assignable_expression user_type": {fix: kotlinChain},
			"additive_expression multiplicative_expression comparison_expression equality_expression conjunction_expression " +
				"disjunction_expression elvis_expression check_expression range_expression as_expression": {kind: Binary, fix: operators.regroup},
			"identifier simple_identifier type_identifier interpolated_identifier this_expression super_expression wildcard_import": {
				kind: Identifier, mode: leaf, fix: kotlinName,
			},
			"integer_literal real_literal long_literal hex_literal bin_literal unsigned_literal": {kind: Number, mode: leaf, fix: emptyListOrNumber},
			"class_modifier member_modifier visibility_modifier function_modifier property_modifier inheritance_modifier parameter_modifier " +
				"platform_modifier binding_pattern_kind use_site_target label": {mode: keyword},
			"statements import_list import_alias call_suffix type_projection parenthesized_type interpolated_expression": {mode: splice},
		},
		forms: forms{
			Package: "package_header", TypeAlias: "type_alias", Singleton: "companion_object", Enum: "enum_entry", Super: "super_expression",
		},
		respellings: kotlinRespellings(), prepare: kotlinCapitals,
		lower:    kotlinLower,
		imports:  kotlinImports,
		exported: func(d *Definition) bool { return !d.Node.Has("private") && !d.Node.Has("internal") },
		test:     kotlinTest,
	}.compiled()
}

func kotlinRespellings() []respelling {
	return []respelling{
		respell("[]", `[=(,]\s*(\[\])`, "00"),
		respell(",", `(,)\s*(?://[^\n"]*\s*)*(?:\]|->|>)`, ""),
		respell("fun interface", `\b(fun) interface `, ""),
		respellEach("by ", `(?m)^[^/\n]*?(\r?\n)[ \t]*by `, func(lineBreak []byte) { copy(lineBreak, "  ") }),
		respell("..<", `\.\.(<)`, ""),
		respell("0b", `\b0(b)[01]`, "x"),
		respellEach(`$$"`, `(\$\$+(?:"""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*"))`, kotlinDollars),
		respell(" if ", `(?m)^\s*!?i[sn] [\w.<>*?, ]+ (if) `, ","), // a guard in a when
		respell("else if ", `(?m)^\s*(else if) [^({][^{]*->`, ""),
		respell("->", `[^{,\s]\s*\n\s*([ \t])in [^\n{]* ->`, ";"), // an entry of a when that could continue the last
		respell("context(", `(?m)(?:^|:)\s*(context\([\w\s:,.<>?*]*\))\s*(?:@|[a-z ]*\b(?:fun|va[lr]) |[A-Z(])`, ""),
		respell("?.(", `(\?)\.\(`, ""),
		respellAsName(".(", `\b((?:\w+\.)+)\w+(?:<[^()]*>)? ?\.\(`),                      // a function type's qualified receiver
		respell("= ", `[)}](?:!!)?(?:\??\.\w+(?:!!)?|\[[^\]\n]*\])+ (= |[-+*/]=)`, "||"), // see kotlinOperator
		respellAsName("", `(?m)^\s*(suspend|enum|value|data|open|inner|operator|expect|actual|annotation) *(?:\{|=[^=])`),
		respell(" }", `\b(?:class|object|interface)\b[^{}"\n]*\{[^{}"\n]*\b(?:fun|va[lr])\b(?:[^{}\n]|\{[^{}\n]*\})*( )\}`, ";"),
	}
}

// kotlinCapitals capitalises the names that the grammar mistakes. It ends a statement before
// a word that begins with an e, as in "a eq b", and reads !isAdmin as "!is Admin".
func kotlinCapitals(source []byte) {
	for at := range len(source) - 1 {
		if start := string(source[at : at+2]); start != " e" && start != "!i" {
			continue
		}
		word := source[at+1:]
		word = word[:len(word)-len(bytes.TrimLeftFunc(word, func(r rune) bool { return r < utf8.RuneSelf && naming.InWord(byte(r)) }))]
		if !naming.Among(string(word), "else enum expect external is in if") {
			word[0] -= 'a' - 'A'
		}
	}
}

// kotlinDollars respells $$"...", in which only as many dollars as lead the string begin a template.
func kotlinDollars(text []byte) {
	marker := slices.Clone(text[:bytes.IndexByte(text, '"')])
	fill(text[:len(marker)], ' ')
	for i := range text {
		if text[i] == '$' && !bytes.HasPrefix(text[i:], marker) {
			text[i] = '_'
			continue
		}
		if text[i] == '$' && !bytes.HasPrefix(text[i+1:], marker) {
			fill(text[i:i+len(marker)], '_')
			text[i+len(marker)-1] = 0
		}
	}
	copy(text, bytes.ReplaceAll(text, []byte{0}, []byte("$")))
}

func kotlinImports(n *Node) []Imported {
	if n.Kind != Import {
		return nil
	}
	path, last := n.first().Name(), n.last().Name()
	if strings.HasSuffix(last, "*") {
		return []Imported{{Module: path, Name: "*"}}
	}
	module, name := lastPart(path, ".")
	_, local := lastPart(last, ".")
	return []Imported{{Module: module, Name: name, Local: local}}
}

// The words by which Kotest and Spek declare tests, in lower case.
const (
	kotlinSuites = "describe context feature given when and"
	kotlinTests  = "test it should expect scenario then"
)

func kotlinTest(n *Node, parent *Test) (*Test, bool) {
	if n.Kind == Function {
		if decoratedWith(n, junitTests) || isMethod(n) && strings.HasPrefix(n.Name(), "test") && extendsTestCase(parent.Node) {
			return functionTest(n), false
		}
		return nil, false
	}
	if !n.Child(Body).Is(Function) || !n.Parent.Is(Block) || !isSpec(n.Enclosing(Class)) {
		return nil, false
	}
	t, callee := callTest(n), n.Child(Callee)
	word, modifiers := testWord(strings.ToLower(n.Name()), kotlinTests+" "+kotlinSuites)
	suite := naming.Among(word, kotlinSuites)
	switch {
	case callee.Is(String): // "name" { }
		t.Name = callee.Value
	case n.Receiver().Is(String): // "name".config(...) { } and "name" should { }
		t.Name, suite = n.Receiver().Value, n.Name() != "config"
	case word == "" || !callee.Is(Identifier) || n.Arg(0) == nil:
		return nil, false
	}
	for mark, modifier := range map[string]string{"!": "skip", "f:": "only"} {
		if name, marked := strings.CutPrefix(t.Name, mark); marked {
			t.Name, modifiers = name, append(modifiers, modifier)
		}
	}
	if slices.ContainsFunc(n.Args(), func(option *Node) bool { return option.Kind == Pair && switchesOff(option) }) {
		modifiers = append(modifiers, "skip")
	}
	t.Modifiers = modifiers
	return t, suite
}

func switchesOff(option *Node) bool {
	return strings.HasPrefix(option.Name(), "enabled") && option.Child(Value).Text() != "true"
}

func isSpec(class *Node) bool {
	return class.find(func(c *Node) bool {
		name := typeName(c)
		return c.Role == Base && (strings.HasSuffix(name, "Spec") || strings.HasSuffix(name, "Test") || name == "Spek")
	}) != nil
}

// kotlinHidden knows that JUnit passes over private tests, and over those that return a value.
func kotlinHidden(n *Node) bool {
	if n.Kind == Function {
		return n.Has("private") || decoratedWith(n, "Test") && !naming.Among(cmp.Or(resultType(n), "Unit"), "Unit TestResult")
	}
	return n.Has("abstract") || n.Has("private") || n.Has("inner") && !decoratedWith(n, "Nested")
}

// kotlinZero has none for an inferred type, for a class that cannot be null, and for code that may not return.
func kotlinZero(function *Node) (string, bool) {
	declared := resultType(function)
	switch {
	case function.Type != "function_declaration":
		return "", false
	case declared == "":
		return "", function.Child(Body).Is(Block)
	case strings.HasSuffix(declared, "?") && !strings.Contains(declared, "->"):
		return "null", true
	}
	zero := valueOf(declared, "", "Unit=Unit", "Int Long Short Byte=0", "Double=0.0", "Float=0f", "Boolean=false", `String CharSequence=""`,
		"List Collection Iterable=emptyList()", "Set=emptySet()", "Map=emptyMap()", "Sequence=emptySequence()", "ByteArray=ByteArray(0)",
		"MutableList=mutableListOf()", "MutableSet=mutableSetOf()", "MutableMap=mutableMapOf()", "BigDecimal=BigDecimal.ZERO")
	return zero, zero != ""
}

func kotlinNonzero(function *Node) (string, bool) {
	value := valueOf(strings.TrimSuffix(resultType(function), "?"), "", "Int Long Short Byte=1", "Double=1.0", "Float=1f", "Boolean=true", `String="x"`)
	return value, value != ""
}
