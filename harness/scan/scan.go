// Package scan surveys a repository to propose its first contract, and to tell when a contract has fallen behind.
//
// [Repository] reads manifests, CI workflows, compose files and deployment templates, and runs
// nothing. [Survey.Try] mends the proposal by running it. [Survey.Proposal] writes what it found as a commented
// contract, [Write] saves that, and [Survey.Drift] compares it with an existing one.
package scan

import (
	"io/fs"
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/python"
)

// A Survey is what a repository holds, in the terms of a contract.
type Survey struct {
	// Harnesses names those that match.
	Harnesses []string `json:"harnesses"`
	// Contract is the contract that fits the repository.
	Contract config.Contract `json:"contract"`
	// Sources lists the CI, compose and deployment files that it draws on.
	Sources []string `json:"sources,omitempty"`
	// Notes say what a person should look at.
	Notes []string `json:"notes,omitempty"`
	// Trials say what [Survey.Try] saw of each suite.
	Trials []Trial `json:"trials,omitempty"`

	tree    fs.FS
	repo    install.Request
	current *config.Contract
	suites  []*suite
	// defaults are the settings of the harnesses' default profile, and others their profiles that run no suite.
	defaults config.Profile
	others   map[string]config.Profile
	// needsServices is set once CI or a trial shows that the suites need the services.
	needsServices, triedServices bool
}

// Repository surveys tree. The current contract may be nil; its choice of harnesses holds.
func Repository(catalogue *harness.Catalogue, tree fs.FS, current *config.Contract) (*Survey, error) {
	matches, err := catalogue.Detect(tree, current)
	if err != nil {
		return nil, err
	}
	profiles, err := catalogue.Profiles(tree, current)
	if err != nil {
		return nil, err
	}
	index, err := files.List(tree)
	if err != nil {
		return nil, err
	}
	s := &Survey{Harnesses: []string{}, tree: tree, repo: install.NewRequest(index, current)}
	s.current = s.repo.Contract
	for _, match := range matches {
		s.Harnesses = append(s.Harnesses, match.Harness.Name)
	}
	s.defaults, s.others, s.needsServices = profiles[quick], profiles, profiles[quick].NeedsServices()
	maps.DeleteFunc(s.others, func(_ string, p config.Profile) bool {
		return !slices.ContainsFunc(p.Commands, func(script string) bool { return !slices.Contains(s.defaults.Commands, script) })
	})
	s.Contract.Environment.Env = map[string]string{}
	s.Contract.Policy = config.Policy{RequireVerification: true, RequireRegressionCheck: true}
	s.Contract.Environment.Services = map[string]config.Service{}
	if s.usesPip() {
		s.Contract.Environment.Python.Requirements = python.Requirements(s.repo, ".")
	}
	s.findSuites(s.defaults.Commands)
	s.scopeSuites()
	s.addBundles()
	s.addTrust()
	s.writeProfiles()
	if len(s.Contract.Verification) == 0 {
		s.Notes = append(s.Notes, "No test command was found. Add a verification profile: without one, require_verification blocks every change.")
	}
	if err := index.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Survey) usesPip() bool {
	return slices.Contains(s.Harnesses, "python") && s.repo.First(".", "uv.lock", "poetry.lock") == ""
}

func (s *Survey) drewOn(file string) {
	if !slices.Contains(s.Sources, file) {
		s.Sources = append(s.Sources, file)
	}
}
