package syntax

import "bytes"

// scriptRespellings cover the JavaScript and TypeScript that is newer than the grammars, or that they miss.
func scriptRespellings() []respelling {
	const module = `import\(\s*["'][\w@./~#:$+-]+["']\s*\)`
	return []respelling{
		respellAsName("typeof import(", `<\s*(typeof `+module+`)`),
		respellAsName("import(", `(`+module+`)\.[A-Z]`),
		respell("export type *", `\bexport (type) \*`, ""),
		respell("import defer ", `\bimport (defer) \*`, ""),
		respell("import source ", `\bimport (source) \w+ from\b`, ""),
		respell(" with ", `\bexport [^;\n]*\bfrom ["'][^"'\n]+["'] (with) \{[^{}]*\}`, ";"),
		respell("using ", `(?m)(?:^|[;{(])\s*((?:await )?using) [\w$]+\s*(?:[:=]|of\b)`, "const"),
		respell("accessor ", `(?m)(?:^|[)\w] )\s*(accessor) [#\w]+\s*[!?]?[:=;]`, ""),
		respell("<", `[<,]\s*(in out|in|out) [A-Z]\w*\s*(?:[,>=]|extends\b)`, ""),
		respell(" as ", `\w( as [\w.]+)\] = `, ""),
		// A tagged template may hold what is elsewhere a bad escape.
		respellAsName(`\u`, `\\(u)(?:[[:xdigit:]]{0,3}[^[:xdigit:]{]|\{[[:xdigit:]]*[^[:xdigit:]}])`),
		respellAsName(`\0`, `(\\0)\D`),
		respellAsName(`\x`, `\\(x)[[:xdigit:]]?[^[:xdigit:]]`),
	}
}

// flowRespellings cover the types of Flow that are not also TypeScript's.
func flowRespellings() []respelling {
	const simpleType = `\??[\w.$]+(?:<[^()\n]*>)?(?:\[\])?`
	return []respelling{
		respell("opaque type", `\b(opaque) type `, ""),
		respell("declare export", `\b(declare) export `, ""),
		respell("%checks", `(%checks)\b`, ""),
		respell("typeof ", `(?:\bimport|[{,])\s*(typeof) (?:[\w$]+(?:\s*[,}]| as | from )|[{*])`, ""),
		respell("", `(?m)(?:^|[{,;|]|\bstatic)\s*([+-])(?:[\w$]+\??|\[[^\]\n]*\]):\s`, ""), // variance
		respell("<", `[<,]\s*([+-])[A-Z]\w*\s*[,>:=]`, ""),
		respell("...", `(\.\.\.),?\s*\|?\}`, ""), // an inexact object
		respellEach("...", `(?m)^(?:export )?type [\w$]+(?:<[^=\n]*>)? = (\{\|?\n(?:[ \t].*\n|\n)*\|?\})`, flowSpreads),
		respell("?(", `\w\??:\s*(\?)\(`, ""),
		respell("<>", `\w(<>)`, ""),
		respellAsName("=>", `:\s*\??\(((?:`+simpleType+`,\s*)*`+simpleType+`)\)\s*=>\s*(?:void|mixed|any|boolean|string|number)\s*[,;)\n]`),
		respell("=>", `\w\??:\s*(`+simpleType+`\s*=>)\s*(?:void|mixed|any|boolean|string|number)\s*[,;)=\n]`, ""),
		respell(":", `(?:[=(,:?]|\breturn)\s*\((?:[\w.$\[\]]+(?:\([^()]*\))?|\{\}|\([^()]*\))(: `+simpleType+`)\)\s*[^\s={:]`, ""), // a cast
	}
}

// flowSpreads spells each ...T of an object type as a member of that type.
func flowSpreads(object []byte) {
	copy(object, bytes.ReplaceAll(object, []byte("  ..."), []byte("  _: ")))
}
