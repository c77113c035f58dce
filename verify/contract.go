package verify

import (
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy/config"
)

// SetContract makes contract the change's rules, and its commands the ones
// that the change must not rewrite.
func (c *Change) SetContract(contract *config.Contract) {
	c.Contract = contract
	c.Commands = slices.Clone(contract.Environment.Setup)
	for _, name := range slices.Sorted(maps.Keys(contract.Verification)) {
		c.Commands = append(c.Commands, contract.Verification[name].Commands...)
	}
}
