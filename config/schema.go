package config

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// Schema returns a JSON Schema of the contract, for editors. It is derived from the types that the
// loader fills. The loader goes on to check the form of names, paths and hosts.
func Schema() []byte {
	root := schemaOf(reflect.TypeFor[Contract](), strictyaml.Rules{}, "")
	root.Draft, root.Title = "http://json-schema.org/draft-07/schema#", "nomArmy contract"
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // a schema holds only texts and finite numbers
	}
	return append(text, '\n')
}

type schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	MinItems    int                `json:"minItems,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Additional  json.Marshaler     `json:"additionalProperties,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	OneOf       []*schema          `json:"oneOf,omitempty"`
	Not         *schema            `json:"not,omitempty"`
}

// subschema lets additionalProperties be a schema, where it is otherwise false.
type subschema struct{ *schema }

func (s subschema) MarshalJSON() ([]byte, error) { return json.Marshal(s.schema) }

// schemaOf describes the value at a dotted path, which passes over the names in a mapping and the positions in a list.
func schemaOf(t reflect.Type, rules strictyaml.Rules, path string) *schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), rules, path)
	case reflect.Struct:
		if t == reflect.TypeFor[Profile]() {
			t = reflect.TypeFor[writtenProfile]()
		}
		s := structSchema(t, path)
		if rules.Short != "" { // Plain text stands for one of its keys.
			text := s.Properties[rules.Short]
			s.Type, s.Pattern = append(s.Type, text.Type...), text.Pattern
		}
		return s
	case reflect.Map:
		return &schema{Type: []string{"object", "null"}, Additional: subschema{schemaOf(t.Elem(), strictyaml.Rules{Blank: true}, path)}}
	case reflect.Slice:
		if rules.Required {
			return &schema{Type: []string{"array"}, MinItems: 1, Items: schemaOf(t.Elem(), rules, path)}
		}
		return &schema{Type: []string{"array", "null"}, Items: schemaOf(t.Elem(), rules, path)}
	case reflect.Bool:
		return &schema{Type: []string{"boolean"}}
	case reflect.Int:
		return &schema{Type: []string{"integer"}, Minimum: rules.Min, Maximum: rules.Max}
	}
	if rules.OneOf != nil {
		return &schema{Enum: rules.OneOf}
	}
	// The loader takes any scalar as the text that was typed.
	text := &schema{Type: []string{"string", "number", "boolean"}}
	if !rules.Blank {
		text.Pattern = `\S`
	}
	return text
}

func structSchema(t reflect.Type, path string) *schema {
	s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Additional: json.RawMessage("false")}
	for _, f := range strictyaml.Fields(t) {
		if path == "army." && slices.Contains(personalKeys, f.Key) {
			continue
		}
		s.Properties[f.Key] = schemaOf(f.Type, f.Rules, path+f.Key+".")
		s.Properties[f.Key].Description = descriptions[path+f.Key]
		if f.Required {
			s.Required = append(s.Required, f.Key)
		}
	}
	if s.Required == nil {
		s.Type = append(s.Type, "null")
	}
	addKeyChoices(s, t)
	return s
}

// addKeyChoices mirrors the loader's rules about which keys go together.
func addKeyChoices(s *schema, t reflect.Type) {
	having := func(key string) *schema { return &schema{Required: []string{key}} }
	filled := func(key string) *schema {
		return &schema{Required: []string{key}, Properties: map[string]*schema{key: {Type: []string{"array"}, MinItems: 1}}}
	}
	switch t {
	case reflect.TypeFor[SensitiveRule]():
		s.AnyOf = []*schema{filled("paths"), filled("content")}
	case reflect.TypeFor[Rule]():
		s.AnyOf = []*schema{having("paths"), having("added"), having("removed")}
		s.Not = &schema{Required: []string{"added", "removed"}}
		s.Properties["paths"].Type, s.Properties["paths"].MinItems = []string{"array"}, 1
	case reflect.TypeFor[Match]():
		for _, key := range matchKeys {
			s.OneOf = append(s.OneOf, having(key))
		}
	case reflect.TypeFor[Waiver]():
		s.OneOf = []*schema{having("fingerprint"), having("kind")}
		s.Not = &schema{Required: []string{"fingerprint", "paths"}}
		s.Properties["kind"].Not = &schema{Enum: []string{unwaivable}}
		s.Properties["paths"].Type, s.Properties["paths"].MinItems = []string{"array"}, 1
	case reflect.TypeFor[Service]():
		for _, source := range slices.Sorted(maps.Keys(sourceKeys)) {
			own := having(sourceKeys[source])
			s.OneOf = append(s.OneOf, own)
			s.AnyOf = append(s.AnyOf, &schema{Required: own.Required, Properties: map[string]*schema{"source": {Enum: []string{string(source)}}}})
		}
	}
}
