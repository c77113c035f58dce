package config

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"strings"
	"time"
	"unicode/utf8"
)

// Army says who does what. It only names agents, so a committed file cannot redirect a credential.
type Army struct {
	// General names the agent that coordinates. It and RunLimits are refused in a contract.
	General   string          `yaml:"general,omitempty" json:"general,omitempty"`
	RunLimits RunLimits       `yaml:"run_limits,omitempty" json:"run_limits,omitzero"`
	Workflow  string          `yaml:"workflow,omitempty" json:"workflow,omitempty"`
	Roles     map[string]Role `yaml:"roles,omitempty" json:"roles,omitempty"`
}

// Role is a kind of job and the agent that does it.
type Role struct {
	Description string `yaml:"description,omitempty" json:"description,omitempty"`
	Phase       Phase  `yaml:"phase,omitempty" json:"phase,omitempty" want:"oneof=build review acceptance"`
	Mode        Mode   `yaml:"mode,omitempty" json:"mode,omitempty" want:"oneof=implement scout"`
	Agent       string `yaml:"agent,omitempty" json:"agent,omitempty"`
	// Model may be ModelAuto.
	Model string `yaml:"model,omitempty" json:"model,omitempty"`
	// Disabled is nil when this layer leaves it to the one below.
	Disabled *bool `yaml:"disabled,omitempty" json:"disabled,omitempty"`
	// Guide is a Markdown file in the repository, with standing rules for the role's briefs.
	Guide string `yaml:"guide,omitempty" json:"guide,omitempty"`
}

// Phase is the part of a feature's life in which a role works.
type Phase string

// The phases, in order.
const (
	PhaseBuild      Phase = "build"
	PhaseReview     Phase = "review"
	PhaseAcceptance Phase = "acceptance"
)

// Mode says whether a role changes code or only reads it.
type Mode string

// The modes of a role.
const (
	ModeImplement Mode = "implement"
	ModeScout     Mode = "scout"
)

// ModelAuto, as a role's model, leaves the choice to the job, and else to the agent.
const ModelAuto = "auto"

// MergeArmy lays the project's army over the global one and the local one over both, field by field.
// The result has no disabled role, and its run limits have their defaults.
func MergeArmy(global, project, local Army) Army {
	merged := Army{
		General:   cmp.Or(local.General, global.General),
		RunLimits: local.RunLimits.over(global.RunLimits).over(DefaultRunLimits()),
		Workflow:  cmp.Or(local.Workflow, project.Workflow, global.Workflow),
		Roles:     map[string]Role{},
	}
	for _, layer := range []Army{global, project, local} {
		for name, role := range layer.Roles {
			merged.Roles[name] = role.over(merged.Roles[name])
		}
	}
	maps.DeleteFunc(merged.Roles, func(_ string, r Role) bool { return r.Disabled != nil && *r.Disabled })
	return merged
}

func (r Role) over(below Role) Role {
	return Role{
		Description: cmp.Or(r.Description, below.Description),
		Phase:       cmp.Or(r.Phase, below.Phase),
		Mode:        cmp.Or(r.Mode, below.Mode),
		Agent:       cmp.Or(r.Agent, below.Agent),
		Model:       cmp.Or(r.Model, below.Model),
		Disabled:    cmp.Or(r.Disabled, below.Disabled),
		Guide:       cmp.Or(r.Guide, below.Guide),
	}
}

// Role returns a role of a merged army that can take a job, which is one that has an agent.
func (a Army) Role(name string) (Role, error) {
	role, err := lookUp(ErrUnknownRole, "role", name, a.Roles)
	if err == nil && role.Agent == "" {
		return Role{}, fmt.Errorf("the role %q has no agent: set army.roles.%[1]s.agent", name)
	}
	return role, err
}

// RunLimits bound one run of several jobs. A zero field is not set.
type RunLimits struct {
	MaxJobs   int     `yaml:"max_jobs,omitempty" json:"max_jobs,omitempty" want:"min=1"`
	MaxAPIUSD float64 `yaml:"max_api_usd,omitempty" json:"max_api_usd,omitempty" want:"min=0.001"`
	MaxHours  float64 `yaml:"max_hours,omitempty" json:"max_hours,omitempty" want:"min=0.001,max=8760"`
	// WarnAt is the share of a limit at which the run warns.
	WarnAt float64 `yaml:"warn_at,omitempty" json:"warn_at,omitempty" want:"min=0.001,max=0.999"`
}

// DefaultRunLimits are 40 jobs, 10 dollars and 6 hours, with a warning at 80%.
func DefaultRunLimits() RunLimits {
	return RunLimits{MaxJobs: 40, MaxAPIUSD: 10, MaxHours: 6, WarnAt: 0.8}
}

// Lower returns the limits for a run that asks for its own: it can lower each, and raise none.
func (l RunLimits) Lower(asked RunLimits) RunLimits {
	l = l.over(DefaultRunLimits())
	return RunLimits{
		MaxJobs:   lower(l.MaxJobs, asked.MaxJobs),
		MaxAPIUSD: lower(l.MaxAPIUSD, asked.MaxAPIUSD),
		MaxHours:  lower(l.MaxHours, asked.MaxHours),
		WarnAt:    lower(l.WarnAt, asked.WarnAt),
	}
}

// MaxDuration is MaxHours as a duration.
func (l RunLimits) MaxDuration() time.Duration { return time.Duration(l.MaxHours * float64(time.Hour)) }

func lower[T int | float64](limit, asked T) T {
	if asked > 0 {
		return min(limit, asked)
	}
	return limit
}

func (l RunLimits) over(below RunLimits) RunLimits {
	return RunLimits{
		MaxJobs:   cmp.Or(l.MaxJobs, below.MaxJobs),
		MaxAPIUSD: cmp.Or(l.MaxAPIUSD, below.MaxAPIUSD),
		MaxHours:  cmp.Or(l.MaxHours, below.MaxHours),
		WarnAt:    cmp.Or(l.WarnAt, below.WarnAt),
	}
}

// personalKeys are the keys of an army that a contract cannot set.
var personalKeys = []string{"general", "run_limits"}

func (a Army) checkCommitted(at place) {
	a.check(at)
	for _, key := range personalKeys {
		if at.Has(key) {
			at.Key(key).Errorf("is each operator's own choice, so it belongs in %s or the global %s", LocalFile, settingsFile)
		}
	}
}

func (a Army) check(at place) {
	checkSet(a.General, at.Key("general"), checkName)
	checkLength(a.Workflow, 4000, at.Key("workflow"))
	checkNamed(a.Roles, at.Key("roles"), Role.check)
}

func (r Role) check(at place) {
	for _, key := range []string{"provider", "base_url", "endpoint", "auth_env", "api_key", "owner"} {
		at.Refuse(key, "a role only names an agent; providers, endpoints and credentials belong in the global "+agentsFile)
	}
	checkLength(r.Description, 800, at.Key("description"))
	checkSet(r.Agent, at.Key("agent"), checkName)
	checkWord(r.Model, at.Key("model"))
	checkSet(r.Guide, at.Key("guide"), checkRepoPath)
	if r.Guide != "" && !strings.EqualFold(path.Ext(r.Guide), ".md") {
		at.Key("guide").Errorf("must be the path of a Markdown file, ending in .md")
	}
}

// checkLength bounds a text that goes into every brief.
func checkLength(text string, limit int, at place) {
	if utf8.RuneCountInString(text) > limit {
		at.Errorf("must be at most %d characters", limit)
	}
}
