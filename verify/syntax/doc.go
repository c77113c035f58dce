// Package syntax turns one source file into plain Go facts: a tree that has
// the same shape in every language, and indexes of the file's definitions,
// imports, comments and tests. A [File] is read-only and safe to share.
//
// # The tree
//
// Each [Node] has a [Kind], and a [Role] in its parent that [Node.Child] looks
// up. Punctuation, keywords, parentheses, await, expression statements and
// export wrappers leave no node, and comments are only in [File.Comments].
// Children are in source order. A construct with no neutral kind is [Other]
// and keeps its children. The shapes, with roles as labels, are:
//
//	Function   Decorator... Receiver Name Parameters(Parameter...) Result Body
//	Class      Decorator... Name Base... Body       modules, traits, impls and structs too
//	Parameter  Decorator... Name Annotation Value
//	Decorator  one child: an Identifier, a Member or a Call
//	If         Condition Then Else                  Else is an If in a chain; Op "?" if a ternary
//	Switch     Value Case...                        Case: Condition... Body
//	Loop       Condition, or Left and Right; Body
//	Try        Body Catch... Else Finally           Catch: Condition... (what it catches) Body
//	With       Value... Body
//	Return, Throw, Assert                           the operands are the children
//	Call       Callee Arguments(...) Body           Body is a Ruby block; Op "new" or "!" (macro)
//	Member     Receiver Name                        a.b, a::b, a->b, a?.b
//	Index      Receiver Key
//	Assign     Left Annotation Right                declarations too; Op "=", ":=", "+="...
//	Binary     Left Right                           Op "&&", "||", "==", "!=", "<", "in"...
//	Not, Unary one child
//	Pair       Key Value                            keyword arguments too
//	String     the interpolated expressions
//
// The Body of a Function, Loop, Case, Try, Catch or With, and the Then of an
// If, is a Block, save for a lambda's or a ternary's bare expression. A part
// that the source leaves out is absent: a default Case has no Condition. A
// method call is a Call whose Callee is a Member. T<U> is an Index. The span of
// a node takes in its decorators and its export, const or await, which
// [Node.Has] reports, but not the parentheses around it.
//
// # What is particular to one language
//
// Ask for a language's [Traits], and for a node's [Form], rather than for their names.
//
//   - Go and Rust: T{...} is a List or Map whose first child is the Annotation T.
//     panic, panic!, todo! and assert! are Calls.
//   - Go and Python: "a, b" is a List, but Go's return has each value as a child.
//   - Python: "with a as b" has an Assign with Op "as" as its Value.
//   - JavaScript and Rust: the shorthand {a} is a Pair.
//   - Rust: x? is a Unary with Op "?", and let-else an Assign with an Else. A
//     macro's Arguments are expressions, or statements if written in braces;
//     tokens that are neither stay flat.
//   - Ruby: unless and until are Negated. A symbol is a String with Op ":". A
//     bare word is an Identifier, since it may be a variable, unless it ends in
//     ! or ? or stands alone as a statement. A heredoc's span is its marker's.
//   - C# and Kotlin: "a ?? throw e" and "a ?: return" are a Binary "??" with the exit
//     as its Right. "a is T" is "instanceof". A property with accessors is an Assign
//     that holds a Function for each.
//   - C#: a namespace leaves only a node of the Form Package, and #if is an If. What
//     an initializer sets is among the Arguments of its "new".
//   - Kotlin: a trailing lambda is the Body of its Call, "a f b" is a.f(b), and "a to b"
//     a Pair. require, check and assert are Asserts; error and TODO are Throws.
//   - Vue, Svelte and Astro: the page around the scripts is an Other that holds a String.
//   - PHP: an Identifier's Value has no $ and no namespace.
//
// Every method of Node accepts a nil receiver, so look-ups can be chained.
package syntax
