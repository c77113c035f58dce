package config

import (
	"cmp"
	"errors"
	"slices"
)

// AgentKind says how an agent is reached and paid for.
type AgentKind string

// The kinds of agent.
const (
	AgentLocal        AgentKind = "local"        // a model server of the operator's own
	AgentAPI          AgentKind = "api"          // a metered key
	AgentSubscription AgentKind = "subscription" // one person's plan, through the vendor's program
)

// Thinking is how hard a model reasons. The zero value is [ThinkingPerJob].
type Thinking string

// The settings for thinking.
const (
	ThinkingPerJob Thinking = "true"
	ThinkingOff    Thinking = "false"
	ThinkingLow    Thinking = "low"
	ThinkingMedium Thinking = "medium"
	ThinkingHigh   Thinking = "high"
)

// Agent is an account or a server on which jobs run.
type Agent struct {
	Kind     AgentKind `yaml:"kind" json:"kind" want:"required,oneof=local api subscription"`
	Provider string    `yaml:"provider,omitempty" json:"provider,omitempty"`
	BaseURL  string    `yaml:"base_url,omitempty" json:"base_url,omitempty"`
	// AuthEnv is the name of the host's variable that holds the key.
	AuthEnv string `yaml:"auth_env,omitempty" json:"auth_env,omitempty"`
	// WorkspaceID goes with an Anthropic key that is not tied to one workspace.
	WorkspaceID string `yaml:"workspace_id,omitempty" json:"workspace_id,omitempty"`
	// Model is only a default: see ChooseModel.
	Model         string   `yaml:"model,omitempty" json:"model,omitempty"`
	MaxConcurrent int      `yaml:"max_concurrent,omitempty" json:"max_concurrent,omitempty" want:"min=1"`
	Thinking      Thinking `yaml:"thinking,omitempty" json:"thinking,omitempty" want:"oneof=true false low medium high"`
	ContextWindow int      `yaml:"context_window,omitempty" json:"context_window,omitempty" want:"min=1"`
	// MaxTurns limits how often the model is called in one job.
	MaxTurns int `yaml:"max_turns,omitempty" json:"max_turns,omitempty" want:"min=1"`
	// Prices are by model. No price is built in, since none stays true.
	Prices map[string]Price `yaml:"prices,omitempty" json:"prices,omitempty"`
	// Owner is the person whose subscription this is.
	Owner string `yaml:"owner,omitempty" json:"owner,omitempty"`
	// AllowHostTools accepts that the agent's own tools run outside the sandbox.
	AllowHostTools bool `yaml:"allow_host_tools,omitempty" json:"allow_host_tools,omitempty"`

	// These four set up the JavaScript nomArmy's model runner. They load so that both programs can share the file.
	Slot             string `yaml:"slot,omitempty" json:"slot,omitempty" want:"oneof=coder gpt"`
	OpenClawProvider string `yaml:"openclaw_provider,omitempty" json:"openclaw_provider,omitempty"`
	Plugin           string `yaml:"plugin,omitempty" json:"plugin,omitempty"`
	AuthProfile      string `yaml:"auth_profile,omitempty" json:"auth_profile,omitempty"`
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input  float64 `yaml:"input" json:"input" want:"required,min=0"`
	Output float64 `yaml:"output" json:"output" want:"required,min=0"`
	// CachedInput is for input that is read from the vendor's cache. Zero means Input.
	CachedInput float64 `yaml:"cached_input,omitempty" json:"cached_input,omitempty" want:"min=0"`
}

// Turns is how often the model may be called in one job: by default 100.
func (a Agent) Turns() int { return cmp.Or(a.MaxTurns, 100) }

// Effort is the level of reasoning to ask for, or "" to leave that to the model.
func (t Thinking) Effort() string {
	if t == ThinkingPerJob || t == ThinkingOff {
		return ""
	}
	return string(t)
}

// Concurrency is how many jobs the agent takes at once: by default 2 for an API key, and else 1.
func (a Agent) Concurrency() int {
	if a.Kind == AgentAPI {
		return cmp.Or(a.MaxConcurrent, 2)
	}
	return cmp.Or(a.MaxConcurrent, 1)
}

// ErrNoModel says that nothing chose a model. One is never guessed.
var ErrNoModel = errors.New("no model is chosen: set one on the job, the role or the agent")

// ChooseModel returns the job's model, else the role's, else the agent's, passing over [ModelAuto].
// A job without a role passes the zero Role.
func ChooseModel(jobModel string, role Role, agent Agent) (string, error) {
	for _, model := range []string{jobModel, role.Model, agent.Model} {
		if model != "" && model != ModelAuto {
			return model, nil
		}
	}
	return "", ErrNoModel
}

type agentList struct {
	Agents map[string]Agent `yaml:"agents"`
}

func (l *agentList) check(at place) { checkNamed(l.Agents, at.Key("agents"), Agent.check) }

func (a Agent) check(at place) {
	refuseKeys(at, "auth_env")
	checkSet(a.Provider, at.Key("provider"), checkName)
	checkSet(a.AuthEnv, at.Key("auth_env"), checkSecretVariable)
	checkWord(a.Model, at.Key("model"))
	checkWord(a.WorkspaceID, at.Key("workspace_id"))
	if a.Kind == AgentLocal && a.AuthEnv == "" {
		// The operator's own server, with no key to lose, may be elsewhere on their network.
		checkSet(a.BaseURL, at.Key("base_url"), func(text string, at place) { checkURL(text, at) })
	} else {
		checkSet(a.BaseURL, at.Key("base_url"), checkEndpoint)
	}
	for _, key := range a.requiredKeys() {
		if !at.Has(key) {
			at.Key(key).Errorf("is required for this kind of agent and provider")
		}
	}
}

func (a Agent) requiredKeys() []string {
	switch {
	case a.Kind == AgentSubscription:
		return []string{"provider", "owner"}
	case a.Kind != AgentAPI:
		return nil
	case slices.Contains([]string{"openai-compatible", "azure-openai", "bedrock"}, a.Provider):
		return []string{"auth_env", "base_url"}
	}
	return []string{"provider", "auth_env"}
}

// refuseKeys tells someone who pasted a credential which key names it instead.
func refuseKeys(at place, instead string) {
	for _, key := range []string{"key", "api_key", "token"} {
		at.Refuse(key, "a credential never goes in this file: use "+instead)
	}
}
