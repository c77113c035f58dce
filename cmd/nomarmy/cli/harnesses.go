package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/text/plain"
)

type harnessesVerb struct{}

func (harnessesVerb) Run(ctx context.Context, c *common) error {
	checkout, err := c.checkout(ctx)
	if err != nil {
		return err
	}
	contract, err := checkout.contract()
	if err != nil {
		return err
	}
	all, err := checkout.catalogue.Detect(checkout.tree, contract)
	if err != nil {
		return err
	}
	for _, h := range checkout.catalogue.All() {
		if !slices.ContainsFunc(all, func(m harness.Match) bool { return m.Harness.Name == h.Name }) {
			all = append(all, harness.Match{Harness: h, Reasons: []string{}})
		}
	}
	if c.JSON {
		return printJSON(all)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HARNESS\tFOR\tMATCHED BY")
	for _, match := range all {
		why := strings.Join(match.Reasons, ", ")
		switch more := len(match.Reasons) - 3; {
		case more > 0:
			why = fmt.Sprintf("%s and %d more", strings.Join(match.Reasons[:3], ", "), more)
		case contract != nil && slices.Contains(contract.ExcludeHarnesses, match.Harness.Name):
			why = "- (the contract excludes it)"
		case why == "":
			why = "-"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", match.Harness.Name, plain.Line(match.Harness.Summary), plain.Line(why))
	}
	return table.Flush()
}
