package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/agnivade/levenshtein"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
)

type explainVerb struct {
	Kind string `arg:"" optional:"" help:"A finding's kind. Default: list them all."`
}

type explanation struct {
	Kind     verify.Kind  `json:"kind"`
	Level    verify.Level `json:"level"`
	Why      string       `json:"why"`
	Remedy   string       `json:"remedy"`
	Waivable bool         `json:"waivable"`
}

// explain asks a report whether a waiver holds, so that the answer is the real rule.
func explain(info verify.KindInfo) explanation {
	var trial verify.Report
	trial.Add(&config.Contract{Waivers: []config.Waiver{{Kind: string(info.Kind), Reason: "trial"}}}, verify.Finding{Kind: info.Kind, Level: info.Level})
	return explanation{info.Kind, info.Level, info.Why, info.Remedy, trial.Verdict == verify.VerdictAccept}
}

func (v *explainVerb) Run(c *common) error {
	if v.Kind == "" {
		return listKinds(c)
	}
	name := strings.ReplaceAll(strings.ToLower(v.Kind), "_", "-")
	distance := func(info verify.KindInfo) int {
		return levenshtein.ComputeDistance(fmt.Sprintf("%.64s", name), string(info.Kind))
	}
	nearest := slices.MinFunc(c.kinds(), func(a, b verify.KindInfo) int { return distance(a) - distance(b) })
	if string(nearest.Kind) != name {
		return fmt.Errorf("there is no built-in kind %q. The nearest is %s, and `nomarmy explain` lists them all", v.Kind, nearest.Kind)
	}
	e := explain(nearest)
	waiver := "No waiver covers it."
	if e.Waivable {
		waiver = fmt.Sprintf("Where it is expected, the base's contract can waive it:\n\n"+
			"  waivers:\n    - kind: %s\n      paths: [some/folder/**]\n      reason: why it is fine here\n\n"+
			"In place of paths, it can name one finding by the fingerprint that --json gives.", e.Kind)
	}
	return tell(c, e, fmt.Sprintf("%s (usually %s)\n\nWhy: %s\nDo:  %s\n\n%s", e.Kind, e.Level, e.Why, e.Remedy, waiver))
}

func (c *common) kinds() []verify.KindInfo {
	kinds := verify.Kinds()
	for _, check := range c.checks {
		kinds = slices.Concat(kinds, check.Kinds)
	}
	return kinds
}

func listKinds(c *common) error {
	var all []explanation
	for _, info := range c.kinds() {
		all = append(all, explain(info))
	}
	if c.JSON {
		return printJSON(all)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, e := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\n", e.Kind, e.Level, e.Why)
	}
	return table.Flush()
}
