package syntax

// A Form tells apart constructs that share a [Kind], or that have none. Most nodes have no form.
type Form uint8

// The forms.
const (
	NoForm Form = iota
	// Namespace is a Class that only groups names: a module or a namespace.
	Namespace
	// Package declares the package or namespace of its file. Its first child is the name.
	Package
	// Interface is a Class that only declares methods.
	Interface
	// TypeAlias gives a type a second name.
	TypeAlias
	// Extension is a Class that adds methods to a type declared elsewhere, and is no definition itself.
	Extension
	// Singleton is a Class or Function that belongs to a class itself, not to its instances.
	Singleton
	// Struct lists the fields of a type.
	Struct
	// Field declares a field, where that is no Assign.
	Field
	// Enum is an enumeration or one of its members, where that is no Class.
	Enum
	// Mixin brings the methods of another type into a class.
	Mixin
	// ExportedName is one name in a list of exports.
	ExportedName
	// InstanceVariable, SharedVariable and Constant are Identifiers that by their spelling outlive the function.
	InstanceVariable
	SharedVariable
	Constant
	// Super is the Identifier for the parent class, or for its method of the same name.
	Super
	// Regex is a literal regular expression.
	Regex
	// Yield hands a value to the consumer of a generator.
	Yield
	// Slice takes a part of a list, where that is no Index.
	Slice
	// Markup is a tag of a template within code.
	Markup
	// PatternTest is a condition that also binds names, and so cannot be negated.
	PatternTest
	// Exit is a Call that is the language's own statement for ending the program.
	Exit
)

// forms gives the space-separated node types that have each form.
type forms map[Form]string
