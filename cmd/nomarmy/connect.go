package main

import (
	"fmt"

	"github.com/nomarmy/nomarmy"

	"github.com/nomarmy/nomarmy/cmd/nomarmy/internal/connect"
)

type connectVerb struct {
	Client connect.Client `arg:"" enum:"claude,codex,cursor" help:"The coding agent: ${enum}."`
	Force  bool           `help:"Replace a playbook named feature that is already there."`
}

func (v *connectVerb) Run(c *common, repo *nomarmy.Repo) error {
	changed, err := connect.Install(repo.Dir(), v.Client, v.Force)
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
