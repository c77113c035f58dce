package harness

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
)

// A Match is a harness that applies to a repository.
type Match struct {
	Harness Harness `json:"harness"`
	// Reasons are the files that gave it away, and whether the contract asks for it.
	Reasons []string `json:"reasons"`
}

// Detect returns the harnesses that apply to tree, in the order of their installs.
// The contract, which may be nil, adds and excludes harnesses by name.
func (c *Catalogue) Detect(tree fs.FS, contract *config.Contract) ([]Match, error) {
	_, matches, err := c.detect(tree, contract)
	return matches, err
}

func (c *Catalogue) detect(tree fs.FS, contract *config.Contract) (install.Request, []Match, error) {
	index, err := files.List(tree)
	if err != nil {
		return install.Request{}, nil, err
	}
	r := install.NewRequest(index, contract)
	if err := c.checkNames(r.Contract); err != nil {
		return r, nil, err
	}
	var matches []Match
	for _, h := range c.All() {
		if slices.Contains(r.Contract.ExcludeHarnesses, h.Name) {
			continue
		}
		if reasons := h.reasons(r); len(reasons) > 0 {
			matches = append(matches, Match{Harness: h, Reasons: reasons})
		}
	}
	if err := r.Err(); err != nil {
		return r, nil, err
	}
	matches, err = inOrder(matches)
	return r, matches, err
}

func (c *Catalogue) checkNames(contract *config.Contract) error {
	for _, name := range slices.Concat(contract.Harnesses, contract.ExcludeHarnesses) {
		if _, known := c.harnesses[name]; !known {
			return fmt.Errorf("no harness is named %q: choose from %s", name, list(c.harnesses))
		}
	}
	for _, name := range contract.Harnesses {
		if c.harnesses[name].Network == NetworkAllowlist {
			offline := maps.Clone(c.harnesses)
			maps.DeleteFunc(offline, func(_ string, h Harness) bool { return h.Network == NetworkAllowlist })
			return fmt.Errorf("the harness %q reaches real hosts, which only verification_network in %s can grant: a contract may name %s",
				name, config.LocalFile, list(offline))
		}
	}
	return nil
}

func (h Harness) reasons(r install.Request) (reasons []string) {
	if slices.Contains(r.Contract.Harnesses, h.Name) {
		reasons = append(reasons, "the contract names it")
	}
	if asked := ecosystems()[h.Image.Builtin].Asked; asked != nil && asked(r) != "" {
		reasons = append(reasons, asked(r))
	}
	for _, sign := range h.Detect {
		if sign.Package == "" {
			continue
		}
		if manifest := declares(r, sign.Package); manifest != "" {
			reasons = append(reasons, manifest+" depends on "+sign.Package)
		}
	}
	return append(reasons, h.detected(r)...)
}

// detected lists the files that match the harness's signs.
func (h Harness) detected(r install.Request) []string {
	var globs []string
	for _, sign := range h.Detect {
		if sign.Package == "" {
			globs = append(globs, sign.File+sign.Lockfile)
		}
	}
	return r.Wanted(globs...)
}

func declares(r install.Request, name string) string {
	for _, key := range slices.Sorted(maps.Keys(ecosystems())) {
		if find := ecosystems()[key].Declares; find != nil {
			if manifest := find(r, name); manifest != "" {
				return manifest
			}
		}
	}
	return ""
}

// inOrder puts each match behind those that its After names.
func inOrder(waiting []Match) (ordered []Match, err error) {
	for len(waiting) > 0 {
		next := slices.IndexFunc(waiting, func(m Match) bool {
			return !slices.ContainsFunc(waiting, func(other Match) bool { return slices.Contains(m.Harness.After, other.Harness.Name) })
		})
		if next < 0 {
			var names []string
			for _, m := range waiting {
				names = append(names, m.Harness.Name)
			}
			return nil, fmt.Errorf("the after lists of these harnesses form a cycle: %s", strings.Join(names, ", "))
		}
		ordered = append(ordered, waiting[next])
		waiting = slices.Delete(waiting, next, next+1)
	}
	return ordered, nil
}
