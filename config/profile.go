package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/internal/text/sentinel"
)

// Profile is one way to verify a change.
type Profile struct {
	// Environment is empty or LevelNone for a profile that needs no services.
	Environment Level `json:"environment,omitempty"`
	// Commands run in a shell, from the repository's root and in order, until one fails.
	Commands []string `json:"commands"`
	// Scoped describes those of Commands that have a folder or paths. [Profile.Add] fills both.
	Scoped                []Command `json:"scoped,omitempty"`
	TimeoutSeconds        int       `json:"timeout_seconds,omitempty"`
	CommandTimeoutSeconds int       `json:"command_timeout_seconds,omitempty"`
}

// Level says how much of the environment a profile needs.
type Level string

// The levels. Each but LevelNone starts the declared services.
const (
	LevelNone        Level = "none"
	LevelBasic       Level = "basic"
	LevelIntegration Level = "integration"
	LevelE2E         Level = "e2e"
)

// NeedsServices reports whether the declared services start for this profile.
func (p Profile) NeedsServices() bool { return p.Environment != "" && p.Environment != LevelNone }

// Timeout is the time for all commands together: by default 30 minutes, or one command's limit if that is longer.
func (p Profile) Timeout() time.Duration {
	return seconds(p.TimeoutSeconds, max(30*time.Minute, p.CommandTimeout()))
}

// CommandTimeout is the time for one command: 10 minutes by default.
func (p Profile) CommandTimeout() time.Duration {
	return seconds(p.CommandTimeoutSeconds, 10*time.Minute)
}

// ErrNoProfile says that no profile was asked for, and that the contract has none.
var ErrNoProfile = errors.New("the contract has no verification profile")

// The errors for a name that nothing defines.
var (
	ErrUnknownProfile = errors.New("no such verification profile")
	ErrUnknownAgent   = errors.New("no such agent")
	ErrUnknownRole    = errors.New("no such role")
)

// Profile returns a profile and its name. With no name, it takes the only profile, else "quick".
// A name that the contract lacks is never [ErrNoProfile], so that no caller falls back to another.
func (c *Contract) Profile(name string) (string, Profile, error) {
	names := slices.Sorted(maps.Keys(c.Verification))
	switch {
	case name != "":
	case len(names) == 0:
		return "", Profile{}, ErrNoProfile
	case len(names) == 1:
		name = names[0]
	case slices.Contains(names, "quick"):
		name = "quick"
	default:
		choices := strings.Join(names, ", ")
		return "", Profile{}, fmt.Errorf("the contract has several verification profiles and none is named quick: choose one of %s", choices)
	}
	profile, err := lookUp(ErrUnknownProfile, "verification profile", name, c.Verification)
	if err != nil {
		return "", Profile{}, err
	}
	return name, profile, nil
}

// lookUp finds a named thing, or says which ones there are.
func lookUp[T any](unknown error, what, name string, all map[string]T) (T, error) {
	found, ok := all[name]
	switch {
	case ok:
		return found, nil
	case len(all) == 0:
		return found, sentinel.Errorf(unknown, "no %s is named %q: none is defined", what, name)
	}
	return found, sentinel.Errorf(unknown, "no %s is named %q: choose one of %s", what, name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
}
