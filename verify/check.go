package verify

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A Check reads a change and says what it found. It runs nothing from the change.
type Check struct {
	// Name appears in the finding that is raised when Run fails.
	Name string
	// Run may return findings along with an error.
	Run func(ctx context.Context, change *Change) ([]Finding, error)
	// InParts suits a check that reads the syntax of many files. Past
	// [MaxHeldBytes], Run is then called once for each part of [Change.Files].
	// Any other check gets all the files, and their facts last only while it holds them.
	InParts bool
}

// Inspect runs the checks side by side and returns all their findings, with an
// unchecked finding for each file that could not be read and each check that
// failed. The only error is the context's.
func Inspect(ctx context.Context, change *Change, checks ...Check) ([]Finding, error) {
	checks = append([]Check{{Name: "unchecked", Run: unreadFiles, InParts: true}}, checks...)
	switch size := sourceBytes(change.Files); {
	case size > MaxParsedBytes:
		return inspectAsText(ctx, change, checks)
	case size > MaxHeldBytes:
		return inspectInParts(ctx, change, checks)
	}
	return inspectWhole(ctx, change, checks)
}

func inspectWhole(ctx context.Context, change *Change, checks []Check) ([]Finding, error) {
	var parsing sync.WaitGroup
	defer parsing.Wait()
	parsing.Go(func() { parseAll(ctx, change.Files, runtime.GOMAXPROCS(0)) })
	return runChecks(ctx, change, checks)
}

func runChecks(ctx context.Context, change *Change, checks []Check) ([]Finding, error) {
	results := make([][]Finding, len(checks))
	var checking errgroup.Group
	for i, check := range checks {
		checking.Go(func() error {
			results[i] = check.guarded(ctx, change)
			return ctx.Err()
		})
	}
	if err := checking.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// guarded turns a failure into a finding: hostile input that trips a check
// must neither pass nor take an embedding program down.
func (c Check) guarded(ctx context.Context, change *Change) (findings []Finding) {
	failed := func(cause error) {
		findings = append(findings, Finding{
			Kind: KindUnchecked, Level: Review, Identity: c.Name,
			Message: fmt.Sprintf("the %s check did not finish: %v", c.Name, cause),
		})
	}
	defer func() {
		if cause := recover(); cause != nil {
			failed(fmt.Errorf("panic: %v", cause))
		}
	}()
	findings, err := c.Run(ctx, change)
	if err != nil {
		failed(err)
	}
	return findings
}
