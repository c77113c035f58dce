package main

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
	if c.JSON {
		result := struct {
			Valid  bool     `json:"valid"`
			Files  []string `json:"files"`
			Errors []string `json:"errors"`
		}{invalid == nil, append([]string{}, files...), []string{}}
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
	return nil
}
