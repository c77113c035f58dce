package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// A makefile is what make reads from a file and its includes.
type makefile struct {
	*tracer
	dir       string
	variables map[string][]definition
	rules     []*makeRule
	// global holds the lines that bear on every recipe, such as exports.
	global []definition
	// used gathers, while one target is expanded, the definitions that it depends on.
	used []definition
}

// A definition is one line's say on a variable.
type definition struct {
	file, condition, operator, value string
}

type makeRule struct {
	file, condition        string
	line                   int
	targets, prerequisites string
	recipe                 []string
}

var (
	makeAssignment = lazily(`^((?:(?:export|override|private)\s+)*)([^\s:=#+?!]+)\s*(:{0,3}=|[+?!]=)\s*(.*)$`)
	makeRuleLine   = lazily(`^((?:[^:$]|\$[({][^)}]*[)}]|\$)+?)\s*&?::?(.*)$`)
	makeComment    = lazily(`(^|[^\\])#.*`)
)

// logicalLines joins continued lines. Each is followed by an empty one for every line that it took in, so numbers hold.
func logicalLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		first, parts := i, []string{lines[i]}
		for ; strings.HasSuffix(parts[len(parts)-1], `\`) && i+1 < len(lines); i++ {
			parts[len(parts)-1] = strings.TrimRight(parts[len(parts)-1], `\ `)
			parts, lines[i+1] = append(parts, strings.TrimSpace(lines[i+1])), ""
		}
		lines[first] = strings.Join(parts, " ")
	}
	return lines
}

func (m *makefile) read(file string, including []string) {
	if slices.Contains(including, file) || !m.spend() {
		return
	}
	var conditions []string
	var rule *makeRule
	lines := logicalLines(m.text(file))
	for i := 0; i < len(lines); i++ {
		condition := strings.Join(conditions, " and ")
		if strings.HasPrefix(lines[i], "\t") && rule != nil {
			if condition != rule.condition {
				rule.recipe = append(rule.recipe, ": '"+strings.ReplaceAll(condition, "'", "")+"'")
			}
			rule.recipe = append(rule.recipe, lines[i])
			continue
		}
		line := strings.Join(strings.Fields(makeComment().ReplaceAllString(lines[i], "$1")), " ")
		word, rest, _ := strings.Cut(line, " ")
		switch {
		case line == "":
		case naming.Among(word, "ifeq ifneq ifdef ifndef"):
			conditions = append(conditions, line)
		case word == "else" && len(conditions) > 0:
			conditions[len(conditions)-1] += " " + line
		case word == "endif" && len(conditions) > 0:
			conditions = conditions[:len(conditions)-1]
		case word == "define":
			start := i + 1
			for i++; i < len(lines) && strings.TrimSpace(lines[i]) != "endef"; {
				i++
			}
			name := strings.TrimRight(rest, " :=+?")
			m.variables[name] = append(m.variables[name], definition{file, condition, "=", strings.Join(lines[start:i], "\n")})
		case naming.Among(word, "include -include sinclude"):
			for pattern := range strings.FieldsSeq(m.expand(rest, nil)) {
				for _, included := range m.glob(m.dir, pattern) {
					m.read(included, append(including, file))
				}
			}
		default:
			rule = m.declare(definition{file: file, condition: condition, value: line}, i+1)
		}
	}
}

// declare reads an assignment, a rule or a directive, and returns the rule if it is one.
func (m *makefile) declare(line definition, number int) *makeRule {
	if parts := makeAssignment().FindStringSubmatch(line.value); parts != nil {
		name := parts[2]
		m.variables[name] = append(m.variables[name], definition{line.file, line.condition, parts[3], parts[4]})
		if strings.Contains(parts[1], "export") || naming.Among(name, "SHELL .SHELLFLAGS MAKEFLAGS PATH .RECIPEPREFIX") {
			m.affectAll(line, name)
		}
		return nil
	}
	if names, ok := strings.CutPrefix(line.value, "export "); ok {
		for name := range strings.FieldsSeq(names) {
			m.affectAll(line, name)
		}
		return nil
	}
	parts := makeRuleLine().FindStringSubmatch(line.value)
	if parts == nil || strings.HasPrefix(line.value, "$(eval") {
		if strings.HasPrefix(line.value, "$(eval") || strings.HasPrefix(line.value, "$(shell") {
			m.global = append(m.global, line)
		}
		return nil
	}
	prerequisites, recipe, inline := strings.Cut(parts[2], ";")
	rule := &makeRule{file: line.file, condition: line.condition, line: number, targets: m.expand(parts[1], nil), prerequisites: prerequisites}
	if inline {
		rule.recipe = []string{recipe}
	}
	m.rules = append(m.rules, rule)
	return rule
}

// steering matches the variables that tools read from the environment without a recipe naming them.
var steering = lazily(`(?i)SHELL|PATH$|FLAGS|OPTS|OPTIONS|ARGS|TEST|SKIP|COV|^CI$|_ENV$|PREFIX$`)

func (m *makefile) affectAll(line definition, name string) {
	if steering().MatchString(name) {
		line.value = name + "=$(" + name + ")"
		m.global = append(m.global, line)
	}
}

// expand replaces variables with their values. Functions stay as text, with their arguments expanded.
func (m *makefile) expand(text string, active []string) string {
	const maxExpansion = 1 << 20
	var out strings.Builder
	for out.Len() < maxExpansion {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found || after == "" || !m.spend() {
			break
		}
		end := closing(after)
		name := after[:end]
		if end > 1 {
			name = m.expand(after[1:end-1], active)
		}
		out.WriteString(m.value(name, active))
		text = after[end:]
	}
	return out.String()
}

// closing is the length of the bracketed reference at the start of text, or 1.
func closing(text string) int {
	depth := 0
	for i := range len(text) {
		depth += strings.Count("({", text[i:i+1]) - strings.Count(")}", text[i:i+1])
		if depth <= 0 {
			return i + 1
		}
	}
	return 1
}

func (m *makefile) value(name string, active []string) string {
	function, argument, isCall := strings.Cut(name, " ")
	variable, substitution, _ := strings.Cut(name, ":")
	switch {
	case name == "$":
		return "$"
	case name == "MAKE":
		return "make"
	case naming.Among(name, "CURDIR PWD"):
		return m.dir
	case function == "call":
		called, arguments, _ := strings.Cut(argument, ",")
		return m.value(called, active) + " " + arguments
	case function == "shell":
		return "$(" + argument + ")"
	case isCall:
		return "$(: " + name + ")"
	case substitution != "":
		return m.value(variable, active) + " " + substitution
	case m.variables[name] == nil || slices.Contains(active, name):
		return "${" + strings.NewReplacer("@", "TARGET", "<", "FIRST", "^", "ALL").Replace(name) + "}"
	}
	value := ""
	for _, d := range m.variables[name] {
		expanded := m.expand(d.value, append(active, name))
		if strings.Contains(name, "VERSION") && strings.Trim(expanded, "v0123456789.") == "" {
			expanded = "0"
		}
		switch {
		case d.operator == "+=":
			value += " " + expanded
		case d.operator != "?=" || value == "":
			// A definition that names itself builds on the one before.
			value = strings.ReplaceAll(expanded, "${"+name+"}", value)
		}
		if d.condition != "" {
			d.condition = m.expand(d.condition, append(active, name)) + expanded
		}
		m.used = append(m.used, d)
	}
	return value
}

// isCompiled reports whether a word is a source or object file that a build merely lists.
func isCompiled(word string) bool {
	return naming.Among(path.Ext(word), ".c .cc .cpp .h .hpp .o .go .rs .java") && plainWord().MatchString(word) && !isTooling(word)
}
