package project

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// Unknown stands for a value that only a run of the CI system has, such as a secret. A shell reads it as a variable.
const Unknown = "${CI_VALUE}"

// Expand replaces GitHub's ${{ }} expressions in text with their values in the first combination of the step's matrix.
func (s Step) Expand(text string) string {
	var out strings.Builder
	for {
		before, rest, opens := strings.Cut(text, "${{")
		inside, after, closes := strings.Cut(rest, "}}")
		if !opens || !closes {
			return out.String() + text
		}
		out.WriteString(before + s.evaluate(inside))
		text = after
	}
}

// Runs reports whether the step's condition may hold on Linux, in the first combination of its matrix.
func (s Step) Runs() bool {
	return s.If == "" || truthy(s.evaluate(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(s.If), "${{"), "}}")))
}

var expressionToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'|&&|\|\||[=!]=|[\w.\[\]-]+|\S`) })

// maxExpressionTokens bounds how deeply an expression can nest.
const maxExpressionTokens = 200

// An expression is the tokens that are still to be read.
type expression struct {
	step   Step
	tokens []string
}

func (s Step) evaluate(text string) string {
	e := &expression{step: s, tokens: expressionToken().FindAllString(text, maxExpressionTokens)}
	value := e.or()
	if len(e.tokens) > 0 { // a function, or an operator that we do not know
		return Unknown
	}
	return value
}

func truthy(value string) bool { return value != "" && value != "false" && value != "0" }

func (e *expression) take(token string) bool {
	found := len(e.tokens) > 0 && e.tokens[0] == token
	if found {
		e.tokens = e.tokens[1:]
	}
	return found
}

func (e *expression) or() string {
	value := e.and()
	for e.take("||") {
		right := e.and()
		if !truthy(value) {
			value = right
		}
	}
	return value
}

func (e *expression) and() string {
	value := e.comparison()
	for e.take("&&") {
		right := e.comparison()
		if truthy(value) && (value != Unknown || !truthy(right)) {
			value = right
		}
	}
	return value
}

func (e *expression) comparison() string {
	left := e.operand()
	equal := e.take("==")
	if !equal && !e.take("!=") {
		return left
	}
	right := e.operand()
	if left == Unknown || right == Unknown {
		return Unknown
	}
	return strconv.FormatBool(strings.EqualFold(left, right) == equal)
}

func (e *expression) operand() string {
	switch {
	case e.take("!"):
		if value := e.operand(); value != Unknown {
			return strconv.FormatBool(!truthy(value))
		}
		return Unknown
	case e.take("("):
		value := e.or()
		e.take(")")
		return value
	case len(e.tokens) == 0:
		return Unknown
	}
	token := e.tokens[0]
	e.tokens = e.tokens[1:]
	return e.step.valueOf(token)
}

func (s Step) valueOf(token string) string {
	scope, name, _ := strings.Cut(token, ".")
	value, set := s.Env[name]
	_, port, isPort := strings.Cut(token, ".ports[")
	switch {
	case token[0] == '\'' || naming.Among(token, "true false") || token[0] >= '0' && token[0] <= '9':
		return strings.Trim(token, "'")
	case token == "runner.os":
		return "Linux"
	case scope == "matrix" && len(s.Matrix) > 0 && !strings.Contains(s.Matrix[name], "${{"):
		return s.Matrix[name]
	case scope == "env" && set:
		s.Env = nil // a variable cannot lead back to itself
		return s.Expand(value)
	case scope == "job" && isPort:
		return strings.TrimSuffix(port, "]")
	}
	return Unknown
}
