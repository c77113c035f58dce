package syntax

import (
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// This file holds what the languages share in spelling a function's result.

// resultType gives the type that a function declares, as written.
func resultType(function *Node) string {
	return strings.TrimSpace(strings.TrimPrefix(function.Child(Result).Text(), ":"))
}

// valueOf finds a type, less its arguments, in entries of the form "name name=value".
func valueOf(declared, otherwise string, entries ...string) string {
	i := strings.IndexAny(declared, "[<")
	if i >= 0 && !strings.HasSuffix(declared, "[]") && !strings.Contains(declared, "|") {
		declared = declared[:i]
	}
	for _, entry := range entries {
		names, value, _ := strings.Cut(entry, "=")
		if naming.Among(declared, names) {
			return value
		}
	}
	return otherwise
}

// plainNonzero spells a value other than zero for the types that languages name alike.
func plainNonzero(function *Node) (string, bool) {
	value := valueOf(resultType(function), "", "int int32 int64 uint long u8 u32 u64 usize i32 i64 number=1", "float64 f64 double=1.0",
		"bool boolean="+function.Traits().Spelling.True, `str string &str="x"`)
	return value, value != ""
}

// nonzeroOr is like plainNonzero where any function but the constructor may return the value.
func nonzeroOr(value, constructor string) func(*Node) (string, bool) {
	return func(function *Node) (string, bool) {
		if plain, ok := plainNonzero(function); ok {
			return plain, true
		}
		return value, constructor == "" || function.Name() != constructor
	}
}

// alwaysZero is for a language that declares no result types.
func alwaysZero(value string) func(*Node) (string, bool) {
	return func(*Node) (string, bool) { return value, true }
}
