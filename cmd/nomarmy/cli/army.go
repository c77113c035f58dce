package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/text/plain"
)

type armyVerb struct{}

func (armyVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	army, err := repo.Army(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(army)
	}
	if army.General != "" {
		fmt.Println("General:", plain.Line(army.General))
	}
	if army.Workflow != "" {
		fmt.Println("Workflow:", plain.Text(army.Workflow))
	}
	fmt.Printf("A run may use %d jobs, %g dollars and %g hours.\n", army.RunLimits.MaxJobs, army.RunLimits.MaxAPIUSD, army.RunLimits.MaxHours)
	if len(army.Roles) == 0 {
		_, err := fmt.Println("There are no roles: `nomarmy agents add` sets one up. More go under army.roles in the contract or config.yml.")
		return err
	}
	rows := [][]string{{"ROLE", "PHASE", "MODE", "AGENT", "MODEL", "DESCRIPTION"}}
	for _, name := range slices.Sorted(maps.Keys(army.Roles)) {
		role := army.Roles[name]
		rows = append(rows, []string{
			name, cmp.Or(string(role.Phase), "-"), string(cmp.Or(role.Mode, config.ModeImplement)),
			cmp.Or(role.Agent, "-"), cmp.Or(role.Model, config.ModelAuto), role.Description,
		})
	}
	return printTable(rows)
}
