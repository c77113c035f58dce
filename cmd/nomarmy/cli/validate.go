package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/internal/text/plain"
)

type validateVerb struct{}

func (validateVerb) Run(ctx context.Context, c *common) error {
	files, invalid := nomarmy.Validate(ctx, c.Repo, c.options())
	notes := idleRules(ctx, c)
	if c.JSON {
		result := struct {
			Valid  bool     `json:"valid"`
			Files  []string `json:"files"`
			Errors []string `json:"errors"`
			Notes  []string `json:"notes"`
		}{invalid == nil, append([]string{}, files...), []string{}, notes}
		if invalid != nil {
			result.Errors = strings.Split(secrets.Redact(invalid.Error()), "\n")
		}
		if err := printJSON(result); err != nil {
			return err
		}
	}
	if invalid != nil || c.JSON {
		return invalid
	}
	if len(files) == 0 {
		fmt.Println("There is no contract, so the defaults apply. `nomarmy init` proposes one.")
	}
	for _, file := range files {
		fmt.Println(plain.Line(file), "is valid")
	}
	for _, note := range notes {
		fmt.Println(plain.Line(note))
	}
	return nil
}

// idleRules has nothing to say without a repository and a contract that loads.
func idleRules(ctx context.Context, c *common) []string {
	notes := []string{}
	if repo, err := c.open(ctx); err == nil {
		patterns, _ := repo.IdlePatterns(ctx)
		for _, pattern := range patterns {
			notes = append(notes, fmt.Sprintf("the pattern %q selects no file, so it guards nothing yet", pattern))
		}
	}
	return notes
}
