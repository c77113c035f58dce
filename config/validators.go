package config

import "slices"

// Validators are the optional models that may add findings. A nil one is not configured.
type Validators struct {
	Jev   *Jev   `yaml:"jev,omitempty" json:"jev,omitempty"`
	Judge *Judge `yaml:"judge,omitempty" json:"judge,omitempty"`
}

// ValidatorCheck is one question that a validator answers.
type ValidatorCheck string

// The checks. Jev has the first two, and the judge the last three.
const (
	CheckScoutCitations ValidatorCheck = "scout-citations"
	CheckReportClaims   ValidatorCheck = "report-claims"
	CheckAcceptance     ValidatorCheck = "acceptance"
	CheckTestWeakening  ValidatorCheck = "test-weakening"
)

// Jev configures TypeSafe's model. An empty Endpoint or Model means the vendor's default.
type Jev struct {
	// Enabled is read through On.
	Enabled  *bool  `yaml:"enabled,omitempty" json:"enabled,omitempty"`
	Endpoint string `yaml:"endpoint,omitempty" json:"endpoint,omitempty"`
	// KeyFile is a path for HostPath. KeyEnv names a variable, and holds when both are set.
	KeyFile string `yaml:"key_file,omitempty" json:"key_file,omitempty"`
	KeyEnv  string `yaml:"key_env,omitempty" json:"key_env,omitempty"`
	Model   string `yaml:"model,omitempty" json:"model,omitempty"`
	// Price counts its answers against a run's dollars. Without one, a high estimate does.
	Price *Price `yaml:"price,omitempty" json:"price,omitempty"`
	// Checks is read through Runs.
	Checks []ValidatorCheck `yaml:"checks,omitempty" json:"checks,omitzero" want:"oneof=scout-citations report-claims"`
}

// On reports whether Jev is configured and not switched off. It works on nil.
func (j *Jev) On() bool { return j != nil && onByDefault(j.Enabled) }

// Runs reports whether Jev is on and makes this check. Without a list, it makes all of its own.
func (j *Jev) Runs(check ValidatorCheck) bool {
	return j.On() && listed(check, j.Checks, CheckScoutCitations, CheckReportClaims)
}

// Judge configures one of the operator's agents as a reviewer.
type Judge struct {
	// Enabled is read through On.
	Enabled *bool  `yaml:"enabled,omitempty" json:"enabled,omitempty"`
	Agent   string `yaml:"agent,omitempty" json:"agent,omitempty"`
	Model   string `yaml:"model,omitempty" json:"model,omitempty"`
	// Checks is read through Runs.
	Checks []ValidatorCheck `yaml:"checks,omitempty" json:"checks,omitzero" want:"oneof=acceptance report-claims test-weakening"`
	// HostTools accepts a judge whose own tools run outside the sandbox while it reads a worker's text.
	HostTools bool `yaml:"host_tools,omitempty" json:"host_tools,omitempty"`
}

// On reports whether the judge is configured and not switched off. It works on nil.
func (j *Judge) On() bool { return j != nil && onByDefault(j.Enabled) }

// Runs reports whether the judge is on and makes this check. Without a list, it makes all of its own.
func (j *Judge) Runs(check ValidatorCheck) bool {
	return j.On() && listed(check, j.Checks, CheckAcceptance, CheckReportClaims, CheckTestWeakening)
}

func listed(check ValidatorCheck, chosen []ValidatorCheck, defaults ...ValidatorCheck) bool {
	if chosen == nil {
		chosen = defaults
	}
	return slices.Contains(chosen, check)
}

func (v *Validators) check(at place) {
	if v.Jev != nil {
		v.Jev.check(at.Key("jev"))
	}
	if v.Judge != nil {
		v.Judge.check(at.Key("judge"))
	}
}

func (j *Jev) check(at place) {
	refuseKeys(at, "key_file or key_env")
	checkSet(j.Endpoint, at.Key("endpoint"), checkEndpoint)
	checkSet(j.KeyFile, at.Key("key_file"), checkHostPath)
	checkSet(j.KeyEnv, at.Key("key_env"), checkSecretVariable)
	checkWord(j.Model, at.Key("model"))
	if j.On() && !at.Has("key_file") && !at.Has("key_env") {
		at.Errorf("needs key_file or key_env")
	}
}

func (j *Judge) check(at place) {
	checkSet(j.Agent, at.Key("agent"), checkName)
	checkWord(j.Model, at.Key("model"))
	if j.On() && !at.Has("agent") {
		at.Key("agent").Errorf("is required: name an agent from %s", agentsFile)
	}
}
