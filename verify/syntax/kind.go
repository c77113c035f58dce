package syntax

import "strings"

// Kind says what a node is, whatever the language.
type Kind uint8

// The kinds of node. The package comment gives their shapes.
const (
	Other Kind = iota
	Function
	Class
	Block
	If
	Switch
	Case
	Loop
	Try
	Catch
	With
	Return
	Throw
	Break
	Continue
	Assert
	Call
	Member
	Index
	Assign
	Binary
	Not
	Unary
	Identifier
	String
	Number
	Bool
	Null
	List
	Map
	Pair
	Decorator
	Parameter
	Import
	Comment
)

const kindNames = "Other Function Class Block If Switch Case Loop Try Catch With Return Throw Break Continue Assert " +
	"Call Member Index Assign Binary Not Unary Identifier String Number Bool Null List Map Pair Decorator Parameter Import Comment"

// String gives the kind's name.
func (k Kind) String() string { return strings.Fields(kindNames)[k] }

// Role says what a node is to its parent.
type Role uint8

// The roles. Statements, elements and arguments have NoRole.
const (
	NoRole Role = iota
	Condition
	Then
	Else
	Body
	Callee
	Receiver
	Arguments
	Name
	Left
	Right
	Key
	Value
	Parameters
	Result
	Annotation // a declared type
	Base       // a superclass, interface or trait
	Finally
	Init // the statement before the condition of a Go if, or of a for
)

const roleNames = "NoRole Condition Then Else Body Callee Receiver Arguments Name Left Right Key Value Parameters Result Annotation Base Finally Init"

// String gives the role's name.
func (r Role) String() string { return strings.Fields(roleNames)[r] }
