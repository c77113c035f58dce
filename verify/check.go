package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// CheckTimeout is the [Check.Timeout] of the built-in checks that need no model.
const CheckTimeout = time.Minute

// A Check reads a change and says what it found. It runs nothing from the change.
type Check struct {
	// Name appears in the finding that is raised when Run fails.
	Name string
	// Run may return findings along with an error.
	Run func(ctx context.Context, change *Change) ([]Finding, error)
	// Kinds explains the check's own kinds. Their findings get the why and the remedy, and a contract may waive them.
	Kinds []KindInfo
	// InParts suits a check that reads the syntax of many files. Past
	// [MaxHeldBytes], Run is then called once for each part of [Change.Files].
	// Any other check gets all the files, and their facts last only while it holds them.
	InParts bool
	// Timeout, if set, is how long one call of Run is waited for. Its context
	// then ends, and the change is reported as unchecked.
	Timeout time.Duration
}

// Inspect runs the checks side by side and returns all their findings, with an
// unchecked finding for each file that could not be read and each check that
// failed. The only error is the context's.
func Inspect(ctx context.Context, change *Change, checks ...Check) ([]Finding, error) {
	checks = append([]Check{{Name: "unchecked", Run: unreadFiles, InParts: true, Timeout: CheckTimeout}}, checks...)
	findings, err := inspect(ctx, change, checks)
	findings = withoutGuesses(change, findings)
	NewMasker(change).maskFindings(findings)
	return findings, err
}

// comparingKinds are raised for how a file differs from its old version.
var comparingKinds = []Kind{
	KindCheckRewritten, KindRunnerConfig, KindCheckSilenced, KindTestSkipped, KindTestWeakened, KindImportStubbed, KindTestSpecialCased,
	KindCodeGutted, KindUnwiredCode, KindRemovedCheck, KindBypass, KindDependencySuspect, KindDataLoss,
}

// withoutGuesses drops what was only found because a file's old version could not be read, as in
// a blobless clone, and all of it looked new. That file is unchecked.
func withoutGuesses(change *Change, findings []Finding) []Finding {
	unknown := map[string]bool{}
	for _, f := range change.Files {
		if f.Old != nil && f.Old.Unread != nil && f.Old.Mode.IsRegular() && f.New != nil {
			unknown[f.Path] = true
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return unknown[f.Path] && slices.Contains(comparingKinds, f.Kind) })
}

func inspect(ctx context.Context, change *Change, checks []Check) ([]Finding, error) {
	switch {
	case sourceBytes(change.Files) > MaxParsedBytes:
		return inspectAsText(ctx, change, checks)
	case !fit(change.Files):
		return inspectInParts(ctx, change, checks)
	}
	return inspectWhole(ctx, change, checks)
}

func inspectWhole(ctx context.Context, change *Change, checks []Check) ([]Finding, error) {
	var parsing sync.WaitGroup
	defer parsing.Wait()
	needed, done := context.WithCancel(ctx)
	defer done()
	parsing.Go(func() { parseAll(needed, change.Files) })
	return runChecks(ctx, change, checks)
}

func runChecks(ctx context.Context, change *Change, checks []Check) ([]Finding, error) {
	results := make([][]Finding, len(checks))
	var checking errgroup.Group
	for i, check := range checks {
		checking.Go(func() error {
			results[i] = check.timed(ctx, change)
			return ctx.Err()
		})
	}
	if err := checking.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// timed does not wait for a check that hostile input has slowed.
func (c Check) timed(ctx context.Context, change *Change) []Finding {
	if c.Timeout == 0 {
		return c.guarded(ctx, change)
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	result := make(chan []Finding, 1)
	go func() { result <- c.guarded(ctx, change) }()
	var findings []Finding
	select {
	case findings = <-result:
	case <-ctx.Done():
	}
	// Without time to parse, a check may have seen no facts and found nothing.
	if ctx.Err() != nil {
		return []Finding{c.tooSlow()}
	}
	return findings
}

// guarded turns a failure into a finding: hostile input that trips a check
// must neither pass nor take an embedding program down.
func (c Check) guarded(ctx context.Context, change *Change) (findings []Finding) {
	defer func() {
		if cause := recover(); cause != nil {
			findings = append(findings, c.failed(fmt.Errorf("panic: %v", cause)))
		}
	}()
	findings, err := c.Run(ctx, change)
	for i, f := range findings {
		if own := slices.IndexFunc(c.Kinds, func(info KindInfo) bool { return info.Kind == f.Kind }); own >= 0 {
			findings[i].Why, findings[i].Remedy = cmp.Or(f.Why, c.Kinds[own].Why), cmp.Or(f.Remedy, c.Kinds[own].Remedy)
		}
	}
	if err != nil {
		findings = append(findings, c.failed(err))
	}
	return findings
}

func (c Check) tooSlow() Finding { return c.failed(fmt.Errorf("it took longer than %v", c.Timeout)) }

func (c Check) failed(cause error) Finding {
	return Finding{
		Kind: KindUnchecked, Level: Review, Identity: c.Name, Unscanned: c.Name == string(KindSecret),
		Message: "the " + c.Name + " check did not finish: " + cause.Error(),
	}
}
