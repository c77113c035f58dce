package config

import (
	"cmp"
	"errors"
	"io/fs"
	"reflect"
	"time"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// Contract is a repository's committed rules. Its zero value means the defaults.
type Contract struct {
	Verification map[string]Profile `yaml:"verification,omitempty" json:"verification,omitempty"`
	Policy       Policy             `yaml:"policy,omitempty" json:"policy,omitzero"`
	// Mutation is nil when mutation testing is off.
	Mutation *Mutation `yaml:"mutation,omitempty" json:"mutation,omitempty"`
	// Harnesses are added to the detected ones, and ExcludeHarnesses are dropped from them.
	Harnesses        []string       `yaml:"harnesses,omitempty" json:"harnesses,omitempty"`
	ExcludeHarnesses []string       `yaml:"exclude_harnesses,omitempty" json:"exclude_harnesses,omitempty"`
	Trust            Trust          `yaml:"trust,omitempty" json:"trust,omitzero"`
	Rules            []Rule         `yaml:"rules,omitempty" json:"rules,omitempty"`
	Waivers          []Waiver       `yaml:"waivers,omitempty" json:"waivers,omitempty"`
	KnownFailures    []KnownFailure `yaml:"known_failures,omitempty" json:"known_failures,omitempty"`
	Environment      Environment    `yaml:"environment,omitempty" json:"environment,omitzero"`
	Retention        Retention      `yaml:"environment_retention,omitempty" json:"environment_retention,omitzero"`
	Army             Army           `yaml:"army,omitempty" json:"army,omitzero"`
	// Floor is the organisation's policy that [Contract.Over] put under it. No contract's file can set it.
	Floor *Floor `yaml:"-" json:"floor,omitempty"`
}

// Policy is what no job or flag can switch off.
type Policy struct {
	RequireVerification    bool `yaml:"require_verification,omitempty" json:"require_verification,omitempty"`
	RequireRegressionCheck bool `yaml:"require_regression_check,omitempty" json:"require_regression_check,omitempty"`
	// RequireProof sends every part of a change that is not proven to review.
	RequireProof bool `yaml:"require_proof,omitempty" json:"require_proof,omitempty"`
}

// Mutation bounds mutation testing. Its methods apply the defaults.
type Mutation struct {
	Mutants    int `yaml:"mutants,omitempty" json:"mutants,omitempty" want:"min=1,max=20"`
	MaxSeconds int `yaml:"max_seconds,omitempty" json:"max_seconds,omitempty" want:"min=30,max=3600"`
}

// Count is the number of mutants to try: 5 by default.
func (m Mutation) Count() int { return cmp.Or(m.Mutants, 5) }

// Timeout is the time for all mutants together: 5 minutes by default.
func (m Mutation) Timeout() time.Duration { return seconds(m.MaxSeconds, 5*time.Minute) }

func seconds(n int, otherwise time.Duration) time.Duration {
	return cmp.Or(time.Duration(n)*time.Second, otherwise)
}

// ContractFiles returns the names of the contract at a repository's root. The first that exists holds.
func ContractFiles() []string { return []string{".nomarmy.yml", ".nomarmy.yaml"} }

// ParseContract loads a contract from data, which may be empty. Any error is an [Errors] for the file name.
func ParseContract(name string, data []byte) (*Contract, error) {
	return loaded(strictyaml.Decode(name, data, (*Contract).check))
}

// LoadContract loads the contract at the root of a tree, and names its
// file. A tree without one gives the defaults and no name.
func LoadContract(tree fs.FS) (*Contract, string, error) {
	for _, name := range ContractFiles() {
		if _, err := fs.Lstat(tree, name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		data, err := fs.ReadFile(tree, name)
		if err != nil {
			return nil, name, err
		}
		contract, err := ParseContract(name, data)
		return contract, name, err
	}
	return &Contract{}, "", RefuseMisnamed(tree)
}

// ReadContract loads the contract at path. The error for a missing file matches fs.ErrNotExist.
func ReadContract(path string) (*Contract, error) {
	return loaded(strictyaml.Load(path, (*Contract).check))
}

func (c *Contract) check(at place) {
	at.Refuse("registries", "grants credentials, so it belongs in the untracked "+LocalFile)
	at.Refuse("verification_network", "grants network access, so it belongs in the untracked "+LocalFile)
	for name, profile := range c.Verification {
		profile.check(at.Key("verification").Key(name))
		checkLine(name, at.Key("verification").Key(name))
	}
	checkEach(c.Harnesses, at.Key("harnesses"), checkName)
	checkEach(c.ExcludeHarnesses, at.Key("exclude_harnesses"), checkName)
	checkRules(c.Rules, at.Key("rules"))
	checkEach(c.Waivers, at.Key("waivers"), Waiver.check)
	checkEach(c.KnownFailures, at.Key("known_failures"), KnownFailure.check)
	c.Trust.check(at.Key("trust"))
	c.Environment.check(at.Key("environment"))
	c.Army.checkCommitted(at.Key("army"))
}

func contractFields() []strictyaml.Field { return strictyaml.Fields(reflect.TypeFor[Contract]()) }
