package syntax

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/smacker/go-tree-sitter/rust"

	"github.com/nomarmy/nomarmy/verify/syntax/internal/flat"
)

const (
	rustInnerAttribute = "inner_attribute_item"
	// maxEmbedding bounds how often one byte is parsed again. Deeper macros keep their bare tokens.
	maxEmbedding = 6
)

func rustLanguage() *language {
	return &language{files: ".rs", grammar: sync.OnceValue(rustGrammar), traits: rustTraits()}
}

func rustTraits() Traits {
	return Traits{
		Family: Rust, Ecosystem: Cargo, Errors: Wrapped, CompilerAttributes: "allow deny forbid derive cfg cfg_attr serde doc",
		LastValue: true, SemicolonDiscards: true, GuardsByType: true,
		Docstrings: false, Truthiness: false, NeedsAwait: false, BreakLeavesSwitch: false, BareCalls: false, NamedArguments: false,
		ComputedKeys: false, Redefines: false, OpenClasses: false, Templates: false, BareReturnAdmits: false, CriteriaCalls: false,
		Flow: Flow{
			ExhaustiveSwitch: true, Labels: true, BlockScopes: true,
			CasesFallThrough: false, LambdaLastValue: false, BlocksReturn: false, OwnLocals: false,
		},
		ErasedTypes: false,
		Names: Names{
			Constructor: "",
			Submodules:  true, NestedScopes: true, DetachedMethods: true,
			FolderIsModule: false, ImportsByPackage: false, ImportsPassOn: false, MissingIsUndefined: false, SharedFolder: false,
			SharedScope: false, DefaultExports: false, Promotes: false, ImplicitSelf: false, SeparateCalls: false,
		},
		EntryPoints: EntryPoints{
			Functions:   "main",
			Initializer: "", Methods: "", Prefixes: "", Folders: "", Files: "",
			MarksOverrides: false, Accessors: false,
		},
		Testing: Testing{
			Hidden: neverHidden, ToleranceAt: 0,
			Handles: "", Asserters: "", BareAsserts: "", AssertPrefixes: "", Verifiers: "", OwnSkips: "", TableCalls: "",
			Inline:   true,
			Subtests: false, BuildConstraints: false, Examples: false, DocTags: false, ExpectedFirst: false, BoundFirst: false, PartFirst: false,
			MessageFirst: false, MessageLast: false, RaisesTakesCallable: false, SkipsByCall: false, SkipTakesCondition: false,
			TextRows: false, LabelledRows: false,
		},
		Spelling: Spelling{
			Zero: func(function *Node) (string, bool) { return rustZero(function, resultType(function), rustTypeDepth) }, Nonzero: rustNonzero, True: "true",
			False: "false", Not: "!", NotIn: "", Always: "if true { %s; }", Dropped: "()", UnusedIsError: false, Directives: []string{"#!"},
			Probes: rustProbes,
		},
	}
}

func rustProbes() Probing {
	return Probing{
		Call: "$PATHnomarmy_probe$FILE($SITE)", Active: "$PATHnomarmy_active$FILE($SITE)", Tail: probeCode("rust"), Outward: "super::",
		Braces: probeInBraces, Expression: probeInBraces, Arm: probeInBraces, CompileTime: "const",
	}
}

func rustGrammar() *grammar {
	binding := roles{"pattern": Left, "name": Left, "value": Right}
	return grammar{
		language: rust.GetLanguage(),
		fields:   roles{"macro": Callee, "trait": Base},
		rules: map[string]rule{
			"impl_item":                   {kind: Class, fields: roles{"type": Name}},
			"parameter self_parameter":    {kind: Parameter, order: []Role{Name}},
			"attribute":                   {mode: splice, fields: roles{"value": Arguments}},
			"if_expression":               {kind: If},
			"match_expression":            {kind: Switch},
			"match_arm":                   {kind: Case, fields: roles{"pattern": Condition, "value": Body}},
			"return_expression":           {kind: Return},
			"break_expression":            {kind: Break},
			"continue_expression":         {kind: Continue},
			"call_expression":             {kind: Call},
			"macro_invocation":            {kind: Call, op: "!"},
			"token_tree":                  {kind: List, mode: embedded, role: Arguments, fix: positional},
			"macro_definition":            {mode: leaf, fix: prose},
			"field_expression":            {kind: Member, fields: roles{"value": Receiver, "field": Name}},
			"binary_expression let_chain": {kind: Binary},
			"range_expression":            {fix: positional},
			"struct_expression":           {fields: roles{"name": Annotation}, fix: typedLiteral},
			"field_initializer":           {kind: Pair, fields: roles{"name": Key, "field": Key}},
			"shorthand_field_initializer": {mode: leaf, fix: shorthandPair},
			"await_expression":            {mode: prefix},
			"boolean_literal":             boolRule,
			"empty_statement":             {mode: drop},

			"integer_literal float_literal":                                           numberRule,
			"line_comment block_comment shebang":                                      commentRule,
			"attribute_item " + rustInnerAttribute:                                    {kind: Decorator},
			"use_declaration extern_crate_declaration":                                {kind: Import},
			"source_file block declaration_list match_block":                          {kind: Block},
			"function_item function_signature_item closure_expression":                {kind: Function},
			"struct_item enum_item union_item trait_item mod_item":                    {kind: Class},
			"for_expression while_expression loop_expression":                         {kind: Loop, fields: binding},
			"scoped_identifier scoped_type_identifier":                                {kind: Member, fields: roles{"path": Receiver}},
			"let_declaration let_condition const_item static_item":                    {kind: Assign, fields: binding},
			"assignment_expression compound_assignment_expr":                          {kind: Assign},
			"unary_expression reference_expression try_expression":                    {kind: Unary, fields: roles{"value": NoRole}},
			"string_literal raw_string_literal char_literal":                          {kind: String, mode: leaf, fix: quoted},
			"visibility_modifier mutable_specifier lifetime":                          {mode: keyword},
			"function_modifiers":                                                      {mode: hoist},
			"expression_statement parenthesized_expression else_clause match_pattern": {mode: splice},

			"index_expression generic_function generic_type generic_type_with_turbofish": {
				kind: Index, fields: roles{"function": NoRole, "type": NoRole}, order: []Role{Receiver, Key},
			},
			"arguments parameters closure_parameters":        {kind: List},
			"array_expression":                               {kind: List, fields: roles{"length": Value}},
			"tuple_expression unit_expression tuple_pattern": {kind: List, op: "()"},
			"identifier field_identifier type_identifier shorthand_field_identifier primitive_type self super crate": identifierRule,
		},
		forms: forms{
			Namespace: "mod_item", Extension: "impl_item", Field: "field_declaration", Enum: "enum_variant enum_variant_list", Super: "super",
			Yield: "yield_expression", PatternTest: "let_condition let_chain",
		},
		respellings: []respelling{
			respell("async", `\b(async)\s+(?:move\s*)?\|`, ""),
			respell("unsafe extern", `\b(unsafe) extern\s*(?:"\w+"\s*)?\{`, ""),
			respell("safe ", `\b(safe) (?:fn|static) `, ""),
			respell("unsafe static", `\b(unsafe) static `, ""),
			respellAsName("unsafe(", `[\[(,]\s*(unsafe)\(`),
			respell("&raw ", `&(raw const|raw) (?:mut )?[\w(*]`, ""),
			respell("use<", `(\+\s*use<[\w\s,']*>)`, ""),
		},
		imports: rustImports,
		exported: func(d *Definition) bool {
			holder := d.Node.Enclosing(Class)
			return d.Node.Has("pub") || holder.Child(Base) != nil || holder.Has("trait") && holder.Has("pub")
		},
		test:   rustTest,
		finish: noteTestOnly,
	}.compiled()
}

// embed reads a macro's tokens as expressions, or as statements between braces.
// Tokens that are neither stay a flat List.
func (b *builder) embed(raw flat.Node, s *symbol) {
	span, embedding := b.spanOf(raw), b.embedding
	defer func() { b.embedding = embedding }()
	b.embedding++
	if args := b.reparse(span); args != nil {
		b.stack = append(b.stack, args)
		return
	}
	b.embedding = maxEmbedding
	n := b.build(raw, s)
	if n != nil {
		relabel(n, Arguments, NoRole)
	}
	b.push(n, s)
}

func (b *builder) reparse(span Span) (args *Node) {
	if b.embedding > maxEmbedding || span.End-span.Start < 2 {
		return nil
	}
	code := []byte(b.file.Source[span.Start:span.End] + ";")
	if code[0] != '{' {
		code[0], code[len(code)-2] = '[', ']'
	}
	if root := b.parseMacro(code); root != nil && !root.HasError() {
		offset, mark := b.offset, len(b.stack)
		b.offset = span.Start
		b.convert(root, NoRole)
		if len(b.stack) > mark {
			args = b.stack[mark].first()
		}
		b.offset, b.stack = offset, b.stack[:mark]
	}
	for _, arg := range args.kids() {
		if args.Kind == List {
			assignToPair(arg)
		}
	}
	return args
}

func rustImports(n *Node) []Imported {
	if n.Kind != Import {
		return nil
	}
	parts := n.filter(func(c *Node) bool { return c.Kind != Decorator })
	if n.Type == "extern_crate_declaration" && len(parts) > 0 {
		return []Imported{{Module: parts[0].Value, Local: parts[len(parts)-1].Value}}
	}
	return rustUses(nil, "", parts)
}

func rustUses(imports []Imported, base string, uses []*Node) []Imported {
	join := func(n *Node) string {
		return strings.Trim(base+"::"+strings.ReplaceAll(n.Path(), ".", "::"), ":")
	}
	for _, use := range uses {
		switch use.Type {
		case "use_list":
			imports = rustUses(imports, base, use.Children)
		case "scoped_use_list":
			imports = rustUses(imports, join(use.first()), use.filter(func(c *Node) bool { return c.Type == "use_list" }))
		case "use_wildcard":
			imports = append(imports, Imported{Module: join(use.first()), Name: "*"})
		case "use_as_clause":
			imported := rustUse(join(use.first()))
			imported.Local = use.Children[len(use.Children)-1].Value
			imports = append(imports, imported)
		default:
			imports = append(imports, rustUse(join(use)))
		}
	}
	return imports
}

func rustUse(path string) Imported {
	module, name := lastPart(strings.TrimSuffix(path, "::self"), "::")
	if module == "" {
		return Imported{Module: name, Local: name}
	}
	return Imported{Module: module, Name: name, Local: name}
}

func rustTest(n *Node, _ *Test) (*Test, bool) {
	if n.Kind != Function || !decoratedWith(n, "test rstest test_case test_matrix quickcheck proptest wasm_bindgen_test") {
		return nil, false
	}
	return functionTest(n), false
}

func noteTestOnly(f *File) {
	for n := range f.Root.Walk() {
		if n.Kind != Decorator || len(f.TestOnly) > 0 && f.TestOnly[len(f.TestOnly)-1].Contains(n.Span) {
			continue
		}
		if n.Name() == "test" || n.Name() == "cfg" && needsTest(n.Arg(0)) {
			f.TestOnly = append(f.TestOnly, n.Parent.Span)
		}
	}
}

// needsTest reports whether a cfg predicate can hold only in a test build.
func needsTest(predicate *Node) bool {
	switch args := predicate.Args(); predicate.Name() {
	case "test":
		return predicate.Kind == Identifier
	case "all":
		return slices.ContainsFunc(args, needsTest)
	case "any":
		return len(args) > 0 && !slices.ContainsFunc(args, func(p *Node) bool { return !needsTest(p) })
	}
	return false
}

// parseMacro reads each text once, though both versions of a file may hold it.
func (b *builder) parseMacro(code []byte) flat.Node {
	parse, _ := b.macros.LoadOrStore(string(code), sync.OnceValues(func() (flat.Node, error) {
		own := builder{ctx: b.ctx, deadline: b.deadline, grammar: b.grammar}
		root := own.parse(code, nil)
		return root, own.err
	}))
	root, err := parse.(func() (flat.Node, error))()
	b.err = cmp.Or(b.err, err)
	return root
}

const rustDefaults = "bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 " +
	"String Vec VecDeque Option HashMap HashSet BTreeMap BTreeSet PathBuf Duration Cow"

// rustTypeDepth bounds how far the fields of a file's own types are followed.
const rustTypeDepth = 4

// rustZero knows the standard types, and those of the file that at is in. Another may have no Default.
func rustZero(at *Node, declared string, depth int) (string, bool) {
	name, arguments, _ := strings.Cut(declared, "<")
	name = name[strings.LastIndexByte(name, ':')+1:]
	switch {
	case declared == "", declared == "()":
		return declared, true
	case name == "Result":
		value, _, _ := strings.Cut(strings.TrimSuffix(arguments, ">"), ",")
		zero, ok := rustZero(at, cmp.Or(value, "()"), depth)
		return "Ok(" + zero + ")", ok
	case declared[0] == '&':
		return "Default::default()", strings.HasSuffix(declared, "str") || strings.HasSuffix(declared, "]") && !strings.Contains(declared, ";")
	case declared[0] == '(':
		return "Default::default()", !slices.ContainsFunc(strings.Split(strings.Trim(declared, "()"), ","), func(part string) bool {
			zero, ok := rustZero(at, strings.TrimSpace(part), 0)
			return !ok || strings.HasPrefix(zero, "Ok(")
		})
	}
	zero := valueOf(name, "", "char=' '", "bool=false", "Option=None", rustDefaults+"=Default::default()")
	if zero == "" && depth > 0 {
		return rustOwnZero(at, name, depth-1)
	}
	return zero, zero != ""
}

func rustNonzero(function *Node) (string, bool) {
	if inner, optional := strings.CutPrefix(resultType(function), "Option<"); optional {
		zero, ok := rustZero(function, strings.TrimSuffix(inner, ">"), rustTypeDepth)
		return "Some(" + zero + ")", ok
	}
	return plainNonzero(function)
}

// rustOwnZero builds a value of a type that the file declares.
func rustOwnZero(at *Node, name string, depth int) (string, bool) {
	if name == "Self" {
		name = typeName(at.Enclosing(Class).Child(Name))
	}
	var declared *Node
	for n := range at.File().Root.Walk() {
		named := n.Is(Class) && typeName(n.Child(Name)) == name
		derives := slices.ContainsFunc(n.Decorators(), func(d *Node) bool { return d.Name() == "derive" && strings.Contains(d.Text(), "Default") })
		if named && (derives || n.Child(Base).Name() == "Default") {
			return "Default::default()", true
		}
		if named && n.Form == NoForm {
			declared = n
		}
	}
	body := declared.Child(Body)
	if body == nil || body.Form != Enum {
		return rustLiteral(at, name, body, depth, declared != nil)
	}
	for _, variant := range body.Children {
		if zero, ok := rustLiteral(at, name+"::"+variant.Child(Name).Name(), variant.Child(Body), depth, variant.Form == Enum); ok {
			return zero, true
		}
	}
	return "", false
}

func rustLiteral(at *Node, name string, fields *Node, depth int, ok bool) (string, bool) {
	if fields == nil {
		return name, ok
	}
	var values []string
	for _, field := range fields.Children {
		label, declared := strconv.Itoa(len(values)), field
		if field.Form == Field {
			label, declared = field.Child(Name).Name(), field.Child(Annotation)
		}
		zero, spelt := rustZero(at, declared.Text(), depth)
		values, ok = append(values, label+": "+zero), ok && spelt
	}
	return name + " { " + strings.Join(values, ", ") + " }", ok
}
