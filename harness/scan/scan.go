// Package scan surveys a repository to propose its first contract, and to tell when a contract has fallen behind.
//
// [Repository] reads manifests, CI workflows, compose files and deployment templates, and runs
// nothing. [Survey.Proposal] writes what it found as a commented contract, [Write] saves that,
// and [Survey.Drift] compares it with an existing one.
package scan

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/python"
)

const quick = "quick"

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

	repo    install.Request
	current *config.Contract
	// tests are the commands that the harnesses propose.
	tests []string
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
	s := &Survey{Harnesses: []string{}, repo: install.NewRequest(index, current), tests: profiles[quick].Commands}
	s.current = s.repo.Contract
	for _, match := range matches {
		s.Harnesses = append(s.Harnesses, match.Harness.Name)
	}
	s.Contract.Verification = profiles
	s.Contract.Policy = config.Policy{RequireVerification: true, RequireRegressionCheck: true}
	s.Contract.Environment.Services = map[string]config.Service{}
	if s.usesPip() {
		s.Contract.Environment.Python.Requirements = python.Requirements(s.repo, ".")
	}
	s.addCI()
	s.addMakeTarget()
	s.addCompose()
	s.addBundles()
	s.addTrust()
	s.ensureDefault()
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

// addMakeTarget serves the repositories that no harness knows.
func (s *Survey) addMakeTarget() {
	for _, target := range []string{"test", "check"} {
		if _, found := s.Contract.Verification[quick]; !found && strings.Contains("\n"+s.repo.Text("Makefile"), "\n"+target+":") {
			s.Contract.Verification[quick] = config.Profile{Commands: []string{"make " + target}}
			s.drewOn("Makefile")
		}
	}
}

// ensureDefault leaves a contract that verify can use without --profile, or says why not.
func (s *Survey) ensureDefault() {
	profiles := s.Contract.Verification
	if _, _, err := s.Contract.Profile(""); err == nil {
		return
	}
	if len(profiles) == 0 {
		s.Notes = append(s.Notes, "No test command was found. Add a verification profile to the proposal: without one, its require_verification blocks every change.")
		return
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(profiles)), cmp.Compare)
	profiles[quick] = profiles[first]
	delete(profiles, first)
}
