package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy"
)

type statsVerb struct{}

func (statsVerb) Run(c *common, repo *nomarmy.Repo) error {
	stats, err := repo.Stats()
	if c.JSON {
		return errors.Join(printJSON(stats), err)
	}
	rows := [][]string{
		{"Jobs", strconv.Itoa(stats.Jobs)},
		{"Modes", counts(stats.Modes)},
		{"Outcomes", counts(stats.Outcomes)},
		{"Findings", counts(stats.Findings)},
		{"Trust", counts(stats.Trust)},
		{"Integrated", strconv.Itoa(stats.Integrated)},
		{"At the gate", counts(stats.Gates)},
		{"API spending", fmt.Sprintf("$%.2f", stats.USD)},
	}
	for _, name := range slices.Sorted(maps.Keys(stats.Agents)) {
		rows = append(rows, []string{"Agent " + name, fmt.Sprintf("%s; $%.2f", counts(stats.Agents[name].Outcomes), stats.Agents[name].USD)})
	}
	return errors.Join(printTable(rows), err)
}

// counts lists the most frequent first.
func counts[K ~string](tally map[K]int) string {
	var parts []string
	for _, key := range slices.SortedFunc(maps.Keys(tally), func(a, b K) int { return cmp.Or(tally[b]-tally[a], cmp.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprintf("%d %s", tally[key], key))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
