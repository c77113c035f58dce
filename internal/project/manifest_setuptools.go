package project

import (
	"regexp"
	"strings"
	"sync"
)

// iniValues maps "section.key" to the lines of the value.
type iniValues map[string][]string

func parseINIValues(text string) iniValues {
	values := iniValues{}
	var section, key string
	for line := range strings.Lines(text) {
		value := strings.TrimSpace(line)
		switch {
		case value == "" || value[0] == '#' || value[0] == ';':
			continue
		case line[0] == '[':
			section, key = strings.Trim(value, "[]"), ""
			continue
		case line[0] != ' ' && line[0] != '\t':
			key, value, _ = strings.Cut(value, "=")
			key = section + "." + strings.TrimSpace(key)
		}
		if value = strings.TrimSpace(value); value != "" {
			values[key] = append(values[key], value)
		}
	}
	return values
}

func (m *PythonPackage) addSetupCfg(cfg iniValues) {
	m.Name, m.Python = strings.Join(cfg["metadata.name"], ""), strings.Join(cfg["options.python_requires"], "")
	for _, key := range keysInOrder(cfg) {
		for _, line := range cfg[key] {
			if file, ok := strings.CutPrefix(line, "file:"); ok {
				line = "-r " + strings.TrimSpace(file)
			}
			if extra, ok := strings.CutPrefix(key, "options.extras_require."); ok {
				m.Extras[PyPI.Normal(extra)] = append(m.Extras[PyPI.Normal(extra)], line)
			} else if key == "options.install_requires" {
				m.Requires = append(m.Requires, line)
			}
		}
	}
}

// ToxRequirements lists what a tox.ini installs for every test environment.
func ToxRequirements(data []byte) (requirements []string) {
	for _, line := range parseINIValues(Text(data))["testenv.deps"] {
		line = strings.ReplaceAll(line, "{toxinidir}/", "")
		// The rest depends on a factor, as in "py38: mock", or on a substitution.
		if !strings.Contains(line, ": ") && !strings.Contains(line, "{") {
			requirements = append(requirements, line)
		}
	}
	return requirements
}

var pythonToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)#[^\n]*|""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w.]+|\S`)
})

// A setupScript is the tokens of a setup.py. It is never run: only literals, and names bound to them, are understood.
type setupScript []string

func tokenizeSetup(text string) (s setupScript) {
	for _, token := range pythonToken().FindAllString(text, -1) {
		if token[0] != '#' {
			s = append(s, token)
		}
	}
	return s
}

func isPythonString(token string) bool {
	return len(token) > 1 && (token[0] == '"' || token[0] == '\'')
}

func pythonString(token string) string { return token[1 : len(token)-1] }

// value returns the literal that follows "name =" or "name":, through up to two other names.
func (s setupScript) value(name string) setupScript {
	for i := 0; i+2 < len(s); i++ {
		if s[i] == name && s[i+1] == "=" || isPythonString(s[i]) && pythonString(s[i]) == name && s[i+1] == ":" {
			if literal := s.literal(s[i+2:], 2); literal != nil {
				return literal
			}
		}
	}
	return nil
}

func (s setupScript) literal(rest setupScript, hops int) setupScript {
	switch first := rest[0]; {
	case isPythonString(first):
		return rest[:1]
	case first == "[" || first == "(" || first == "{":
		return rest.bracketed()
	case hops > 0:
		return s.firstValue(first, hops-1)
	}
	return nil
}

// firstValue looks at one binding only, which keeps the search linear.
func (s setupScript) firstValue(name string, hops int) setupScript {
	for i := 0; i+2 < len(s); i++ {
		if s[i] == name && s[i+1] == "=" {
			return s.literal(s[i+2:], hops)
		}
	}
	return nil
}

func (s setupScript) bracketed() setupScript {
	depth := 0
	for i, token := range s {
		switch token {
		case "[", "(", "{":
			depth++
		case "]", ")", "}":
			if depth--; depth == 0 {
				return s[:i+1]
			}
		}
	}
	return s
}

// strings lists a literal's own strings, not those in calls or comprehensions.
func (s setupScript) strings() (all []string) {
	for i := 0; i < len(s); i++ {
		switch token := s[i]; {
		case token == "for":
			return nil
		case i > 0 && token == "(":
			i += len(s[i:].bracketed()) - 1
		case isPythonString(token):
			all = append(all, pythonString(token))
		}
	}
	return all
}

// maxSetupScript bounds the search through a setup.py. Real ones have a few thousand tokens.
const maxSetupScript = 20_000

func (m *PythonPackage) addSetupScript(text string) {
	s := tokenizeSetup(text)
	s = s[:min(len(s), maxSetupScript)]
	if name := s.value("name").strings(); len(name) == 1 {
		m.scriptName = name[0]
	}
	m.Requires = append(m.Requires, s.value("install_requires").strings()...)
	m.Groups["test"] = s.value("tests_require").strings()
	m.Build = s.value("setup_requires").strings()
	if python := s.value("python_requires").strings(); len(python) == 1 {
		m.Python = python[0]
	}
	extras := s.value("extras_require")
	for i := 0; i+2 < len(extras); i++ {
		if isPythonString(extras[i]) && extras[i+1] == ":" {
			m.Extras[PyPI.Normal(pythonString(extras[i]))] = s.literal(extras[i+2:], 1).strings()
		}
	}
}
