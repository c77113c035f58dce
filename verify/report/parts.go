package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
)

// partsShown is how many of the parts that are not proven fit a screen.
const partsShown = 20

// tally is the line that a report of the runs leads with, or "".
func tally(e verify.Evidence) string {
	if e.Regression == nil || e.Regression.Tally == nil {
		return ""
	}
	return e.Regression.Tally.String()
}

// toRead lists the parts that are not proven, the least tested first, and counts those that it leaves out.
func toRead(e verify.Evidence) (parts []verify.Part, more int) {
	for _, status := range []verify.PartStatus{verify.PartUntested, verify.PartUnknown, verify.PartCovered} {
		parts = append(parts, slices.DeleteFunc(slices.Clone(e.Regression.Parts), func(p verify.Part) bool { return p.Status != status })...)
	}
	shown := min(len(parts), partsShown)
	return parts[:shown], len(parts) - shown
}

func partPlace(p verify.Part) string {
	return fmt.Sprintf("%s:%d %s", p.Path, p.Line, cmp.Or(p.Symbol, "(top level)"))
}

// commandFacts says how many tests each command ran, so that one file does not read like the whole suite.
func commandFacts(v *verify.Verification) (list []fact) {
	for _, c := range v.Commands {
		command := strings.Join(strings.Fields(clip(c.Command, lineWidth)), " ")
		switch {
		case c.Setup || c.Status == verify.NotRun || c.Status == verify.Skipped:
		case c.Tests != nil:
			list = append(list, fact{"command", withDetail(command, c.Tests.String())})
		default:
			list = append(list, fact{"command", withDetail(command, "no tests counted")})
		}
	}
	return list
}

// doubtFacts gives the evidence for a doubt of the revert check, and what would settle it.
func doubtFacts(r *verify.Regression) (list []fact) {
	if r.Failure != "" && r.Status != verify.Proven {
		list = append(list, fact{"its error", clip(strings.Join(strings.Fields(r.Failure), " "), lineWidth)})
	}
	if r.Settle != "" {
		list = append(list, fact{"to settle it", r.Settle})
	}
	return list
}
