package validators

import (
	"fmt"
	"iter"
	"unicode/utf8"

	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// tooLongToJudge applies the limit on a judge's evidence where there is no judge,
// so that the verdict on a huge change does not depend on the machine that gives it.
func tooLongToJudge(change *verify.Change) []verify.Finding {
	if !change.Contract.Trust.JudgmentEnabled() {
		return nil
	}
	var shipped []*verify.File
	size := 0
	for _, f := range change.Files {
		// What could not be read is reported as unchecked.
		if f.Role == verify.Test || f.Role == verify.Documentation || f.Old != nil && f.Old.Unread != nil || f.New != nil && f.New.Unread != nil {
			continue
		}
		shipped = append(shipped, f)
		for _, lines := range []iter.Seq[verify.Line]{f.AddedLines(), f.RemovedLines()} {
			for line := range lines {
				size += len(line.Text) + len("+\n")
			}
		}
	}
	// Few changes come near the limit, and only those are worth writing out.
	if size <= trust.MaxEvidence/2 {
		return nil
	}
	if diff, whole := trust.Diff(shipped); whole && utf8.RuneCountInString(diff) <= trust.MaxEvidence {
		return nil
	}
	return []verify.Finding{{
		Kind: verify.KindJudgment, Level: verify.Review, Identity: string(trust.SubjectDiff) + " length",
		Message: fmt.Sprintf("the production diff is longer than %d characters, which no judge could read: split it, or set trust.judgment to false", trust.MaxEvidence),
	}}
}
