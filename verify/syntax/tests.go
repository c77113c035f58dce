package syntax

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// This file holds the ways of declaring a test that several languages share.

// functionTest returns a test that is a named function.
func functionTest(n *Node) *Test {
	return &Test{Name: n.Name(), Node: n, Body: n.Child(Body), Decorators: n.Decorators()}
}

// callTest returns a test that is declared as it("name", function). Where the
// function is wrapped or passed by name, the body is that argument.
func callTest(call *Node) *Test {
	t := &Test{Node: call, Body: call.Child(Body).Child(Body)}
	for i, arg := range call.Args() {
		switch {
		case arg.Kind == Function:
			t.Body = arg.Child(Body)
			if i == 0 {
				t.Name = arg.Name()
			}
			return t
		case i == 0 && arg.Kind == String:
			t.Name = arg.Value
		case i == 0:
			t.Name = arg.Text()
		case t.Body == nil && arg.Is(Call, Identifier, Member):
			t.Body = arg
		}
	}
	return t
}

// testWord finds word, less the x or f of xit and fdescribe, among the known words.
func testWord(word, known string) (base string, modifiers []string) {
	switch {
	case naming.Among(word, known):
		return word, nil
	case strings.HasPrefix(word, "x") && naming.Among(word[1:], known):
		return word[1:], []string{"skip"}
	case strings.HasPrefix(word, "f") && naming.Among(word[1:], known):
		return word[1:], []string{"only"}
	}
	return "", nil
}

// enabledOptions returns the keys of {skip: true} and the like that are not plainly off.
func enabledOptions(args []*Node) (keys []string) {
	for _, arg := range args {
		switch value := arg.Child(Value); {
		case arg.Kind == Map:
			keys = append(keys, enabledOptions(arg.Children)...)
		case arg.Kind == Pair && !value.Is(Null) && value.Text() != "false":
			keys = append(keys, arg.Name())
		}
	}
	return keys
}

// decoratedWith reports whether n has a decorator with one of the space-separated names.
func decoratedWith(n *Node, names string) bool {
	return slices.ContainsFunc(n.Children, func(c *Node) bool { return c.Kind == Decorator && naming.Among(c.Name(), names) })
}

// shouldPrefixes begin the assertions of Shouldly and Kotest, which are methods of the subject.
const shouldPrefixes = "shouldbe shouldnot shouldhave shouldcontain shouldinclude shouldthrow shouldstart " +
	"shouldend shouldmatch shouldequal shouldexist"

// junitTests are the annotations that declare a test on the JVM.
const junitTests = "Test ParameterizedTest RepeatedTest TestFactory TestTemplate Theory Property"

func extendsTestCase(class *Node) bool {
	return strings.HasSuffix(class.Child(Base).Name(), "TestCase")
}

// isMethod reports whether n is a Function directly in a class's body.
func isMethod(n *Node) bool { return n.Kind == Function && n.Parent.Parent.Is(Class) }
