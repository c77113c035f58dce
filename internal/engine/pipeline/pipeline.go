// Package pipeline takes a frozen change through the checks and the sandboxed
// runs, with the dependencies, services and grants that the trusted side gives it.
package pipeline

import (
	"context"

	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/engine/machine"
	"github.com/nomarmy/nomarmy/internal/engine/progress"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// A Pipeline judges the changes of one repository.
type Pipeline struct {
	Rules     rules.Source
	Machine   *machine.Machine
	Checks    []verify.Check
	Harnesses func() (*harness.Catalogue, error)
	Capacity  *sandbox.Capacity
	// Diff puts the changed lines in each report.
	Diff bool
	// Network is the most that the operator's file can grant.
	Network            rules.NetworkSnapshot
	StateDir, CacheDir string
	Progress           func(step string)
}

// Inspect runs the checks, and adds their findings to the report.
func (p *Pipeline) Inspect(ctx context.Context, change *frozen.Change, report *verify.Report) error {
	if err := p.Rules.GuardPolicy(change.Change); err != nil {
		return err
	}
	progress.Tell(ctx, progress.Event{Stage: string(verify.StageCheck), Step: "reading the change"})
	if err := Inspect(ctx, change.Change, p.Checks, report, change.LeftOut...); err != nil {
		return err
	}
	if p.Diff {
		report.AddDiff(change.Change)
	}
	p.link(ctx, report)
	return nil
}

// link asks for the forge only where there is a line to link, and the forge can have it.
func (p *Pipeline) link(ctx context.Context, report *verify.Report) {
	if report.Links == "" && report.Head != "" && !report.Uncommitted && report.Verdict != verify.VerdictAccept {
		report.Links = p.links(ctx)
	}
}

// Verify judges a change that may be the checkout itself, so its grants come only from a file that the caller names.
func (p *Pipeline) Verify(ctx context.Context, change *frozen.Change, report *verify.Report, options verify.Options) error {
	return p.verify(ctx, change, report, options, false)
}

// Reverify is Verify, but the checkout's last pass stands for as long as nothing that it depended on changes.
func (p *Pipeline) Reverify(ctx context.Context, change *frozen.Change, report *verify.Report, options verify.Options) error {
	return p.verify(ctx, change, report, options, true)
}

func (p *Pipeline) verify(ctx context.Context, change *frozen.Change, report *verify.Report, options verify.Options, reuse bool) error {
	v, err := p.Plan(change.Contract, change.Old, options)
	if err != nil {
		return err
	}
	if v.local, err = p.Rules.Local(ctx, false); err != nil {
		return err
	}
	v.notes = p.Rules.UnreadGrants(ctx)
	if v.grant, err = p.grantFor(v.local, change.Trusted); err != nil {
		return err
	}
	v.Plan.ArtifactDir, v.reuse = p.newFolder(change.Tree), reuse
	return v.Judge(ctx, change, report)
}
