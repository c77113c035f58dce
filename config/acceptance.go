package config

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// AcceptanceDir holds a repository's acceptance contracts.
const AcceptanceDir = "acceptance"

// An Acceptance contract ties what one feature promises to the tests that show it.
type Acceptance struct {
	// File is where it was read from.
	File    string `yaml:"-" json:"-"`
	Feature string `yaml:"feature" json:"feature" want:"required"`
	// Run and PR say where the feature was built.
	Run      string      `yaml:"run,omitempty" json:"run,omitempty"`
	PR       string      `yaml:"pr,omitempty" json:"pr,omitempty"`
	Criteria []Criterion `yaml:"criteria" json:"criteria" want:"required"`
}

// A Criterion is one promise.
type Criterion struct {
	ID     string          `yaml:"id" json:"id" want:"required"`
	Text   string          `yaml:"text" json:"text" want:"required"`
	Status CriterionStatus `yaml:"status" json:"status" want:"required,oneof=met unproven broken retired"`
	// Security makes a change that breaks it need a person.
	Security bool    `yaml:"security,omitempty" json:"security,omitempty"`
	Note     string  `yaml:"note,omitempty" json:"note,omitempty"`
	ProvenBy []Proof `yaml:"proven_by" json:"proven_by"`
}

// A CriterionStatus says whether a promise holds.
type CriterionStatus string

// The statuses. Only a check gives CriterionMissing, for a test that is gone.
const (
	CriterionMet      CriterionStatus = "met"
	CriterionUnproven CriterionStatus = "unproven"
	CriterionBroken   CriterionStatus = "broken"
	CriterionMissing  CriterionStatus = "missing"
	CriterionRetired  CriterionStatus = "retired"
)

// A Proof is a test in a file, or a command, that has to pass.
type Proof struct {
	File string `yaml:"file,omitempty" json:"file,omitempty"`
	// Test is its name, with or without its suites. One with ${…} in it matches by the text before that.
	Test    string `yaml:"test,omitempty" json:"test,omitempty"`
	Command string `yaml:"command,omitempty" json:"command,omitempty"`
	// Platforms has Node's names for systems, or posix. Without any, the proof holds on all.
	Platforms []string `yaml:"platforms,omitempty" json:"platforms,omitempty" want:"oneof=posix linux darwin win32 freebsd openbsd sunos aix"`
}

// Applies reports whether the proof is meant for a sandbox, which is Linux on every host.
func (p Proof) Applies() bool {
	return len(p.Platforms) == 0 || slices.Contains(p.Platforms, "posix") || slices.Contains(p.Platforms, "linux")
}

// ParseAcceptance reads one contract. Any error is an [Errors].
func ParseAcceptance(file string, data []byte) (*Acceptance, error) {
	contract, err := loaded(strictyaml.Decode(file, data, (*Acceptance).check))
	if err == nil {
		contract.File = file
	}
	return contract, err
}

// LoadAcceptance reads a tree's contracts. It returns those that load along with the faults of the others,
// and passes over other YAML files in their folder.
func LoadAcceptance(tree fs.FS) (contracts []*Acceptance, _ error) {
	entries, _ := fs.ReadDir(tree, AcceptanceDir) // most repositories have none
	var faults []error
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); entry.IsDir() || ext != ".yml" && ext != ".yaml" {
			continue
		}
		file := path.Join(AcceptanceDir, entry.Name())
		data, err := fs.ReadFile(tree, file)
		// Dropping NULs lets a file in UTF-16 reach the parser, which reads it or says why not.
		if plain := bytes.ReplaceAll(data, []byte{0}, nil); err == nil && !bytes.Contains(plain, []byte("criteria")) {
			continue
		}
		var contract *Acceptance
		if err == nil {
			contract, err = ParseAcceptance(file, data)
		}
		faults = append(faults, err)
		if err == nil {
			contracts = append(contracts, contract)
		}
	}
	return contracts, errors.Join(faults...)
}

func (a *Acceptance) check(at place) {
	seen := map[string]bool{}
	for i, criterion := range a.Criteria {
		at := at.Key("criteria").Index(i)
		if seen[criterion.ID] {
			at.Key("id").Errorf("is that of an earlier criterion")
		}
		seen[criterion.ID] = true
		for j, proof := range criterion.ProvenBy {
			at := at.Key("proven_by").Index(j)
			checkSet(proof.File, at.Key("file"), checkRepoPath)
			isTest, isCommand := proof.File != "" && proof.Test != "", proof.Command != ""
			if isTest == isCommand || isCommand && proof.File+proof.Test != "" {
				at.Errorf("needs either file and test, or command")
			}
		}
	}
}
