package source

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
)

// A Member is a finding that may be one part of a larger fact.
type Member struct {
	verify.Finding
	// Fact is equal for the parts of one fact. It is empty for a finding that stands alone.
	Fact string
	// Label names the member in the list of the others.
	Label string
}

// maxLabels is how many further members a folded finding names.
const maxLabels = 5

// Fold gives one finding for each fact, at its first member. A member that the contract waives stays a finding of
// its own, so that its fingerprint waives it and no other. The folded finding has a fingerprint of its own.
func Fold(change *verify.Change, members []Member) (findings []verify.Finding) {
	waived := waivedAmong(change, members)
	facts := map[string][]Member{}
	for i, m := range members {
		if m.Fact != "" && m.Level > verify.Info && !waived[i] {
			facts[m.Fact] = append(facts[m.Fact], m)
		}
	}
	for i, m := range members {
		switch parts := facts[m.Fact]; {
		case m.Fact == "" || m.Level == verify.Info || waived[i]:
			findings = append(findings, m.Finding)
		case len(parts) > 0:
			findings, facts[m.Fact] = append(findings, folded(parts)), nil
		}
	}
	return findings
}

// waivedAmong asks a report, which alone works out fingerprints.
func waivedAmong(change *verify.Change, members []Member) map[int]bool {
	if len(change.Contract.Waivers) == 0 {
		return nil
	}
	numbered := make([]verify.Finding, len(members))
	for i, m := range members {
		numbered[i] = m.Finding
		numbered[i].OldLine = i // no part of a fingerprint
	}
	var report verify.Report
	report.Add(change.Contract, numbered...)
	waived := map[int]bool{}
	for _, f := range report.Findings {
		waived[f.OldLine] = f.Waived != ""
	}
	return waived
}

func folded(parts []Member) verify.Finding {
	finding := parts[0].Finding
	if len(parts) == 1 {
		return finding
	}
	var identity strings.Builder
	var labels []string
	for i, m := range parts {
		fmt.Fprintf(&identity, "%q", []string{m.Path, m.Symbol, cmp.Or(m.Identity, m.Message)})
		if i > 0 && m.Label != "" && len(labels) < maxLabels {
			labels = append(labels, m.Label)
		}
	}
	finding.Identity = identity.String()
	finding.Message += fmt.Sprintf("; likewise %d more", len(parts)-1)
	switch {
	case len(labels) == len(parts)-1:
		finding.Message += ": " + strings.Join(labels, ", ")
	case len(labels) > 0:
		finding.Message += ", such as " + strings.Join(labels, ", ")
	}
	return finding
}
