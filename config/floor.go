package config

import (
	"reflect"
	"slices"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// A Floor is an organisation's policy: rules that add to every contract's, and that no contract or waiver lowers.
type Floor struct {
	Trust  Trust  `yaml:"trust,omitempty" json:"trust,omitzero"`
	Rules  []Rule `yaml:"rules,omitempty" json:"rules,omitempty"`
	Policy Policy `yaml:"policy,omitempty" json:"policy,omitzero"`
}

// ParseFloor loads a policy from data. Any error is an [Errors] for the file name.
func ParseFloor(name string, data []byte) (*Floor, error) {
	return loaded(strictyaml.Decode(name, data, func(f *Floor, at place) {
		at.Refuse("waivers", "would lower the rules, and a policy only adds to them")
		f.Trust.check(at.Key("trust"))
		checkRules(f.Rules, at.Key("rules"))
	}))
}

// Over returns the contract on top of a floor, which may be nil. The floor's trust rules and rules stay
// apart, in [Contract.Floor], since no waiver covers their findings.
func (c *Contract) Over(floor *Floor) *Contract {
	raised := *c
	if floor == nil {
		return &raised
	}
	raised.Floor = floor
	raised.Trust.TenantColumns = slices.Concat(c.Trust.TenantColumns, floor.Trust.TenantColumns)
	if floor.Trust.Judgment != nil && *floor.Trust.Judgment {
		raised.Trust.Judgment = floor.Trust.Judgment
	}
	// Each key of a policy is a demand.
	for field, demanded := range reflect.ValueOf(floor.Policy).Fields() {
		if demanded.Bool() {
			reflect.ValueOf(&raised.Policy).Elem().FieldByIndex(field.Index).SetBool(true)
		}
	}
	return &raised
}
