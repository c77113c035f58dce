package harness

import (
	"io/fs"
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/internal/install"
)

// defaultProfile is the profile that runs when none is named.
const defaultProfile = "quick"

// Profiles proposes verification profiles for tree. The contract may be nil.
//
// The profile "quick" runs the tests of every ecosystem, and where there are several, each has a
// profile of its own too. Unless there is none, one is always the only one or is named quick.
func (c *Catalogue) Profiles(tree fs.FS, contract *config.Contract) (map[string]config.Profile, error) {
	r, matches, err := c.detect(tree, contract)
	if err != nil {
		return nil, err
	}
	profiles := map[string]config.Profile{}
	for _, match := range matches {
		match.Harness.propose(r, profiles)
	}
	if quick, found := profiles[defaultProfile]; found {
		maps.DeleteFunc(profiles, func(name string, p config.Profile) bool {
			return name != defaultProfile && slices.Equal(p.Commands, quick.Commands)
		})
	} else if len(profiles) > 1 {
		for _, name := range slices.Sorted(maps.Keys(profiles)) {
			extend(profiles, defaultProfile, profiles[name])
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return profiles, nil
}

// propose adds the harness's own profiles, or else the tests that its installer finds.
func (h Harness) propose(r install.Request, profiles map[string]config.Profile) {
	var found []string
	if tests := ecosystems()[h.Image.Builtin].Tests; tests != nil {
		found = tests(r)
	}
	for name, profile := range h.Verification {
		// Only the installer knows in which folders its tests run, and under which package manager.
		if slices.Equal(profile.Commands, []string{ecosystems()[h.Image.Builtin].Example}) {
			profile.Commands = found
		}
		extend(profiles, name, profile)
	}
	if len(h.Verification) == 0 {
		extend(profiles, h.Name, config.Profile{Commands: found})
		extend(profiles, defaultProfile, config.Profile{Commands: found})
	}
}

// extend adds a profile, or its new commands to the profile of that name.
func extend(profiles map[string]config.Profile, name string, more config.Profile) {
	if len(more.Commands) == 0 {
		return
	}
	profile := profiles[name]
	for _, command := range more.Commands {
		if !slices.Contains(profile.Commands, command) {
			profile.Commands = append(profile.Commands, command)
		}
	}
	if !profile.NeedsServices() {
		profile.Environment = more.Environment
	}
	profile.TimeoutSeconds = max(profile.TimeoutSeconds, more.TimeoutSeconds)
	profile.CommandTimeoutSeconds = max(profile.CommandTimeoutSeconds, more.CommandTimeoutSeconds)
	profiles[name] = profile
}
