package rewrite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// zeroResult spells the zero value of what function returns, if it has one.
func zeroResult(function *syntax.Node) (string, bool) {
	result := function.Child(syntax.Result)
	declared := strings.TrimSpace(strings.TrimPrefix(result.Text(), ":"))
	switch function.File().Language {
	case syntax.Go:
		return goZero(result), true
	case syntax.Rust:
		return rustZero(declared)
	case syntax.Python:
		return lookUp(declared, "None", "int=0", "float=0.0", `str=""`, `bytes=b""`, "bool=False", "list List Sequence=[]", "dict Dict Mapping={}", "set Set=set()"), true
	case syntax.Ruby:
		return "nil", true
	case syntax.Java:
		// A constructor cannot return before its final fields are set.
		return lookUp(declared, "null", "void=", "int long short byte char float double=0", "boolean=false"), result != nil
	case syntax.PHP:
		return lookUp(declared, "null", "void=", "int float=0", "string=''", "bool=false", "array iterable=[]"), declared != "never"
	case syntax.JavaScript:
		return "undefined", true
	}
	if function.Name() == "constructor" || function.Has("set") {
		return "", function.Name() != "constructor"
	}
	if strings.HasSuffix(declared, "[]") {
		return "[] as never", true
	}
	return lookUp(declared, "undefined as never", "number=0", `string=""`, "boolean=false"), true
}

// nonzeroResult spells some other value of the commonest types.
func nonzeroResult(function *syntax.Node) (string, bool) {
	language := function.File().Language
	declared := strings.TrimSpace(strings.TrimPrefix(function.Child(syntax.Result).Text(), ":"))
	value := lookUp(declared, "", "int int32 int64 uint long u8 u32 u64 usize i32 i64 number=1", "float64 f64 double=1.0",
		"bool boolean="+boolean(language, true), `str string &str="x"`)
	switch {
	case value != "":
		return value, true
	case language == syntax.Python || language == syntax.Ruby || language == syntax.JavaScript:
		return "1", function.Name() != "__init__"
	case language == syntax.TypeScript || language == syntax.TSX:
		return "1 as never", function.Name() != "constructor"
	case language == syntax.Go && strings.HasPrefix(declared, "*"):
		return "new(" + declared[1:] + ")", true
	case language == syntax.Go && strings.HasPrefix(declared, "[]"):
		return "make(" + declared + ", 1)", true
	}
	return "", false
}

// lookUp finds a type, less its arguments, in entries of the form "name name=zero".
func lookUp(declared, otherwise string, entries ...string) string {
	if i := strings.IndexAny(declared, "[<"); i >= 0 && !strings.HasSuffix(declared, "[]") && !strings.Contains(declared, "|") {
		declared = declared[:i]
	}
	for _, entry := range entries {
		if names, zero, _ := strings.Cut(entry, "="); slices.Contains(strings.Fields(names), declared) {
			return zero
		}
	}
	return otherwise
}

func goZero(result *syntax.Node) string {
	if result == nil {
		return ""
	}
	if result.Type != "parameter_list" {
		return "*new(" + result.Text() + ")"
	}
	var zeros []string
	for _, p := range result.Children {
		if p.Child(syntax.Name) != nil {
			return ""
		}
		zeros = append(zeros, "*new("+p.Text()+")")
	}
	return strings.Join(zeros, ", ")
}

const rustDefaults = "bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 " +
	"String Vec VecDeque Option HashMap HashSet BTreeMap BTreeSet PathBuf Duration Cow"

// rustZero knows only the standard types: another may have no Default.
func rustZero(declared string) (string, bool) {
	name, arguments, _ := strings.Cut(declared, "<")
	switch name = name[strings.LastIndexByte(name, ':')+1:]; {
	case declared == "":
		return "", true
	case declared == "()":
		return "()", true
	case name == "Result":
		value, _, _ := strings.Cut(strings.TrimSuffix(arguments, ">"), ",")
		zero, ok := rustZero(map[bool]string{true: "()", false: value}[value == ""])
		return "Ok(" + zero + ")", ok
	case declared[0] == '&':
		return "Default::default()", strings.HasSuffix(declared, "str") || strings.HasSuffix(declared, "]") && !strings.Contains(declared, ";")
	case declared[0] == '(':
		return "Default::default()", !slices.ContainsFunc(strings.Split(strings.Trim(declared, "()"), ","), func(part string) bool {
			zero, ok := rustZero(strings.TrimSpace(part))
			return !ok || strings.HasPrefix(zero, "Ok(")
		})
	}
	return lookUp(name, "", "char=' '", "bool=false", "Option=None", rustDefaults+"=Default::default()"), slices.Contains(strings.Fields(rustDefaults), name)
}

func boolean(language syntax.Language, value bool) string {
	if language == syntax.Python {
		return map[bool]string{true: "True", false: "False"}[value]
	}
	return map[bool]string{true: "true", false: "false"}[value]
}
