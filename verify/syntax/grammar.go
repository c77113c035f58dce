package syntax

import (
	"strings"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// grammar says how one language's source becomes the neutral tree.
type grammar struct {
	language *sitter.Language
	// fields gives the role for each of the grammar's field names, beyond sharedFields.
	fields roles
	// rules are keyed by space-separated node types. A type with no rule is Other.
	rules map[string]rule
	// keywords are like rules, for the unnamed tokens that are nodes.
	keywords map[string]rule
	forms    forms
	// lower, if set, is shown each node of the finished tree, parents first, and may reshape it in place.
	lower func(b *builder, n *Node)
	// imports returns what an Import or a Call brings in.
	imports func(n *Node) []Imported
	// exported reports whether a definition outside any function is visible to other modules.
	exported func(d *Definition) bool
	// test returns the test or suite that a Function or Call declares, or nil.
	test func(n *Node, parent *Test) (t *Test, suite bool)
	// respellings give a source that failed to parse a second form, of the same length.
	respellings []respelling
	// prepare, if set, respells every source, for what the grammar misreads without an error.
	prepare respelling
	// fallback, if set, is the grammar of a dialect, for a source that this one cannot read even so.
	fallback func() *grammar
	// textTypes are the node types in which the grammar wrongly refuses a bare ampersand.
	textTypes string
	// endsLineAtReturn is true where a lone carriage return ends a line.
	endsLineAtReturn bool
	// deceptive, if set, reports whether the language reads more into a comment than the grammar does.
	deceptive func(comment *Node) bool
	// finish, if set, completes the indexes.
	finish func(f *File)

	symbols    []symbol // by the grammar's symbol id
	fieldNames []string
	fieldRoles []Role // by the field's id
}

type roles map[string]Role

// rule says how one type of the grammar's nodes becomes neutral.
type rule struct {
	kind    Kind
	mode    mode
	op      string
	negated bool
	role    Role   // its role where the parent gives none
	fields  roles  // overrides the grammar's
	order   []Role // roles for the children that have none, by position; the last repeats
	// fix reshapes the node once its children are built. It may return another node, or nil for none.
	fix func(b *builder, n *Node) *Node
}

type mode uint8

const (
	branch   mode = iota // a node with children
	leaf                 // a node whose Value is its text
	drop                 // nothing
	splice               // its children take its place
	prefix               // as splice, and the children take its keywords, decorators and span
	hoist                // as splice, and the parent takes its keywords
	keyword              // its text is a keyword of the parent
	embedded             // tokens that may be code, as in a Rust macro
	token                // an unnamed token that carries meaning
)

type symbol struct {
	rule
	name string
	form Form
}

// punctuation lists the tokens whose meaning the tree's shape already holds.
const punctuation = ", ; ( ) { } [ ] . : :: => -> \" ' ` ${ #{ #[ # do end then else elif elsif elseif"

var sharedFields = roles{
	"condition": Condition, "consequence": Then, "alternative": Else, "body": Body, "function": Callee,
	"object": Receiver, "receiver": Receiver, "arguments": Arguments, "name": Name, "left": Left, "right": Right,
	"key": Key, "value": Value, "parameters": Parameters, "return_type": Result, "type": Annotation,
}

// compiled resolves the rules to symbol ids, so that the walk compares no type names.
func (g grammar) compiled() *grammar {
	byType, byKeyword := byWord(g.rules), byWord(g.keywords)
	formOf := map[string]Form{}
	for form, types := range g.forms {
		for name := range strings.FieldsSeq(types) {
			formOf[name] = form
		}
	}
	g.symbols = make([]symbol, g.language.SymbolCount())
	for id := range g.symbols {
		name := g.language.SymbolName(sitter.Symbol(id))
		r := byType[name]
		if g.language.SymbolType(sitter.Symbol(id)) != sitter.SymbolTypeRegular {
			r = rule{mode: token}
			if strings.TrimSpace(name) == "" || naming.Among(name, punctuation) {
				r.mode = drop
			}
			if own, ok := byKeyword[name]; ok {
				r = own
			}
		}
		g.symbols[id] = symbol{r, name, formOf[name]}
	}
	g.fieldNames = []string{""}
	for g.language.FieldName(len(g.fieldNames)) != "" {
		g.fieldNames = append(g.fieldNames, g.language.FieldName(len(g.fieldNames)))
	}
	for _, name := range g.fieldNames {
		role, own := g.fields[name]
		if !own {
			role = sharedFields[name]
		}
		g.fieldRoles = append(g.fieldRoles, role)
	}
	return &g
}

func byWord(rules map[string]rule) map[string]rule {
	each := map[string]rule{}
	for words, r := range rules {
		for word := range strings.FieldsSeq(words) {
			each[word] = r
		}
	}
	return each
}

func (g *grammar) symbol(id sitter.Symbol) *symbol {
	if int(id) >= len(g.symbols) {
		return &symbol{name: "ERROR"}
	}
	return &g.symbols[id]
}

func (g *grammar) roleOf(parent *symbol, field int) Role {
	if role, ok := parent.fields[g.fieldNames[field]]; ok {
		return role
	}
	return g.fieldRoles[field]
}
