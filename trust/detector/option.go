package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// switchesOff reports whether an option turns off the verification of a token or
// a peer, as verify_signature=False and ignoreExpiration: true do.
func switchesOff(name string, value *syntax.Node) bool {
	if !value.Is(syntax.Bool) {
		return strings.HasSuffix(value.Name(), "VERIFY_NONE")
	}
	if name == "auth" {
		return value.Value == "false"
	}
	words := naming.Words(name)
	isVerb := func(word string) bool {
		return vocabulary()[word].has(enforcing|lifting) || naming.Among(word, optionWords)
	}
	proofs := slices.DeleteFunc(slices.Clone(words), isVerb)
	if len(proofs) == len(words) || slices.ContainsFunc(proofs, func(word string) bool { return !vocabulary()[word].has(proof) }) ||
		len(proofs) == 0 && !slices.Contains(words, "verify") {
		return false
	}
	lifts := classify(words).has(lifting) || words[0] == "no" || words[0] == "insecure"
	return lifts == (value.Value == "true")
}

// callTaking returns the call whose arguments hold an option, however deep in maps, or nil.
func callTaking(option *syntax.Node) *syntax.Node {
	if call := option.Enclosing(syntax.Call, syntax.Block); call.Is(syntax.Call) {
		return call
	}
	return nil
}

// disablesCSRF reports whether a call is csrf().disable() or csrf(c -> c.disable()).
func disablesCSRF(call *syntax.Node) bool {
	return call.Receiver() != nil && (call.Name() == "disable" && call.Receiver().Name() == "csrf" ||
		call.Name() == "csrf" && slices.Contains(wordsIn(call.Child(syntax.Arguments)), "disable"))
}
