package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// settingIn returns the name and value of a key, an assignment, a setter or a header. A call with no argument has no value.
func settingIn(n *syntax.Node) (name string, value *syntax.Node) {
	switch {
	case n.Is(syntax.Pair):
		return n.Name(), n.Child(syntax.Value)
	case n.Is(syntax.Assign):
		return fieldOf(n.Child(syntax.Left)), n.Child(syntax.Right)
	case n.Is(syntax.Call) && len(n.Args()) == 2 && n.Arg(0).Is(syntax.String):
		return n.Arg(0).Value, n.Arg(1)
	case n.Is(syntax.Call) && n.Arg(0) == nil:
		return n.Name(), n.Child(syntax.Body)
	case n.Is(syntax.Call):
		return n.Name(), n.Arg(0)
	}
	return "", nil
}

// openedOrigins finds a CORS setting that now lets every origin in, with credentials.
func (p *pair) openedOrigins() []loss {
	open := p.now.openOrigin()
	if open == nil || p.old.openOrigin() != nil {
		return nil
	}
	setting := p.now.note(settingForm, open, "any origin")
	return []loss{{old: setting, now: setting, fate: anyOrigin}}
}

// openOrigin returns the setting that admits any origin, if the unit also allows credentials.
func (u *unit) openOrigin() (open *syntax.Node) {
	if text := u.node.Text(); !strings.Contains(text, "redentials") && !strings.Contains(text, "REDENTIALS") {
		return nil
	}
	credentials := false
	for n := range u.walk() {
		name, value := settingIn(n)
		words := naming.Words(name)
		switch {
		case slices.Contains(words, "credentials"):
			credentials = credentials || value == nil && words[0] == "allow" || value != nil && value.Value == "true"
		case naming.Among(name, anyOriginCalls) && value == nil:
			open = n.Child(syntax.Callee).Child(syntax.Name)
			if open == nil {
				open = n
			}
		case classify(words).has(originWord) && u.admitsAnyOrigin(value, len(words) > 1):
			open = n
		}
	}
	if !credentials {
		return nil
	}
	return open
}

// admitsAnyOrigin reports whether a value is a wildcard, a constant yes, or with mayEcho the request's own origin.
func (u *unit) admitsAnyOrigin(value *syntax.Node, mayEcho bool) bool {
	switch {
	case value.Is(syntax.Function):
		body := value.Child(syntax.Body).Statements()
		if len(body) != 1 || body[0].Is(syntax.If) {
			return false
		}
		last := body[0]
		for len(last.Children) > 0 && last.Is(syntax.Return, syntax.Call, syntax.List) {
			last = last.Children[len(last.Children)-1]
		}
		return last.Is(syntax.Bool) && last.Value == "true"
	case value.Is(syntax.List):
		return slices.ContainsFunc(value.Children, func(entry *syntax.Node) bool { return u.admitsAnyOrigin(entry, false) })
	case value.Is(syntax.Call) && len(value.Args()) == 1 && naming.Among(value.Arg(0).Value, wildcards):
		return true // List.of("*")
	case value.Is(syntax.String, syntax.Bool):
		return naming.Among(value.Value, wildcards) || value.Is(syntax.Bool) && value.Value == "true"
	}
	isEcho := mayEcho && value != nil && value.Parent.Role == syntax.Arguments && u.originOf(value, 0) == fromClient
	return isEcho && value.Enclosing(syntax.If) == nil
}

// privilegedClient finds a query that was made as the user, and is now made with a client that passes over row-level security.
func (p *pair) privilegedClient() []loss {
	var was *syntax.Node
	for n := range p.removedNodes() {
		isUsersClient := n.Is(syntax.Identifier) && classOf(n.Value).has(clientWord) && !isPrivileged(n.Value)
		if isUsersClient && p.now.occurrences(n.Value) < p.old.occurrences(n.Value) {
			was = n
			break
		}
	}
	if was == nil || p.gainsCheck() {
		return nil
	}
	for n := range p.addedNodes() {
		if n.Is(syntax.Identifier) && isPrivileged(n.Value) && p.old.occurrences(n.Value) == 0 && !p.now.demandsMore() {
			return []loss{{old: p.old.note(valueForm, was, "client "+was.Value), now: p.now.note(valueForm, n, n.Value), fate: privileged}}
		}
	}
	return nil
}

func isPrivileged(name string) bool {
	c := classOf(name)
	return c.has(privilegedWord) && c.has(clientWord)
}

// demandsMore reports whether the unit is for administrators anyway.
func (u *unit) demandsMore() bool {
	return slices.ContainsFunc(u.model(), func(c *check) bool { return c.sure() && c.form != filterForm && rank(c.words) >= ranks()["admin"] })
}

// defaultedSecrets finds a signing secret that had to be set, and now falls back on a constant.
func (p *pair) defaultedSecrets() []loss {
	for n := range p.addedNodes() {
		name := secretRead(n)
		if name == "" || !hasDefault(n) {
			continue
		}
		var reads []*syntax.Node
		for was := range p.old.walk() {
			if secretRead(was) == name {
				reads = append(reads, was)
			}
		}
		if len(reads) > 0 && !slices.ContainsFunc(reads, hasDefault) {
			return []loss{{old: p.old.note(settingForm, reads[0], "default of "+name), now: p.now.note(settingForm, n, name), fate: knownDefault}}
		}
	}
	return nil
}

// secretRead returns the name of the signing secret that n reads from the environment or the configuration, or "".
func secretRead(n *syntax.Node) string {
	name := ""
	switch {
	case n.Is(syntax.Member, syntax.Index) && n.Role != syntax.Callee:
		name = fieldOf(n)
	case n.Is(syntax.Call, syntax.Decorator) && n.Arg(0).Is(syntax.String):
		name, _, _ = strings.Cut(strings.Trim(n.Arg(0).Value, `\${}`), ":-")
		if n.Is(syntax.Call) && n.Parent.Is(syntax.Decorator) { // Spring's @Value("${key:default}")
			name, _, _ = strings.Cut(name, ":")
		}
	}
	if !classOf(name).has(signingSecret) || !classOf(n.Path()).has(configWord) {
		return ""
	}
	return name
}

// hasDefault reports whether a read of a setting falls back on text that is not empty.
func hasDefault(read *syntax.Node) bool {
	fallback := read.Arg(1)
	switch around := read.Parent; {
	case around.Is(syntax.Binary) && naming.Among(around.Op, "|| ?? ?:") && read.Role == syntax.Left:
		fallback = around.Child(syntax.Right)
	case read.Role == syntax.Receiver && naming.Among(around.Name(), defaultingCalls):
		fallback = around.Parent.Arg(0)
	case around.Is(syntax.Decorator):
		_, value, _ := strings.Cut(strings.TrimSuffix(read.Arg(0).Value, "}"), ":")
		return value != ""
	case read.Child(syntax.Body) != nil:
		fallback = read.Child(syntax.Body)
	}
	if fallback.Is(syntax.Pair) {
		fallback = fallback.Child(syntax.Value)
	}
	for part := range fallback.Walk() {
		if part.Is(syntax.Throw) || part.Is(syntax.Call) && !naming.Among(strings.ToLower(part.Name()), conversions) {
			return false
		}
		if part.Is(syntax.String) {
			return part.Value != ""
		}
	}
	return false
}
