package cli

import (
	"context"
	"fmt"

	"github.com/nomarmy/nomarmy"
)

type registriesVerb struct {
	Audit registriesAuditVerb `cmd:"" help:"Install with the declared credentials, then search all that is kept for them."`
}

type registriesAuditVerb struct {
	Image []string `placeholder:"NAME" help:"A further image to search."`
}

func (v *registriesAuditVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	clean, err := repo.AuditRegistries(ctx, v.Image...)
	if err != nil {
		return err
	}
	status := map[bool]string{true: "pass", false: "fail"}[clean]
	if c.JSON {
		err = printJSON(map[string]string{"status": status})
	} else {
		_, err = fmt.Println(status)
	}
	if err == nil && !clean {
		return exitBlocked
	}
	return err
}
