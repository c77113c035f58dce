package syntax

import (
	"slices"
	"strings"
	"sync"

	"github.com/smacker/go-tree-sitter/ruby"

	"github.com/nomarmy/nomarmy/internal/naming"
)

func rubyLanguage() *language {
	return &language{
		files: ".rb .rake .gemspec .ru .jbuilder Rakefile rakefile Gemfile Guardfile Capfile", interpreters: "ruby jruby",
		grammar: sync.OnceValue(rubyGrammar), traits: rubyTraits(),
	}
}

func rubyTraits() Traits {
	return Traits{
		Family: Ruby, Ecosystem: RubyGems, Errors: Thrown, CompilerAttributes: "",
		Truthiness: true, LastValue: true, BreakLeavesSwitch: true, BareCalls: true, NamedArguments: true, Redefines: true,
		OpenClasses: true,
		Docstrings:  false, SemicolonDiscards: false, NeedsAwait: false, ComputedKeys: false, Templates: false, BareReturnAdmits: false,
		GuardsByType: false, CriteriaCalls: false,
		Flow: Flow{
			BlocksReturn:     true,
			CasesFallThrough: false, ExhaustiveSwitch: false, Labels: false, LambdaLastValue: false, BlockScopes: false, OwnLocals: false,
		},
		ErasedTypes: false,
		Names: Names{
			Constructor: "initialize",
			SharedScope: true, ImplicitSelf: true, NestedScopes: true, SeparateCalls: true,
			FolderIsModule: false, ImportsByPackage: false, ImportsPassOn: false, MissingIsUndefined: false, Submodules: false,
			SharedFolder: false, DefaultExports: false, Promotes: false, DetachedMethods: false,
		},
		EntryPoints: EntryPoints{
			Functions: "initialize ClassMethods",
			Methods: "call each inspect hash eql? perform method_missing respond_to_missing? included extended inherited as_json coerce up " +
				"down change",
			Prefixes: "to_", Folders: "controllers policies channels generators serializers validators initializers",
			Initializer: "", Files: "",
			MarksOverrides: false, Accessors: false,
		},
		Testing: Testing{
			Hidden: neverHidden, ToleranceAt: 0,
			AssertPrefixes: "must wont", OwnSkips: "omit",
			Handles: "", Asserters: "", BareAsserts: "", Verifiers: "", TableCalls: "",
			ExpectedFirst: true, SkipsByCall: true,
			Inline: false, Subtests: false, BuildConstraints: false, Examples: false, DocTags: false, BoundFirst: false, PartFirst: false, MessageFirst: false,
			MessageLast: false, RaisesTakesCallable: false, SkipTakesCondition: false, TextRows: false, LabelledRows: false,
		},
		Spelling: Spelling{
			Zero: alwaysZero("nil"), Nonzero: nonzeroOr("1", ""), True: "true", False: "false", Not: "!", NotIn: "", Always: "",
			Dropped: "nil", UnusedIsError: false, Directives: []string{"#!", "# frozen_string_literal", "coding:"},
			Probes: rubyProbes,
		},
	}
}

func rubyProbes() Probing {
	return Probing{
		Call: "$nomarmy_probe.($SITE)", Head: strings.TrimSpace(probeCode("ruby")),
		Expression: "($PROBE; $CODE)", TopLevel: true, ClassBodies: true,
	}
}

func rubyGrammar() *grammar {
	modifier := roles{"body": Then}
	return grammar{
		language: ruby.GetLanguage(),
		fields: roles{
			"method": Name, "block": Body, "scope": Receiver, "superclass": Base, "exceptions": Condition, "variable": Name, "guard": Condition,
		},
		rules: map[string]rule{
			"program then do block_body":   {kind: Block, fix: rubyBlock},
			"else":                         {kind: Block, role: Else, fix: rubyBlock},
			"ensure":                       {kind: Block, role: Finally, fix: rubyBlock},
			"body_statement begin":         {kind: Block, fix: rubyRescuing},
			"rescue":                       {kind: Catch},
			"rescue_modifier":              {kind: Try, fix: rubyRescueModifier},
			"lambda":                       {kind: Function, fix: rubyLambda},
			"class module singleton_class": {kind: Class},
			"if elsif":                     {kind: If},
			"unless":                       {kind: If, negated: true},
			"if_modifier":                  {kind: If, fields: modifier, fix: rubyModifier},
			"unless_modifier":              {kind: If, fields: modifier, negated: true, fix: rubyModifier},
			"conditional":                  {kind: If, op: "?"},
			"case case_match":              {kind: Switch},
			"when in_clause":               {kind: Case, fields: roles{"pattern": Condition}},
			"while while_modifier":         {kind: Loop},
			"until until_modifier":         {kind: Loop, negated: true},
			"for":                          {kind: Loop, fields: roles{"pattern": Left, "value": Right}},
			"return":                       {kind: Return, fix: flattening("argument_list", NoRole)},
			"break":                        {kind: Break, fix: flattening("argument_list", NoRole)},
			"next":                         {kind: Continue, fix: flattening("argument_list", NoRole)},
			"call":                         {kind: Call, fix: rubyCall},
			"scope_resolution":             {kind: Member},
			"element_reference":            {kind: Index, order: []Role{Key}},
			"binary":                       {kind: Binary},
			"unary":                        {kind: Unary},
			"range":                        {fix: positional},
			"hash":                         {kind: Map},
			"pair":                         {kind: Pair},
			"string bare_string":           {kind: String, fix: rubyString},
			"delimited_symbol bare_symbol": {kind: String, op: ":", fix: rubyString},
			"chained_string":               {kind: String, fix: concatenated},
			"heredoc_beginning":            {kind: String, mode: leaf, fix: rubyHeredocStart},
			"heredoc_body":                 {fix: rubyHeredocBody},
			"regex subshell":               {mode: leaf},
			"integer float":                numberRule,
			"true false":                   boolRule,
			"nil":                          nullRule,
			"comment":                      commentRule,

			"simple_symbol hash_key_symbol":          {kind: String, mode: leaf, op: ":", fix: rubySymbol},
			"assignment operator_assignment":         {kind: Assign, fix: rubyAssign},
			"method singleton_method block do_block": {kind: Function, fix: rubyFunction},

			"optional_parameter keyword_parameter splat_parameter hash_splat_parameter block_parameter":       {kind: Parameter},
			"identifier constant instance_variable class_variable global_variable self super setter operator": identifierRule,
			"parenthesized_statements interpolation superclass exceptions exception_variable pattern in":      {mode: splice},
			"string_content escape_sequence heredoc_content heredoc_end empty_statement":                      {mode: drop},
			"array string_array symbol_array argument_list left_assignment_list right_assignment_list " +
				"method_parameters block_parameters lambda_parameters": {kind: List, fix: rubyList},
		},
		forms: forms{
			Namespace: "module", Singleton: "singleton_class singleton_method", InstanceVariable: "instance_variable",
			SharedVariable: "class_variable global_variable", Constant: "constant", Super: "super", Regex: "regex", Yield: "yield",
		},
		respellings: []respelling{
			respellAsName("&", `[(,]\s*(&)\s*\n\s*\)`), // an anonymous block that ends its line
		},
		imports:  rubyImports,
		exported: func(d *Definition) bool { return !d.Node.Has("private") },
		test:     rubyTest,
	}.compiled()
}

// rubyBlock makes calls of bare words, and marks the methods that are private.
func rubyBlock(b *builder, n *Node) *Node {
	private := false
	for _, c := range n.Children {
		b.rubyStatement(c)
		switch visibility := c.Child(Callee).Text(); {
		case visibility == "private" && c.Arg(0).Is(Function):
			c.Arg(0).addWords("private")
		case naming.Among(visibility, "private protected public") && c.Arg(0) == nil:
			private = visibility != "public"
		case private && c.Type == "method":
			c.addWords("private")
		}
	}
	return n
}

func (b *builder) rubyStatement(n *Node) {
	if n != nil && n.Type == "identifier" {
		b.wrap(n, Call, Callee)
		rubyCall(b, n)
	}
}

func rubyModifier(b *builder, n *Node) *Node {
	b.rubyStatement(n.Child(Then))
	return n
}

// rubyRescuing makes a Try of a body that has rescue or ensure clauses.
func rubyRescuing(b *builder, n *Node) *Node {
	rubyBlock(b, n)
	i := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Kind == Catch || c.Role == Finally })
	if i < 0 {
		return n
	}
	body := b.node(Block, b.file.span(n.Start, n.Children[i].Start), n.Children[:i]...)
	body.Role = Body
	try := b.node(Try, n.Span, slices.Concat([]*Node{body}, n.Children[i:])...)
	if n.Type == "begin" {
		return try
	}
	n.Children = []*Node{try}
	return n
}

func rubyRescueModifier(b *builder, n *Node) *Node {
	for _, c := range n.Children {
		b.rubyStatement(c)
		if b.wrap(c, Block, NoRole); c.Role != Body {
			b.wrap(c, Catch, Body)
		}
	}
	return n
}

// rubyFunction gives an empty method or block an empty Body.
func rubyFunction(b *builder, n *Node) *Node {
	if n.Child(Body) == nil {
		at := n.End - len("end")
		if n.Type == "block" {
			at = n.End - len("}")
		}
		at = max(at, n.Start)
		body := b.node(Block, b.file.span(at, at))
		body.Role = Body
		n.Children = append(n.Children, body)
	}
	return n
}

// rubyLambda merges ->(x) { } with its block.
func rubyLambda(_ *builder, n *Node) *Node {
	if block := n.Child(Body); block.Is(Function) {
		n.Children = append(n.filter(func(c *Node) bool { return c != block }), block.Children...)
	}
	return n
}

func rubyCall(_ *builder, n *Node) *Node {
	if name := n.first(); name.Is(Identifier) && name.Role != Receiver && naming.Among(name.Value, "raise fail") && n.Child(Body) == nil {
		n.Kind, n.Children = Throw, n.Args()
	}
	return n
}

// rubyAssign makes a Member of the target in a.b = c.
func rubyAssign(_ *builder, n *Node) *Node {
	if left := n.first(); left.Is(Call) && left.first().Is(Member) {
		left.Kind, left.Children = Member, left.first().Children
	}
	return n
}

// rubyList forgets whether it was written with %w or between bars.
func rubyList(_ *builder, n *Node) *Node {
	n.words = ""
	return n
}

func rubySymbol(_ *builder, n *Node) *Node {
	n.Value = strings.TrimPrefix(n.Value, ":")
	return n
}

func rubyString(b *builder, n *Node) *Node {
	switch text := n.Text(); {
	case strings.HasPrefix(n.Type, "bare_"):
		return setContent(n, n.Start, n.End, noEscapes)
	case strings.HasPrefix(text, "%q"), strings.HasPrefix(text, "%s"):
		return setContent(n, n.Start+3, n.End-1, quoteEscapes)
	case strings.HasPrefix(text, "%Q"):
		return setContent(n, n.Start+3, n.End-1, allEscapes)
	case strings.HasPrefix(text, "%"):
		return setContent(n, n.Start+2, n.End-1, allEscapes)
	}
	return shellQuoted(b, n)
}

func rubyHeredocStart(b *builder, n *Node) *Node {
	b.heredocs = append(b.heredocs, n)
	return n
}

// rubyHeredocBody gives a heredoc's text, which the grammar puts wherever the line ends, to its marker.
func rubyHeredocBody(b *builder, n *Node) *Node {
	if len(b.heredocs) == 0 {
		return n
	}
	marker, text := b.heredocs[0], n.Text()
	b.heredocs = b.heredocs[1:]
	setContent(n, n.Start+strings.Index(text, "\n")+1, n.Start+strings.LastIndex(text, "\n")+1, noEscapes)
	marker.Value, marker.words, marker.Children = n.Value, n.words, n.Children
	return nil
}

func rubyImports(n *Node) []Imported {
	if !n.Child(Callee).Is(Identifier) || !naming.Among(n.Name(), "require require_relative load") || !n.Arg(0).Is(String) {
		return nil
	}
	module := n.Arg(0).Value
	if n.Name() == "require_relative" && !strings.HasPrefix(module, ".") {
		module = "./" + module
	}
	return []Imported{{Module: module}}
}

const rubySuites = "describe context feature shared_examples shared_examples_for shared_context"

func rubyTest(n *Node, parent *Test) (*Test, bool) {
	if n.Kind == Function {
		if strings.HasPrefix(n.Name(), "test_") && n.Enclosing(Class) != nil {
			return functionTest(n), false
		}
		return nil, false
	}
	word, modifiers := testWord(n.Name(), "it its specify example scenario test should "+rubySuites)
	inSuite := parent != nil && n.Enclosing(Call, Class) == parent.Node &&
		(parent.Node.Kind == Class || naming.Among(strings.TrimPrefix(parent.Node.Name(), "x"), rubySuites))
	if inSuite && naming.Among(n.Name(), "skip pending") && n.Child(Body) != nil {
		word, modifiers = "it", []string{"skip"}
	}
	if word == "" || n.Receiver() != nil && n.Receiver().Name() != "RSpec" || n.Child(Body) == nil && (!inSuite || !n.Arg(0).Is(String)) {
		return nil, false
	}
	t := callTest(n)
	for i, arg := range n.Args() {
		if i > 0 && arg.Kind == String && arg.Op == ":" {
			modifiers = append(modifiers, arg.Value)
		}
	}
	t.Modifiers = slices.Concat(modifiers, enabledOptions(n.Args()))
	return t, naming.Among(word, rubySuites)
}
