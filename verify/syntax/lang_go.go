package syntax

import (
	"cmp"
	"path"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/smacker/go-tree-sitter/golang"
)

func goLanguage() *language {
	return &language{files: ".go", grammar: sync.OnceValue(goGrammar), traits: goTraits()}
}

func goTraits() Traits {
	return Traits{
		Family: Go, Ecosystem: GoModules, Errors: Returned, CompilerAttributes: "",
		BreakLeavesSwitch: true,
		Docstrings:        false, Truthiness: false, LastValue: false, SemicolonDiscards: false, NeedsAwait: false, BareCalls: false,
		NamedArguments: false, ComputedKeys: false, Redefines: false, OpenClasses: false, Templates: false, BareReturnAdmits: false,
		GuardsByType: false, CriteriaCalls: false,
		Flow: Flow{
			Labels: true, BlockScopes: true,
			CasesFallThrough: false, ExhaustiveSwitch: false, LambdaLastValue: false, BlocksReturn: false, OwnLocals: false,
		},
		ErasedTypes: false,
		Names: Names{
			Constructor:    "",
			FolderIsModule: true, SharedFolder: true, DetachedMethods: true,
			ImportsByPackage: false, ImportsPassOn: false, MissingIsUndefined: false, Submodules: false, SharedScope: false,
			DefaultExports: false, Promotes: false, ImplicitSelf: false, NestedScopes: false, SeparateCalls: false,
		},
		EntryPoints: EntryPoints{
			Initializer: "init", Functions: "main init _",
			Methods: "String GoString Error Unwrap Is As Format Len Less Swap Push Pop Read Write Close Seek Flush ServeHTTP RoundTrip Scan " +
				"Value Set LogValue TableName ReadFrom WriteTo Open Timeout Validate",
			Prefixes: "Marshal Unmarshal Gob Before After",
			Folders:  "", Files: "",
			MarksOverrides: false, Accessors: false,
		},
		Testing: Testing{
			Hidden: neverHidden, ToleranceAt: 0,
			Handles: "t tb b tt s.T() suite.T() GinkgoT()", Asserters: "s suite",
			BareAsserts: "", AssertPrefixes: "", Verifiers: "", OwnSkips: "", TableCalls: "",
			Subtests: true, BuildConstraints: true, Examples: true, ExpectedFirst: true, MessageLast: true, SkipsByCall: true,
			LabelledRows: true,
			Inline:       false, DocTags: false, BoundFirst: false, PartFirst: false, MessageFirst: false,
			RaisesTakesCallable: false, SkipTakesCondition: false,
			TextRows: false,
		},
		Spelling: Spelling{
			Zero: goZero, Nonzero: goNonzero, True: "true", False: "false", Not: "!", NotIn: "", Always: "if true { %s };",
			Dropped: "if false { %s }", UnusedIsError: true, Directives: []string{"//go:", "// +build"},
			Probes: goProbes,
		},
	}
}

func goProbes() Probing {
	return Probing{
		Call: "nomarmyProbe$FILE($SITE)", Active: "nomarmyActive$FILE($SITE)", Tail: probeCode("go"), Braces: probeInBraces,
		Head: `; import (nomarmyOS "os"; nomarmyRuntime "runtime"; nomarmyStrconv "strconv"; nomarmyStrings "strings"; ` +
			`nomarmySync "sync"; nomarmyAtomic "sync/atomic")`,
	}
}

func goGrammar() *grammar {
	return grammar{
		language: golang.GetLanguage(),
		fields:   roles{"result": Result, "initializer": Init, "communication": Condition, "path": Value},
		rules: map[string]rule{
			"source_file block":    {kind: Block},
			"type_spec type_alias": {kind: Class, fields: roles{"type": Body}},
			"if_statement":         {kind: If},
			"for_statement":        {kind: Loop, fix: goLoop},
			"return_statement":     {kind: Return, fix: flattening("expression_list", NoRole)},
			"break_statement":      {kind: Break},
			"continue_statement":   {kind: Continue},
			"call_expression":      {kind: Call},
			"binary_expression":    {kind: Binary},
			"var_spec const_spec":  {kind: Assign, fields: roles{"name": Left, "value": Right}},
			"expression_list":      {kind: List, fix: unwrapSingle},
			"argument_list":        {kind: List},
			"parameter_list":       {kind: List, fix: goParameters},
			"composite_literal":    {fix: typedLiteral},
			"literal_value":        {fix: listOrMap},
			"keyed_element":        {kind: Pair, order: []Role{Key, Value}},
			"slice_expression":     {fix: positional},
			"import_spec":          {kind: Import},
			"raw_string_literal":   {kind: String, mode: leaf, fix: verbatim},
			"true false":           boolRule,
			"nil":                  nullRule,
			"comment":              commentRule,
			"empty_statement":      {mode: drop},

			"int_literal float_literal imaginary_literal":                        numberRule,
			"interpreted_string_literal rune_literal":                            {kind: String, mode: leaf, fix: quoted},
			"function_declaration method_declaration method_elem func_literal":   {kind: Function, fix: goFunction},
			"parameter_declaration variadic_parameter_declaration":               {kind: Parameter},
			"expression_switch_statement type_switch_statement select_statement": {kind: Switch},
			"expression_case type_case communication_case default_case": {
				kind: Case, fields: roles{"value": Condition, "type": Condition}, fix: flattening("expression_list", Condition),
			},
			"selector_expression qualified_type": {kind: Member, order: []Role{Receiver, Name}},
			"index_expression generic_type": {
				kind: Index, fields: roles{"type": Receiver, "operand": Receiver}, order: []Role{Key},
			},
			"assignment_statement short_var_declaration receive_statement": {kind: Assign},
			"unary_expression inc_statement dec_statement":                 {kind: Unary},
			"type_declaration var_declaration const_declaration":           {mode: prefix},

			"identifier field_identifier type_identifier package_identifier blank_identifier dot iota": identifierRule,
			"expression_statement parenthesized_expression parenthesized_type literal_element for_clause range_clause " +
				"import_declaration import_spec_list var_spec_list": {mode: splice},
		},
		forms: forms{
			TypeAlias: "type_alias", Struct: "struct_type", Field: "field_declaration", Slice: "slice_expression",
		},
		respellings: []respelling{
			respellEach("new(", `\b(new\((?:[*\[\]\w.]*\b(?:struct|interface|chan|func)\b|(?:\*|\[|map\[)[*\[\]\w.]*\))?)`, goNewOfValue),
			respell("] = ", `(?m)^\s*(?:type )?\w+\[\w+(?:, \w+)* [^=\n]+\] (=) `, ""),         // a generic alias
			respell("func (", `(?m)^func \([^()]*\) \w+(\[(?:[^\[\]]|\[[^\[\]]*\])*\])\(`, ""), // a generic method
		},
		imports: goImports,
		exported: func(d *Definition) bool {
			first, _ := utf8.DecodeRuneInString(d.Name)
			return unicode.IsUpper(first)
		},
		test: goTest,
	}.compiled()
}

// goNewOfValue makes an ordinary call of new, unless what follows can only be a type.
func goNewOfValue(form []byte) {
	if string(form) == "new(" {
		form[0] = 'N'
	}
}

func goLoop(_ *builder, n *Node) *Node {
	if len(n.Children) == 2 && n.first().Role == NoRole && !n.first().Is(Assign, Unary) {
		n.first().Role = Condition
	}
	return n
}

// goFunction makes the receiver a Parameter, not a list of one.
func goFunction(_ *builder, n *Node) *Node {
	flatten(n, Receiver, func(c *Node) bool { return c.Role == Receiver })
	return n
}

// goParameters splits "a, b int" in two. Only the last has the Annotation.
func goParameters(b *builder, n *Node) *Node {
	var split []*Node
	for _, p := range n.Children {
		for len(p.Children) > 1 && p.Children[1].Role == Name {
			split = append(split, b.group(Parameter, NoRole, p.Children[:1]))
			p.Children = p.Children[1:]
			p.Span = b.file.span(p.first().Start, p.End)
		}
		split = append(split, p)
	}
	n.Children = split
	return n
}

// goImports takes the local name of a package from its path, as is the convention.
func goImports(n *Node) []Imported {
	if n.Kind != Import {
		return nil
	}
	module, alias := n.Child(Value).Name(), n.Child(Name).Name()
	switch alias {
	case ".":
		return []Imported{{Module: module, Name: "*"}}
	case "_":
		return []Imported{{Module: module}}
	}
	name := path.Base(module)
	if strings.TrimRight(name, "0123456789") == "v" {
		name = path.Base(path.Dir(module))
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "go-"), ".")
	return []Imported{{Module: module, Local: cmp.Or(alias, name)}}
}

func goTest(n *Node, parent *Test) (*Test, bool) {
	if n.Kind == Call {
		if n.Name() == "Run" && len(n.Args()) == 2 && (takesTesting(n.Arg(1), "T") || parent != nil && n.Receiver().Text() == "t" ||
			parent != nil && n.Arg(1).Is(Function) && n.Arg(1).Child(Parameters).first() == nil) {
			return callTest(n), false
		}
		return nil, false
	}
	name, receiver, bare := n.Name(), n.Child(Receiver), n.Child(Parameters).first() == nil && n.Child(Result) == nil
	switch {
	case receiver != nil && bare && goPrefixed(name, "Test"):
		t := functionTest(n)
		t.Suites = []string{typeName(receiver.Child(Annotation))}
		return t, false
	case goPrefixed(name, "Test") && takesTesting(n, "T"), goPrefixed(name, "Fuzz") && takesTesting(n, "F"),
		goPrefixed(name, "Example") && bare && strings.Contains(strings.ToLower(n.Text()), "output:"):
		return functionTest(n), false
	}
	return nil, false
}

func takesTesting(function *Node, kind string) bool {
	parameters := function.Child(Parameters).kids()
	return len(parameters) == 1 && typeName(parameters[0].Child(Annotation)) == kind
}

func goPrefixed(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next)
}

func goZero(function *Node) (string, bool) {
	result := function.Child(Result)
	if result == nil {
		return "", true
	}
	if result.Type != "parameter_list" {
		return "*new(" + result.Text() + ")", true
	}
	var zeros []string
	for _, p := range result.Children {
		if p.Child(Name) != nil {
			return "", true
		}
		zeros = append(zeros, "*new("+p.Text()+")")
	}
	return strings.Join(zeros, ", "), true
}

func goNonzero(function *Node) (string, bool) {
	declared := resultType(function)
	switch {
	case strings.HasPrefix(declared, "*"):
		return "new(" + declared[1:] + ")", true
	case strings.HasPrefix(declared, "[]"):
		return "make(" + declared + ", 1)", true
	}
	return plainNonzero(function)
}
