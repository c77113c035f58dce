// Package netenv carries the operator's proxy, mirror and certificate settings
// into the recipe steps that have the network, without their credentials.
//
// For each such step a backend shows [Settings.Files] in [Dir], adds
// [Settings.Env] over the recipe's variables and under the step's own, and runs
// the script that [Settings.Wrap] returns. It keeps neither Dir nor $HOME.
package netenv

import (
	"maps"
	"strings"

	"github.com/nomarmy/nomarmy/internal/shell"
)

// Dir is the folder, inside a step's machine, that holds [Settings.Files].
const Dir = "/run/nomarmy-net"

// Settings is what a networked step needs to reach the operator's registries.
type Settings struct {
	Env map[string]string
	// Files maps plain names to content that any user may read.
	Files map[string][]byte
	// CondaChannel is the address of conda-forge, or of the operator's mirror of it.
	CondaChannel string

	maven         mavenSettings
	before, after []string
}

// Load reads the process's environment and the user's configuration files.
// It passes over a file that it cannot read or parse: the step then fails
// with the package client's own message.
func Load() Settings {
	s := load()
	s.finish()
	return s
}

func load() Settings {
	s := Settings{Env: map[string]string{}, Files: map[string][]byte{}, CondaChannel: condaChannel()}
	s.addProxies()
	s.addGo()
	pipCA := s.addPython()
	npmCA := s.addNode()
	cargoCA := s.addCargo()
	s.readMaven()
	s.addBundler()
	s.addComposer()
	s.addNuGet()
	s.addCertificates(pipCA, npmCA, cargoCA)
	return s
}

// finish writes the settings that depend on the proxies.
func (s *Settings) finish() {
	s.addMaven()
	maps.DeleteFunc(s.Env, func(_, value string) bool { return value == "" })
}

// Wrap returns a script that runs script and ends with its status. Around it,
// it places and removes the settings that no variable can express.
func (s Settings) Wrap(script string) string {
	if len(s.before) == 0 {
		return script
	}
	return strings.Join(s.before, "\n") + "\nsh -c " + shell.Quote(script) + "\nstatus=$?\n" + strings.Join(s.after, "\n") + "\nexit $status"
}

func (s *Settings) set(value string, names ...string) {
	for _, name := range names {
		s.Env[name] = value
	}
}

// addJavaOption keeps the options that the recipe sets in the same variable.
func (s *Settings) addJavaOption(option string) {
	s.before = append(s.before, `export JAVA_TOOL_OPTIONS="`+option+` ${JAVA_TOOL_OPTIONS:-}"`)
}
