package config

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
)

// A Rule is a check written as data. It raises a finding where a change adds or removes what it describes.
// With neither Added nor Removed, any change to its paths does.
type Rule struct {
	// ID becomes the finding's kind.
	ID string `yaml:"id" json:"id" want:"required"`
	// Paths select the files, or all if there are none. Except takes files out again.
	Paths   []Pattern `yaml:"paths,omitempty" json:"paths,omitempty"`
	Except  []Pattern `yaml:"except,omitempty" json:"except,omitempty"`
	Added   *Match    `yaml:"added,omitempty" json:"added,omitempty"`
	Removed *Match    `yaml:"removed,omitempty" json:"removed,omitempty"`
	// Level is review if it is empty.
	Level string `yaml:"level,omitempty" json:"level,omitempty" want:"oneof=info review human blocked"`
	// Message says what happened, in place of the default.
	Message string `yaml:"message,omitempty" json:"message,omitempty"`
	Why     string `yaml:"why,omitempty" json:"why,omitempty"`
	Remedy  string `yaml:"remedy,omitempty" json:"remedy,omitempty"`
}

// A Match is what a [Rule] looks for. Exactly one field is set.
type Match struct {
	// Call is a function's dotted name, and Import a module's name. In both, "*" stands for any characters.
	Call   string `yaml:"call,omitempty" json:"call,omitempty"`
	Import string `yaml:"import,omitempty" json:"import,omitempty"`
	// Regex is looked for in each line, and File in the path of a file that comes or goes.
	Regex string `yaml:"regex,omitempty" json:"regex,omitempty"`
	File  string `yaml:"file,omitempty" json:"file,omitempty"`
}

var matchKeys = []string{"call", "import", "regex", "file"}

func checkRules(rules []Rule, at place) {
	lines := map[string]int{}
	for i, rule := range rules {
		rule.check(at.Index(i))
		id := at.Index(i).Key("id")
		if line, taken := lines[rule.ID]; taken {
			id.Errorf("is already the id of the rule on line %d", line)
		}
		lines[rule.ID] = id.Line()
	}
}

func (r Rule) check(at place) {
	checkName(r.ID, at.Key("id"))
	checkEach(r.Paths, at.Key("paths"), Pattern.check)
	checkEach(r.Except, at.Key("except"), Pattern.check)
	checkSet(r.Message, at.Key("message"), checkLine)
	checkSet(r.Why, at.Key("why"), checkLine)
	checkSet(r.Remedy, at.Key("remedy"), checkLine)
	switch {
	case at.Has("added") && at.Has("removed"):
		at.Errorf("takes added or removed, not both: write two rules")
	case at.Has("added"):
		r.Added.check(at.Key("added"))
	case at.Has("removed"):
		r.Removed.check(at.Key("removed"))
	case !at.Has("paths"):
		at.Errorf("needs paths, added or removed")
	}
	if at.Has("paths") && len(r.Paths) == 0 {
		at.Key("paths").Errorf("must have at least one item; leave it out to select every file")
	}
}

func (m *Match) check(at place) {
	given := 0
	for _, key := range matchKeys {
		if at.Has(key) {
			given++
		}
	}
	if m == nil || given != 1 {
		at.Errorf("needs exactly one of %s", strings.Join(matchKeys, ", "))
		return
	}
	checkSet(m.Call, at.Key("call"), checkCodeName)
	checkSet(m.Import, at.Key("import"), checkCodeName)
	checkSet(m.Regex, at.Key("regex"), checkExpression)
	checkSet(m.File, at.Key("file"), checkExpression)
}

// checkCodeName refuses the names that would match nothing, and so guard nothing.
func checkCodeName(name string, at place) {
	if strings.ContainsAny(name, "()[]{}|,'\"“”‘’ \t\n") {
		at.Errorf("must be one name, such as os.Exit or lodash, without parentheses, quotes or spaces")
	}
}

func checkExpression(expression string, at place) {
	_, err := regexp.Compile(expression)
	problem, invalid := errors.AsType[*syntax.Error](err)
	switch {
	case invalid:
		at.Errorf("must be a regular expression in RE2 syntax: %s", problem.Code)
	case strings.ContainsAny(expression, "\b\f\n"):
		at.Errorf(`holds a control character: write it on one line in single quotes, where \b keeps its backslash`)
	case strings.IndexAny(expression, "“‘") == 0:
		at.Errorf("starts with a curly quote, which YAML reads as part of the text: use straight quotes")
	}
}
