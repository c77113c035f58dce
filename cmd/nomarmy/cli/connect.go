package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/cmd/nomarmy/internal/connect"
	"github.com/nomarmy/nomarmy/config"
)

type connectVerb struct {
	Client connect.Client `arg:"" enum:"claude,codex,cursor" help:"The coding agent: ${enum}."`
	Force  bool           `help:"Replace a playbook named feature that is already there."`
}

func (v *connectVerb) Run(c *common, repo *nomarmy.Repo) error {
	keys, err := keyVariables()
	if err != nil {
		return err
	}
	options := connect.Options{Replace: v.Force, Keys: keys}
	if c.Policy != "" {
		if options.Policy, err = filepath.Abs(c.Policy); err != nil {
			return err
		}
	}
	changed, err := connect.Install(repo.Dir(), v.Client, options)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(map[string][]string{"changed": append([]string{}, changed...)})
	}
	for _, file := range changed {
		fmt.Println("Wrote", file)
	}
	fmt.Printf("Start %s in this repository, with nomarmy on its PATH, and ask for the feature playbook.\n", v.Client)
	return nil
}

// keyVariables names the variables that hold the keys of the operator's agents and validators.
func keyVariables() (names []string, _ error) {
	dir, err := config.Dir()
	if err != nil {
		return nil, err
	}
	global, err := config.LoadGlobal(dir)
	if err != nil {
		return nil, err
	}
	for _, agent := range global.Agents {
		names = append(names, agent.AuthEnv)
	}
	if jev := global.Validators.Jev; jev != nil {
		names = append(names, jev.KeyEnv)
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}
