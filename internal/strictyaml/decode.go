package strictyaml

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

func (d *document) decode(n *yaml.Node, v reflect.Value, rules Rules, at At) {
	n = resolve(n)
	if n.Kind == yaml.ScalarNode && n.Tag != "!!str" && n.Style&yaml.TaggedStyle != 0 ||
		n.Kind == yaml.ScalarNode && n.Style&yaml.TaggedStyle == 0 && d.bangs[position{n.Line, n.Column}] {
		at.Errorf(`starts with "!", which YAML reads as a tag and drops: put the value in quotes`)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), rules, at)
	case reflect.Struct:
		custom, ok := v.Addr().Interface().(converted)
		if !ok || rules.Short != "" {
			d.decodeStruct(n, v, rules, at)
			return
		}
		// Faults go to the report, and so never come back as an error.
		_ = custom.UnmarshalYAML(func(written any) error {
			d.decode(n, reflect.ValueOf(written).Elem(), rules, at)
			return nil
		})
	case reflect.Map:
		d.decodeMap(n, v, at)
	case reflect.Slice:
		d.decodeList(n, v, rules, at)
	default:
		decodeScalar(n, v, rules, at)
	}
}

// A converted struct is written as another type, which it asks to have decoded.
type converted interface {
	UnmarshalYAML(decode func(written any) error) error
}

// meantAsText reports whether a node is text, or a command with ": " or a bracket in it that YAML took for more.
func meantAsText(n *yaml.Node) bool {
	return n.Kind != yaml.MappingNode || len(n.Content) == 2 && strings.Contains(n.Content[0].Value, " ")
}

func (d *document) decodeStruct(n *yaml.Node, v reflect.Value, rules Rules, at At) {
	if d.fields[v.Type()] == nil {
		d.fields[v.Type()] = Fields(v.Type())
	}
	fields := d.fields[v.Type()]
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == rules.Short }); i >= 0 && fields[i].Required && meantAsText(n) {
		d.decode(n, v.Field(fields[i].index), fields[i].Rules, at)
		return
	}
	if rules.Short != "" && n.Kind == yaml.ScalarNode {
		n = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: rules.Short, Line: n.Line}, n}}
	}
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.Key
	}
	var meant []string
	for _, e := range entries(n, at) {
		child := at.Key(e.key).found(e.line)
		if i := slices.Index(keys, e.key); i >= 0 {
			d.decode(e.value, v.Field(fields[i].index), fields[i].Rules, child)
		} else {
			meant = append(meant, unknownKey(e.key, keys, child))
		}
	}
	for _, f := range fields {
		if f.Required && !at.Has(f.Key) && !at.place.faulty {
			missing := at.Key(f.Key).found(at.Line())
			if missing.place.faulty = true; !slices.Contains(meant, f.Key) {
				missing.Errorf("is required")
			}
		}
	}
}

// unknownKey reports a key that is none of keys, and returns the one that it suggests.
func unknownKey(key string, keys []string, at At) (meant string) {
	at.place.unknown = true
	if !at.report.full() {
		meant = nearest(key, keys)
	}
	switch {
	case strings.Contains(key, "\u00a0"):
		at.Errorf("holds a no-break space: use plain spaces")
	case meant != "":
		at.Errorf("unknown key; did you mean %q?", meant)
	default:
		at.Errorf("unknown key; the keys here are %s", strings.Join(keys, ", "))
	}
	return meant
}

func (d *document) decodeMap(n *yaml.Node, v reflect.Value, at At) {
	for _, e := range entries(n, at) {
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		value := reflect.New(v.Type().Elem()).Elem()
		d.decode(e.value, value, Rules{Blank: true}, at.Key(e.key).found(e.line))
		v.SetMapIndex(reflect.ValueOf(e.key).Convert(v.Type().Key()), value)
	}
}

func (d *document) decodeList(n *yaml.Node, v reflect.Value, rules Rules, at At) {
	switch {
	case n.Kind != yaml.SequenceNode && !isNull(n):
		at.Errorf(`must be a list, with "- " before each item, not %s`, shape(n))
	case len(n.Content) == 0 && rules.Required:
		at.Errorf("must have at least one item")
	case n.Kind == yaml.SequenceNode:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			child := at.Index(i).found(item.Line)
			if n.Style&yaml.FlowStyle == 0 && d.swallowsItem(item) {
				child.Errorf(`the "- " below it is indented further, so YAML joins the two into one item: line them up`)
				continue
			}
			d.decode(item, v.Index(i), rules, child)
		}
	}
}

// swallowsItem finds unquoted text that runs on into a line which was meant as the next item.
// Valid as that is, the command or path on that line would silently be lost.
func (d *document) swallowsItem(item *yaml.Node) bool {
	if item.Kind != yaml.ScalarNode || item.Style != 0 || item.Line > len(d.lines) {
		return false
	}
	_, first, _ := strings.Cut(strings.TrimSpace(string(d.lines[item.Line-1])), "- ")
	rest, ok := strings.CutPrefix(item.Value, strings.TrimSpace(first))
	return ok && strings.HasPrefix(strings.TrimLeft(rest, " \n"), "- ")
}

func decodeScalar(n *yaml.Node, v reflect.Value, rules Rules, at At) {
	switch {
	case isNull(n):
		at.Errorf("has no value")
	case v.Kind() == reflect.String:
		decodeText(n, v, rules, at)
	case v.Kind() == reflect.Bool:
		if n.Kind != yaml.ScalarNode || n.Decode(v.Addr().Interface()) != nil {
			at.Errorf("must be true or false, without quotes")
		}
	default:
		decodeNumber(n, v, rules, at)
	}
}

// decodeText keeps a scalar as it was typed, so that 3.10 does not become 3.1.
func decodeText(n *yaml.Node, v reflect.Value, rules Rules, at At) {
	switch {
	case n.Kind != yaml.ScalarNode:
		at.Errorf(`must be text, not %s: put it in quotes if it holds ": " or starts with a bracket`, shape(n))
	case !rules.Blank && strings.TrimSpace(n.Value) == "":
		at.Errorf("must not be empty")
	case strings.ContainsRune(n.Value, 0):
		at.Errorf("must not hold a NUL character")
	case rules.OneOf != nil && !slices.Contains(rules.OneOf, n.Value):
		at.Errorf("must be one of %s", strings.Join(rules.OneOf, ", "))
	default:
		v.SetString(n.Value)
	}
}

func decodeNumber(n *yaml.Node, v reflect.Value, rules Rules, at At) {
	var number float64
	switch {
	case !v.CanFloat() && n.ShortTag() != "!!int":
		at.Errorf("must be a whole number, without quotes or a unit")
	case n.Kind != yaml.ScalarNode || n.Decode(&number) != nil || math.IsNaN(number) || math.IsInf(number, 0):
		at.Errorf("must be a number, without quotes or a unit")
	case rules.Min != nil && number < *rules.Min:
		at.Errorf("must be at least %g", *rules.Min)
	case rules.Max != nil && number > *rules.Max:
		at.Errorf("must be at most %g", *rules.Max)
	case n.Decode(v.Addr().Interface()) != nil:
		at.Errorf("is out of range")
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func shape(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	}
	return "a single value"
}
