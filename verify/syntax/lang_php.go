package syntax

import (
	"bytes"
	"cmp"
	"sort"
	"strings"
	"sync"

	"github.com/smacker/go-tree-sitter/php"

	"github.com/nomarmy/nomarmy/internal/naming"
)

func phpLanguage() *language {
	return &language{
		files: ".php .phtml", interpreters: "php",
		grammar: sync.OnceValue(phpGrammar), traits: phpTraits(),
	}
}

func phpTraits() Traits {
	return Traits{
		Family: PHP, Ecosystem: Composer, Errors: Thrown, CompilerAttributes: "",
		BreakLeavesSwitch: true, Templates: true,
		Docstrings: false, Truthiness: false, LastValue: false, SemicolonDiscards: false, NeedsAwait: false, BareCalls: false,
		NamedArguments: false, ComputedKeys: false, Redefines: false, OpenClasses: false, BareReturnAdmits: false, GuardsByType: false,
		CriteriaCalls: false,
		Flow: Flow{
			CasesFallThrough: true, Labels: true, OwnLocals: true,
			ExhaustiveSwitch: false, LambdaLastValue: false, BlocksReturn: false, BlockScopes: false,
		},
		ErasedTypes: false,
		Names: Names{
			Constructor:      "__construct",
			ImportsByPackage: true, SharedScope: true, Promotes: true, SeparateCalls: true,
			FolderIsModule: false, ImportsPassOn: false, MissingIsUndefined: false, Submodules: false, SharedFolder: false,
			DefaultExports: false, ImplicitSelf: false, NestedScopes: false, DetachedMethods: false,
		},
		EntryPoints: EntryPoints{
			Methods: "handle boot register rules authorize jsonSerialize up down", Prefixes: "__ scope",
			Folders:     "controller controllers commands command policies providers listeners eventsubscriber seeders factories",
			Initializer: "", Functions: "", Files: "",
			MarksOverrides: false, Accessors: true,
		},
		Testing: Testing{
			Hidden: phpHidden, ToleranceAt: 3,
			TableCalls: "with",
			Handles:    "", Asserters: "", BareAsserts: "", AssertPrefixes: "", Verifiers: "", OwnSkips: "",
			DocTags: true, ExpectedFirst: true, BoundFirst: true, PartFirst: true, SkipsByCall: true,
			Inline: false, Subtests: false, BuildConstraints: false, Examples: false, MessageFirst: false, MessageLast: false,
			RaisesTakesCallable: false, SkipTakesCondition: false, TextRows: false, LabelledRows: false,
		},
		Spelling: Spelling{
			Zero: phpZero, Nonzero: plainNonzero, True: "true", False: "false", Not: "!", NotIn: "", Always: "if (true) { %s; }",
			Dropped: "{}", UnusedIsError: false, Directives: []string{"#!"},
			Probes: phpProbes,
		},
	}
}

// A file may be included many times, so a probe cannot declare a function.
func phpProbes() Probing {
	return Probing{
		Call: oneLine(probeCode("php")), Opener: "<?php",
		Braces: probeInBraces, Expression: "($PROBE ?? ($CODE))", Arm: "($PROBE ?? ($CODE))", TopLevel: true,
	}
}

func phpGrammar() *grammar {
	branches := roles{"body": Then}
	return grammar{
		language: php.GetLanguage(),
		fields:   roles{"scope": Receiver, "default_value": Value, "initialize": Init, "return_expression": Body},
		rules: map[string]rule{
			"attribute":                      {kind: Decorator, fields: roles{"parameters": Arguments}},
			"if_statement else_if_clause":    {kind: If, fields: branches},
			"conditional_expression":         {kind: If, op: "?", fields: branches},
			"foreach_statement":              {kind: Loop, fix: phpLoop, order: []Role{Right, Left}},
			"try_statement":                  {kind: Try},
			"catch_clause":                   {kind: Catch, fields: roles{"type": Condition}},
			"finally_clause":                 {mode: splice, role: Finally},
			"match_condition_list":           {mode: splice, role: Condition},
			"return_statement":               {kind: Return},
			"throw_expression":               {kind: Throw},
			"break_statement":                {kind: Break},
			"continue_statement":             {kind: Continue},
			"exit_statement":                 {kind: Call, fix: keywordCall("exit")},
			"object_creation_expression":     {kind: Call, op: "new", order: []Role{Callee, NoRole}},
			"arguments":                      {kind: List, role: Arguments},
			"argument":                       {kind: Pair, fields: roles{"name": Key}, order: []Role{Value}, fix: unwrapSingle},
			"array_element_initializer pair": {kind: Pair, order: []Role{Key, Value}, fix: unwrapSingle},
			"array_creation_expression":      {fix: listOrMap},
			"formal_parameters list_literal": {kind: List},
			"subscript_expression":           {kind: Index, order: []Role{Receiver, Key}},
			"binary_expression":              {kind: Binary},
			"unary_op_expression":            {kind: Unary},
			"update_expression":              {kind: Unary, fix: positional},
			"string encapsed_string":         {kind: String, fix: shellQuoted},
			"heredoc nowdoc":                 {kind: String, fix: phpHeredoc},
			"variable_name qualified_name":   {kind: Identifier, mode: leaf, fix: phpName},
			"shell_command_expression":       {mode: leaf},
			"text":                           {mode: leaf, fix: prose},
			"integer float":                  numberRule,
			"boolean":                        boolRule,
			"null":                           nullRule,
			"comment":                        commentRule,

			"base_clause class_interface_clause":                               {mode: splice, role: Base},
			"switch_statement match_expression":                                {kind: Switch},
			"for_statement while_statement do_statement":                       {kind: Loop, fix: phpLoop},
			"name namespace_name relative_scope primitive_type":                identifierRule,
			"property_element const_element":                                   {kind: Assign, op: "=", order: []Role{Left, Right}},
			"simple_parameter variadic_parameter property_promotion_parameter": {kind: Parameter},

			"case_statement default_statement match_conditional_expression match_default_expression": {
				kind: Case, fields: roles{"value": Condition},
			},
			"program compound_statement colon_block declaration_list enum_declaration_list switch_block match_block": {kind: Block},
			"function_definition method_declaration anonymous_function_creation_expression arrow_function":           {kind: Function},
			"class_declaration interface_declaration trait_declaration enum_declaration":                             {kind: Class},
			"function_call_expression member_call_expression nullsafe_member_call_expression scoped_call_expression": {kind: Call},
			"assignment_expression augmented_assignment_expression reference_assignment_expression":                  {kind: Assign},
			"visibility_modifier static_modifier abstract_modifier final_modifier readonly_modifier":                 {mode: keyword},
			"php_tag string_content escape_sequence heredoc_start heredoc_end nowdoc_body empty_statement":           {mode: drop},

			"namespace_use_declaration require_expression require_once_expression include_expression include_once_expression": {kind: Import},
			"member_access_expression nullsafe_member_access_expression scoped_property_access_expression " +
				"class_constant_access_expression": {kind: Member, order: []Role{Receiver, Name}},
			"expression_statement parenthesized_expression else_clause attribute_list attribute_group named_type type_list " +
				"heredoc_body property_initializer namespace_aliasing_clause namespace_use_group": {mode: splice},
		},
		forms: forms{
			Package: "namespace_definition", Interface: "interface_declaration", Enum: "enum_case", Mixin: "use_declaration",
			Yield: "yield_expression", Exit: "exit_statement",
		},
		respellings: []respelling{
			respellEach("$", `(?m)^[ \t]*((?:[a-z]+(?:\(set\))? +)+[?\w|&\\]+ +\$\w+\s+\{\s)\s*(?:final\s+)?&?[gs]et\b`, phpHookedProperty),
			respell("et", `[{;}]\s*set\s*\([^()]*\)\s*(=>)`, ""),
			respell("et", `[{;}]\s*(set\s*\([^()$]*)\$\w+\)\s*[^\s;]`, "if("),
			respell("et", `[{;}]\s*(&?[gs]et\s*=>)`, "$v="),
			respell("et", `[{;}]\s*(&?[gs]et)\s*\{`, ""),
			respell("(set)", `\b(?:public|protected|private) +((?:public|protected|private)\(set\))`, ""),
			respell("(set)", `\b(?:public|protected|private)(\(set\))`, ""),
			respell("new ", `\b(new) +[\w\\]+\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\s*(?:\??->|::|\[)`, ""),
			respell("|>", `\|(>)\s`, ""),
			respell("(void)", `(\(void\))`, ""),
			respellAsName("clone(", `\b(clone)\([^()]*,`),
			respell("<?xml", `(<)\?xml\b`, ""),
		},
		imports:  phpImports,
		exported: func(d *Definition) bool { return !d.Node.Has("private") },
		test:     phpTest,
	}.compiled()
}

// phpName gives a variable its name without the $, and a class its name without the namespace.
func phpName(_ *builder, n *Node) *Node {
	n.words, n.Value = lastPart(strings.TrimPrefix(n.Value, "$"), `\`)
	return n
}

// phpHookedProperty spells "public T $name { " as "function name(){", so that the hooks are a method's statements.
func phpHookedProperty(header []byte) {
	const function, open = "function", "(){"
	at := bytes.IndexByte(header, '$')
	if at < len(function) {
		return
	}
	fill(header[:at+1], ' ')
	copy(header, function)
	copy(header[len(header)-len(open):], open)
}

// phpLoop finds the body, which the grammar does not always label.
func phpLoop(_ *builder, n *Node) *Node {
	if len(n.Children) > 0 && n.Child(Body) == nil {
		n.Children[len(n.Children)-1].Role = Body
	}
	return n
}

func phpHeredoc(_ *builder, n *Node) *Node {
	return setContent(n, n.Start+strings.Index(n.Text(), "\n")+1, n.Start+strings.LastIndex(n.Text(), "\n"), noEscapes)
}

func phpImports(n *Node) (imports []Imported) {
	if n.Kind != Import {
		return nil
	}
	if n.Type != "namespace_use_declaration" {
		for part := range n.Walk() {
			if part.Kind == String {
				imports = []Imported{{Module: part.Value}}
			}
		}
		return imports
	}
	base := ""
	for _, clause := range n.Children {
		if clause.Kind == Identifier {
			base = clause.Text() + `\`
		} else if len(clause.Children) > 0 {
			module, name := lastPart(strings.TrimPrefix(base+clause.first().Text(), `\`), `\`)
			_, local := lastPart(clause.Children[len(clause.Children)-1].Value, `\`)
			imports = append(imports, Imported{Module: module, Name: name, Local: cmp.Or(local, name)})
		}
	}
	return imports
}

func phpTest(n *Node, _ *Test) (*Test, bool) {
	if isMethod(n) && !n.Has("private") && !n.Has("protected") &&
		(strings.HasPrefix(n.Name(), "test") || decoratedWith(n, "Test") || naming.Among("@test", docblock(n))) {
		return functionTest(n), false
	}
	if !n.Child(Callee).Is(Identifier) || !naming.Among(n.Name(), "it test describe") || !n.Arg(0).Is(String) {
		return nil, false
	}
	t := callTest(n)
	for t.Node.Role == Receiver && t.Node.Parent.Role == Callee { // Pest's it(...)->skip()
		t.Node = t.Node.Parent.Parent
		t.Modifiers = append(t.Modifiers, t.Node.Name())
	}
	return t, n.Name() == "describe"
}

// docblock returns the comment directly before n.
func docblock(n *Node) string {
	comments := n.file.Comments
	i := sort.Search(len(comments), func(i int) bool { return comments[i].End > n.Start })
	if i == 0 || strings.TrimSpace(n.file.Source[comments[i-1].End:n.Start]) != "" {
		return ""
	}
	return strings.ReplaceAll(comments[i-1].Value, "*", " ")
}

func phpHidden(n *Node) bool { return n.Kind == Class && n.Has("abstract") }

func phpZero(function *Node) (string, bool) {
	declared := resultType(function)
	return valueOf(declared, "null", "void=", "int float=0", "string=''", "bool=false", "array iterable=[]"), declared != "never"
}
