package syntax

// Traits is what code outside this package may know of a language. Such code
// asks for a trait and never for a language by name, so a new language needs no
// change there. Each language states every trait. Lists of words are separated by spaces.
type Traits struct {
	// Family is the language whose files this one's files import as their own: JavaScript for TypeScript.
	Family    Language
	Ecosystem Ecosystem
	Errors    ErrorStyle

	// Docstrings is true where a string that stands alone is documentation.
	Docstrings bool
	// ErasedTypes is true where declared types have no effect at run time, unless a program reads them.
	ErasedTypes bool
	// Truthiness is true where a condition passes values other than true.
	Truthiness bool
	// LastValue is true where a function returns its last expression.
	LastValue bool
	// SemicolonDiscards is true where any block yields its last expression, unless a semicolon follows it.
	SemicolonDiscards bool
	// NeedsAwait is true where an asynchronous call fails its caller only if it is awaited.
	NeedsAwait bool
	// BreakLeavesSwitch is true where a break ends a Switch, and not only a Loop.
	BreakLeavesSwitch bool
	// BareCalls is true where an Identifier may be a call.
	BareCalls bool
	// NamedArguments is true where callers commonly pass a parameter by its name.
	NamedArguments bool
	// ComputedKeys is true where a bare name as a Map's key is a variable.
	ComputedKeys bool
	// Redefines is true where a later function replaces an earlier one of the same name.
	Redefines bool
	// OpenClasses is true where declaring a class again adds to it.
	OpenClasses bool
	// Templates is true where a source file may be mostly text.
	Templates bool
	// CompilerAttributes are the decorators that only instruct the compiler.
	CompilerAttributes string

	// BareReturnAdmits is true where a middleware that returns nothing may let a request through.
	BareReturnAdmits bool
	// GuardsByType is true where the type of a handler's parameter may be a guard.
	GuardsByType bool
	// CriteriaCalls is true where a query compares with eq(column, value).
	CriteriaCalls bool

	Flow        Flow
	Names       Names
	EntryPoints EntryPoints
	Testing     Testing
	Spelling    Spelling
}

// An Ecosystem is the way in which a language's libraries are declared and loaded.
type Ecosystem string

// The ecosystems, named as OSV names them.
const (
	PyPI      Ecosystem = "PyPI"
	NPM       Ecosystem = "npm"
	GoModules Ecosystem = "Go"
	Cargo     Ecosystem = "crates.io"
	Maven     Ecosystem = "Maven"
	RubyGems  Ecosystem = "RubyGems"
	Composer  Ecosystem = "Packagist"
	NuGet     Ecosystem = "NuGet"
)

// An ErrorStyle says how a failure reaches the caller.
type ErrorStyle uint8

// The styles of error.
const (
	// Thrown errors are exceptions.
	Thrown ErrorStyle = iota + 1
	// Returned errors come beside the result, and the caller tests them with an if.
	Returned
	// Wrapped errors come in place of the result, which the caller unwraps.
	Wrapped
)

// Flow holds the rules of control flow and scope that the tree does not show.
type Flow struct {
	// CasesFallThrough is true where the end of a Case goes on into the next.
	CasesFallThrough bool
	// ExhaustiveSwitch is true where one Case of a Switch is always taken.
	ExhaustiveSwitch bool
	// Labels is true where the operand of a Break is a label, and not a value.
	Labels bool
	// LambdaLastValue is true where only a function without a name returns its last expression.
	LambdaLastValue bool
	// BlocksReturn is true where a return in a call's block leaves the function around it.
	BlocksReturn bool
	// BlockScopes is true where a declaration ends with its block.
	BlockScopes bool
	// OwnLocals is true where any assignment declares a local.
	OwnLocals bool
}

// Names says how a language finds what a name means.
type Names struct {
	// Constructor is the constructor's name, where it is not the class's.
	Constructor string
	// FolderIsModule is true where an import names a folder, whose files see each other's private names.
	FolderIsModule bool
	// ImportsByPackage is true where an import names a declared package, wherever its file lies.
	ImportsByPackage bool
	// ImportsPassOn is true where others can import from a module what it imports.
	ImportsPassOn bool
	// MissingIsUndefined is true where reading a name that a module lacks is no error.
	MissingIsUndefined bool
	// Submodules is true where a module's folder holds further modules.
	Submodules bool
	// SharedFolder is true where a folder's files see each other's definitions, but not each other's imports.
	SharedFolder bool
	// SharedScope is true where loading a file brings all of its names.
	SharedScope bool
	// DefaultExports is true where a module has a default export, and may assign its exports at run time.
	DefaultExports bool
	// Promotes is true where a constructor's parameter may declare a field.
	Promotes bool
	// ImplicitSelf is true where a bare name may be a member.
	ImplicitSelf bool
	// NestedScopes is true where a bare name may belong to an enclosing class or module.
	NestedScopes bool
	// SeparateCalls is true where a variable never hides a function.
	SeparateCalls bool
	// DetachedMethods is true where methods stand outside their type.
	DetachedMethods bool
}

// EntryPoints lists what a language's runtime and frameworks call without naming it.
type EntryPoints struct {
	// Initializer is the function that runs when its file is loaded.
	Initializer string
	// Functions and Methods are called by their names, and Prefixes begin the names of further methods.
	Functions, Methods, Prefixes string
	// Folders, in lower case, and Files, without extension, hold definitions that are discovered.
	Folders, Files string
	// MarksOverrides is true where a method that overrides another says so.
	MarksOverrides bool
	// Accessors is true where getX and setX are reached by the name of their field.
	Accessors bool
}

// Testing says how a language's tests are found and written. Its words are in lower case, without underscores.
type Testing struct {
	// Hidden reports whether runners pass over a Function or a Class for the way it is declared.
	Hidden func(declaration *Node) bool
	// Inline is true where tests stand in production files.
	Inline bool
	// Subtests is true where a test that a Call declares is part of the test around it.
	Subtests bool
	// BuildConstraints is true where a comment can leave a file out of the build.
	BuildConstraints bool
	// Examples is true where an Example function is a test of its printed output.
	Examples bool
	// DocTags is true where the comment before a test may skip it or name its table.
	DocTags bool

	// Handles are the first arguments, as written, through which a call can fail the test.
	Handles string
	// Asserters have methods that are named for the claim alone, as in t.equal. BareAsserts are such functions.
	Asserters, BareAsserts string
	// AssertPrefixes begin the names of assertions, beside "assert" and "refute".
	AssertPrefixes string
	// Verifiers check a mock's calls, as in verify(mock).save().
	Verifiers string
	// ExpectedFirst is true where an assertion of equality takes the expected value first.
	ExpectedFirst bool
	// BoundFirst is true where an assertion of a bound or a length takes that first, and PartFirst where one of a part does.
	BoundFirst, PartFirst bool
	// MessageFirst is true where an assertion may take its message first.
	MessageFirst bool
	// MessageLast is true where all arguments after the expected value are a message.
	MessageLast bool
	// ToleranceAt is the index of the argument that makes an equality approximate, or 0.
	ToleranceAt int
	// RaisesTakesCallable is true where the code that must fail may follow the error as a name and its arguments.
	RaisesTakesCallable bool

	// SkipsByCall is true where a bare call can skip a test. OwnSkips are such calls that elsewhere mean something else.
	SkipsByCall bool
	OwnSkips    string
	// SkipTakesCondition is true where a skip's first argument, unless it is text, says when to skip.
	SkipTakesCondition bool
	// TableCalls are chained to a test to give it a table.
	TableCalls string
	// TextRows is true where a string in a table is a row of cells.
	TextRows bool
	// LabelledRows is true where a row's first string is commonly its name.
	LabelledRows bool
}

// Spelling says how to write the code that hollows a function out or plants a mistake.
type Spelling struct {
	// Zero spells the zero value of what a Function returns, and Nonzero some other value.
	// The value is "" for a function that returns nothing, and ok is false if none can be written.
	Zero, Nonzero func(function *Node) (value string, ok bool)
	True, False   string
	// Not goes before a condition in parentheses.
	Not string
	// NotIn is the opposite of the operator "in", if there is one.
	NotIn string
	// Always runs the statement %s, and hides from the compiler that what follows is dead.
	// It is "" where blocks have no braces.
	Always string
	// Dropped stands in place of a call, which is %s if it has to stay in the code.
	Dropped string
	// UnusedIsError is true where an unused import or variable fails the build.
	UnusedIsError bool
	// Directives mark the comments that a compiler or an interpreter obeys.
	Directives []string
	// Probes says how to find out which statements run.
	Probes func() Probing
}

// Traits returns the traits of the file's language. They are all zero for a nil file.
func (f *File) Traits() Traits {
	if f == nil || f.language == nil {
		return Traits{}
	}
	return f.language.traits
}

// Traits returns the traits of the language that n is written in.
func (n *Node) Traits() Traits { return n.File().Traits() }

// ReturnsLastValue reports whether n is a Function that returns the last expression of its Body.
func (n *Node) ReturnsLastValue() bool {
	traits := n.Traits()
	return n.Is(Function) && (traits.LastValue || traits.Flow.LambdaLastValue && n.Child(Name) == nil)
}

// IsDocstring reports whether n is a string that only documents the code around it.
func (n *Node) IsDocstring() bool {
	return n.Is(String) && len(n.Children) == 0 && n.Parent.Is(Block) && n.Traits().Docstrings
}

func neverHidden(*Node) bool { return false }
