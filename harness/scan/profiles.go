package scan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/config"
)

// The profiles that run the suites: the default, and the whole of those of which the default runs a selection.
const (
	quick = "quick"
	full  = "full"
)

const (
	// slowSuite is the time past which the default profile runs only the affected tests.
	slowSuite = 2 * time.Minute
	// unknownLimit is the limit for a suite that was not seen to end.
	unknownLimit = time.Hour
	// headroom is how many times longer than in the trial a suite may take, on a busier machine.
	headroom = 4
)

// writeProfiles puts the suites into the contract, beside the profiles that do not come from them.
func (s *Survey) writeProfiles() {
	profiles := maps.Clone(s.others)
	working := slices.DeleteFunc(slices.Clone(s.suites), func(u *suite) bool { return u.broken })
	if len(working) == 0 {
		working = s.suites
	}
	if len(working) > 0 {
		profiles[quick] = s.profileOf(working, true)
	}
	if whole := s.profileOf(working, false); !slices.Equal(whole.Commands, profiles[quick].Commands) && len(working) > 0 {
		profiles[full] = whole
	}
	if broken := slices.DeleteFunc(slices.Clone(s.suites), func(u *suite) bool { return slices.Contains(working, u) }); len(broken) > 0 {
		profiles["failing"] = s.profileOf(broken, false)
	}
	if len(s.Contract.Environment.Services) > 0 && len(working) > 0 && !s.needsServices {
		withServices := s.profileOf(working, false)
		withServices.Environment = config.LevelIntegration
		profiles["integration"] = withServices
	}
	for name, profile := range profiles {
		if s.needsServices && !profile.NeedsServices() { // The set-up may need them, whatever the profile runs.
			profile.Environment = config.LevelIntegration
			profiles[name] = profile
		}
	}
	s.Contract.Verification = profiles
	s.ensureDefault()
}

func (s *Survey) profileOf(suites []*suite, selected bool) config.Profile {
	profile := s.defaults
	profile.Commands, profile.Scoped = nil, nil
	var total time.Duration
	for _, u := range suites {
		for i, command := range u.chosen.commands() {
			if selected && u.slow && i >= len(u.chosen.builds) {
				command.Run = cmp.Or(s.selecting(command), command.Run)
			}
			if len(suites) > 1 {
				command.Paths = u.paths
			}
			profile.Add(command)
		}
		limit := (headroom * u.took).Round(time.Minute)
		total += limit
		if limit > profile.CommandTimeout() {
			profile.CommandTimeoutSeconds = int(limit.Seconds())
		}
	}
	if total > profile.Timeout() {
		profile.TimeoutSeconds = int(min(total, 24*time.Hour).Seconds())
	}
	return profile
}

// ensureDefault leaves a contract that verify can use without --profile.
func (s *Survey) ensureDefault() {
	profiles := s.Contract.Verification
	if _, _, err := s.Contract.Profile(""); err == nil || len(profiles) == 0 {
		return
	}
	first := sorted(profiles)[0]
	profiles[quick] = profiles[first]
	delete(profiles, first)
}
