// Package trust finds the changes that need a person.
//
// Its layers add up, and none can lower another:
//
//   - The floor is the contract's sensitive paths and content, CODEOWNERS, and
//     any edit to those rules themselves.
//   - The detector finds access checks that were removed, weakened or bypassed.
//   - The trust [Map] names the repository's boundaries. A change to one, or to
//     what it calls, needs review, and a detector's finding there needs a person.
//   - A [Judge], if there is one, reads the production hunks and may object.
//
// Everything is a [verify.Check], needs no sandbox, and works as well on two
// file sets from [verify.Compare] as on a repository.
package trust

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify"
)

// Checks returns the layers that need no model: the floor, the detector and the map.
func Checks() []verify.Check {
	return []verify.Check{
		{Name: "sensitive-path", Run: sensitivePaths, Timeout: verify.CheckTimeout},
		{Name: "sensitive-content", Run: sensitiveContent, Timeout: verify.CheckTimeout},
		{Name: "codeowners", Run: ownedPaths, Timeout: verify.CheckTimeout},
		{Name: "trust-config", Run: editedRules, Timeout: verify.CheckTimeout},
		{Name: "removed-check", Run: boundaries, InParts: true, Timeout: verify.CheckTimeout},
	}
}

// RuleFiles lists every path that the checks read from [verify.Change.Trusted].
func RuleFiles() []string { return slices.Concat(codeownersFiles(), []string{MapFile}) }

// The trust map's files. Only MapFile has any effect on a verdict.
const (
	MapFile      = ".nomarmy/trust-map.yml"
	ProposalFile = ".nomarmy/trust-map.proposed.yml"
	ReceiptFile  = ".nomarmy/trust-map.provenance.json"
)
