package shell

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// make follows a call of make.
func (s *shell) make(args []string) {
	values, words := options(args, "-C --directory -f --file --makefile -I -o -W")
	m := &makefile{tracer: s.tracer, dir: s.dir, variables: map[string][]definition{}}
	for _, to := range given(values, "-C --directory") {
		m.dir = resolve(m.dir, to)
	}
	names := given(values, "-f --file --makefile")
	if names == nil {
		names = []string{"GNUmakefile", "makefile", "Makefile"}
	}
	file := s.firstFile(m.dir, names...)
	if file == "" {
		return
	}
	s.once(func() {
		m.read(file, nil)
		var goals []string
		for _, word := range words {
			if name, value, ok := strings.Cut(word, "="); ok {
				m.variables[name] = []definition{{file: file, operator: "=", value: value}}
			} else if strings.Trim(word, "0123456789") != "" {
				goals = append(goals, word)
			}
		}
		if goals == nil {
			goals = m.defaultGoal()
			s.record("the default target"+within(m.dir), file, 0, strings.Join(goals, " "))
		}
		for _, goal := range goals {
			m.target(goal, file+strings.Join(args, " "))
		}
	}, "make", file, m.dir, strings.Join(args, " "))
}

func (m *makefile) defaultGoal() []string {
	if m.variables[".DEFAULT_GOAL"] != nil {
		return strings.Fields(m.value(".DEFAULT_GOAL", nil))
	}
	for _, rule := range m.rules {
		if targets := strings.Fields(rule.targets); len(targets) > 0 && targets[0][0] != '.' && !strings.Contains(targets[0], "%") {
			return targets[:1]
		}
	}
	return nil
}

// rulesFor returns the rules that name a target or, failing a recipe there, the patterns that match it.
func (m *makefile) rulesFor(target string) (rules []*makeRule, stem string) {
	for _, rule := range m.rules {
		if naming.Among(target, rule.targets) {
			rules = append(rules, rule)
		}
	}
	if slices.ContainsFunc(rules, func(r *makeRule) bool { return r.recipe != nil }) || m.marked(".PHONY", target) != nil {
		return rules, ""
	}
	for _, rule := range m.rules {
		for pattern := range strings.FieldsSeq(rule.targets) {
			prefix, suffix, ok := strings.Cut(pattern, "%")
			rest, starts := strings.CutPrefix(target, prefix)
			matches := ok && starts && strings.HasSuffix(rest, suffix)
			if matches && (pattern != "%" || !m.exists(resolve(m.dir, target))) {
				return append(rules, rule), strings.TrimSuffix(rest, suffix)
			}
		}
	}
	return rules, ""
}

// marked returns the rule for a special target, such as .IGNORE, that covers target.
func (m *makefile) marked(special, target string) *makeRule {
	for _, rule := range m.rules {
		coversAll := strings.TrimSpace(rule.prerequisites) == "" && special != ".PHONY"
		if rule.targets == special && (coversAll || naming.Among(target, m.expand(rule.prerequisites, nil))) {
			return rule
		}
	}
	return nil
}

func (m *makefile) target(name, invocation string) {
	m.once(func() {
		rules, stem := m.rulesFor(name)
		if len(rules) == 0 {
			return
		}
		body, sources := m.setting(name)
		var prerequisites []string
		place := rules[0]
		for _, rule := range rules {
			sources = append(sources, rule.file)
			needs := strings.ReplaceAll(m.expand(rule.prerequisites, nil), "%", stem)
			prerequisites = append(prerequisites, strings.Fields(needs)...)
			if rule.condition != "" {
				body = append(body, m.expand(rule.condition, nil))
			}
			if rule.recipe != nil {
				place = rule
				first, _, _ := strings.Cut(strings.TrimSpace(needs), " ")
				body = append(body, m.recipe(rule.recipe, strings.NewReplacer("$$", "$$", "$@", name, "$*", stem, "$<", first))...)
			}
		}
		for _, d := range m.used {
			sources = append(sources, d.file)
			if d.condition != "" {
				body = append(body, d.condition)
			}
		}
		listed := slices.DeleteFunc(slices.Clone(prerequisites), isCompiled)
		slices.Sort(listed)
		if !isCompiled(name) {
			m.record("the make target "+name+within(m.dir), place.file, place.line, strings.Join(append(body, listed...), "\n"), sources...)
		}
		for _, prerequisite := range prerequisites {
			m.target(prerequisite, invocation)
		}
	}, "target", invocation, m.dir, name)
}

// setting describes what, outside its own rules, decides how a target runs.
func (m *makefile) setting(target string) (body, sources []string) {
	for _, special := range []string{".IGNORE", ".ONESHELL"} {
		if rule := m.marked(special, target); rule != nil {
			body, sources = append(body, special), append(sources, rule.file)
		}
	}
	// make does nothing for a target that is a file, unless it is phony.
	if file := resolve(m.dir, target); !strings.Contains(target, ".") && m.exists(file) && m.marked(".PHONY", target) == nil {
		body, sources = append(body, "up to date"), append(sources, file)
	}
	m.used = nil
	for _, line := range m.global {
		body, sources = append(body, line.condition+m.expand(line.value, nil)), append(sources, line.file)
	}
	return body, sources
}

// recipe follows the lines of a recipe, each in a shell of its own, and returns their canonical forms.
func (m *makefile) recipe(lines []string, automatic *strings.Replacer) []string {
	var body []string
	for _, line := range lines {
		for command := range strings.Lines(m.expand(automatic.Replace(line), nil)) {
			body = append(body, m.recipeLine(m.dir, command)...)
		}
	}
	return body
}

// recipeLine follows one line of a make or just recipe. It returns nothing for a comment or a message.
func (t *tracer) recipeLine(dir, line string) []string {
	command := strings.TrimLeft(line, " \t@+-")
	text := t.newShell(dir).run(command)
	if text == "" || text == "echo" {
		return nil
	}
	if strings.Contains(line[:len(line)-len(command)], "-") {
		text = "-" + text
	}
	if words := strings.Fields(text); slices.Contains(words, "-o") {
		text = strings.Join(slices.DeleteFunc(words, isCompiled), " ")
	}
	return []string{text}
}
