package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/sandbox/kubernetes"
	"github.com/nomarmy/nomarmy/verify"
)

// common holds the flags that every verb takes.
type common struct {
	Repo        string                `default:"." placeholder:"DIR" help:"A folder in the repository."`
	Config      string                `placeholder:"FILE" help:"A contract to use in place of the repository's."`
	Policy      string                `placeholder:"FILE" help:"An organisation's rules, which add to the contract's. Default: $NOMARMY_POLICY."`
	LocalConfig string                `placeholder:"FILE" help:"The operator's local file, with network and registry grants."`
	Sandbox     nomarmy.SandboxChoice `default:"auto" enum:"auto,local,container,kubernetes,none" help:"Where commands run: ${enum}."`
	JSON        bool                  `name:"json" help:"Print JSON."`

	// cluster is set for --sandbox kubernetes.
	cluster *kubernetes.Backend
	checks  []verify.Check
}

func (c *common) options() nomarmy.Options {
	options := nomarmy.Options{
		ConfigFile: c.Config, PolicyFile: c.Policy, LocalConfigFile: c.LocalConfig, Sandbox: c.Sandbox,
		Progress: new(progressPrinter).step, Checks: c.checks,
	}
	if c.cluster != nil {
		options.Sandbox, options.Backend = "", c.cluster
	}
	return options
}

func (c *common) open(ctx context.Context) (*nomarmy.Repo, error) {
	return nomarmy.Open(ctx, c.Repo, c.options())
}

func printJSON[T any](value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Println(plain.JSON(data))
	return err
}
