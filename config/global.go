package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

const (
	settingsFile   = "config.yml"
	agentsFile     = "agents.yml"
	validatorsFile = "validators.yml"
)

// Global is one operator's settings for every repository.
type Global struct {
	// Army comes from config.yml.
	Army Army `json:"army,omitzero"`
	// Agents come from agents.yml. Once loaded, they always include one named "local".
	Agents map[string]Agent `json:"agents,omitempty"`
	// Validators come from validators.yml.
	Validators Validators `json:"validators,omitzero"`
}

// Agent returns the named agent, or an error that lists those there are.
func (g *Global) Agent(name string) (Agent, error) {
	return lookUp(ErrUnknownAgent, "agent", name, g.Agents)
}

// Dir returns the folder of the global files: $NOMARMY_CONFIG_DIR, else $XDG_CONFIG_HOME/nomarmy,
// else ~/.config/nomarmy.
func Dir() (string, error) {
	if dir := os.Getenv("NOMARMY_CONFIG_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	// A relative one is invalid by the XDG rules, and would lead into the checkout.
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "nomarmy"), nil
	}
	dir, err := HostPath("~/.config/nomarmy", "")
	if err != nil {
		return "", fmt.Errorf("no configuration folder, so set NOMARMY_CONFIG_DIR: %w", err)
	}
	return dir, nil
}

// LoadGlobal loads config.yml, agents.yml and validators.yml from dir. Any of them, or dir, may
// be missing. Any error is an [Errors] with the problems of all three.
func LoadGlobal(dir string) (*Global, error) {
	var problems Errors
	global := &Global{
		Army:       loadOptional(filepath.Join(dir, settingsFile), (*settings).check, &problems).Army,
		Agents:     loadOptional(filepath.Join(dir, agentsFile), (*agentList).check, &problems).Agents,
		Validators: *loadOptional(filepath.Join(dir, validatorsFile), (*Validators).check, &problems),
	}
	if problems != nil {
		return nil, problems
	}
	if global.Agents == nil {
		global.Agents = map[string]Agent{}
	}
	if _, defined := global.Agents["local"]; !defined {
		global.Agents["local"] = Agent{Kind: AgentLocal}
	}
	return global, nil
}

// loadOptional gives the zero T for a file that is missing or faulty, and adds the faults to problems.
func loadOptional[T any](path string, check func(*T, place), problems *Errors) *T {
	value, err := loadPrivate(path, check)
	if found, ok := errors.AsType[Errors](err); ok {
		*problems = append(*problems, found...)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		*problems = append(*problems, &Error{File: path, Message: err.Error()})
	}
	if err != nil {
		return new(T)
	}
	return value
}

// loadPrivate refuses a file through which any other account could redirect the operator's keys.
func loadPrivate[T any](path string, check func(*T, place)) (*T, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("must be a regular file")
	}
	if err := checkPrivate(info); err != nil {
		return nil, err
	}
	return loaded(strictyaml.Load(path, check))
}

type settings struct {
	Army Army `yaml:"army"`
}

func (s *settings) check(at place) {
	refuseContractKeys(at)
	at.Refuse("agents", "belongs in "+agentsFile)
	for _, key := range []string{"registries", "verification_network"} {
		at.Refuse(key, "is granted to one checkout, so it belongs in its "+LocalFile)
	}
	s.Army.check(at.Key("army"))
}
