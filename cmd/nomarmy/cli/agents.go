package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/text/plain"
)

type agentsVerb struct {
	List agentsListVerb `cmd:"" default:"1" help:"List the agents, with their load."`
	Add  agentsAddVerb  `cmd:"" help:"Set up an agent and a role for it, and test the connection."`
}

type agentsListVerb struct{}

func (agentsListVerb) Run(c *common) error {
	agents, err := nomarmy.Agents(c.options())
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(agents)
	}
	rows := [][]string{{"AGENT", "KIND", "PROVIDER", "MODEL", "LOAD", "PROBLEM"}}
	for _, a := range agents {
		load := fmt.Sprintf("%d of %d, %d queued", a.Working, a.Slots, a.Queued)
		rows = append(rows, []string{a.Name, string(a.Agent.Kind), cmp.Or(a.Agent.Provider, "-"), cmp.Or(a.Agent.Model, "-"), load, a.Problem})
	}
	return printTable(rows)
}

type agentsAddVerb struct {
	Name           string           `arg:"" help:"The agent's name, such as anthropic, openai or local."`
	Model          string           `required:"" placeholder:"NAME" help:"Its model, as the vendor spells it."`
	Provider       string           `placeholder:"NAME" help:"Such as anthropic, openai, google or openrouter. Default: the name."`
	Kind           config.AgentKind `placeholder:"KIND" help:"api (the default), local or subscription."`
	AuthEnv        string           `placeholder:"VARIABLE" help:"The variable that holds the key. Default: PROVIDER_API_KEY."`
	BaseURL        string           `placeholder:"URL" help:"The server's address, where it is not the provider's own."`
	WorkspaceID    string           `placeholder:"ID" help:"The workspace, for an Anthropic key that spans several."`
	Owner          string           `placeholder:"WHO" help:"Whose subscription it is."`
	AllowHostTools bool             `help:"Accept a program whose own tools run outside the sandbox."`
	Role           string           `placeholder:"NAME" help:"The role that it fills. Default: builder, unless another agent has that."`
	Force          bool             `help:"Replace an agent of that name."`
}

func (v *agentsAddVerb) agent() config.Agent {
	agent := config.Agent{
		Kind: v.Kind, Provider: v.Provider, Model: v.Model, AuthEnv: v.AuthEnv, BaseURL: v.BaseURL,
		WorkspaceID: v.WorkspaceID, Owner: v.Owner, AllowHostTools: v.AllowHostTools,
	}
	if v.Kind == config.AgentLocal || v.Kind == "" && v.Name == string(config.AgentLocal) {
		agent.Kind = config.AgentLocal
		return agent
	}
	agent.Kind, agent.Provider = cmp.Or(v.Kind, config.AgentAPI), cmp.Or(v.Provider, v.Name)
	if agent.Kind == config.AgentAPI {
		vendor := strings.NewReplacer("GOOGLE", "GEMINI", "-", "_", ".", "_").Replace(strings.ToUpper(agent.Provider))
		agent.AuthEnv = cmp.Or(v.AuthEnv, vendor+"_API_KEY")
	}
	return agent
}

const defaultRole, connectionTimeout = "builder", 2 * time.Minute

func (v *agentsAddVerb) Run(ctx context.Context, c *common) error {
	dir, err := config.Dir()
	if err != nil {
		return err
	}
	global, err := config.LoadGlobal(dir)
	if err != nil {
		return err
	}
	// The agent named local is there before anyone sets it up.
	if old, taken := global.Agents[v.Name]; taken && !v.Force && (old.Kind != config.AgentLocal || old.Model+old.BaseURL != "") {
		return fmt.Errorf("there is an agent named %s already: choose another name with --provider, or pass --force", v.Name)
	}
	if holder := global.Army.Roles[defaultRole].Agent; holder == "" || holder == v.Name {
		v.Role = cmp.Or(v.Role, defaultRole)
	}
	agent := v.agent()
	err = config.AddAgent(dir, v.Name, agent, v.Role, func() error {
		ctx, stop := context.WithTimeoutCause(ctx, connectionTimeout, errors.New("it did not answer in "+connectionTimeout.String()))
		defer stop()
		if err := nomarmy.TryAgent(ctx, agent); err != nil {
			return fmt.Errorf("the test of the connection failed, and nothing was written: %w", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(map[string]string{"agent": v.Name, "role": v.Role, "dir": dir})
	}
	worker := "--agent " + v.Name
	if v.Role != "" {
		worker = "--role " + v.Role
	}
	_, err = fmt.Println(plain.Text(fmt.Sprintf("%s answers, and is set up in %s.\nNext: nomarmy run 'TASK' %s", v.Model, dir, worker)))
	return err
}
