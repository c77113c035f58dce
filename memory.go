package nomarmy

import (
	"context"
	"errors"
	"fmt"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/engine/pipeline"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/text/patch"
	"github.com/nomarmy/nomarmy/verify"
)

// CheckFiles is [Repo.Check] for two versions that are only in memory. The contract is the
// options', else the one in before. The report names no commit or tree.
func CheckFiles(ctx context.Context, before, after verify.FileSet, options Options) (*verify.Report, error) {
	change, err := verify.Compare(ctx, before, after)
	if err != nil {
		return nil, err
	}
	return checkLoose(ctx, change, options)
}

func checkLoose(ctx context.Context, change *verify.Change, options Options, more ...verify.Finding) (*verify.Report, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	options = options.withDefaults()
	rules, err := options.rules(nil).Read(change.Trusted)
	if err != nil {
		return nil, err
	}
	report := rules.Govern(&frozen.Change{Change: change})
	if err := pipeline.Inspect(ctx, change, options.checks(options.validators()), report, more...); err != nil {
		return nil, err
	}
	if options.Diff {
		report.AddDiff(change)
	}
	return report, nil
}

// CheckPatch is [Repo.Check] for a unified diff. In a repository, the patch is laid over base, or by default
// over HEAD, and read as any change is. Where dir is in none, only what the patch shows can be read,
// and source or settings of which it shows a part are unchecked.
func CheckPatch(ctx context.Context, dir string, options Options, diff []byte, base string) (*verify.Report, error) {
	text := verify.NewVersion("", 0o644, diff)
	if text.Unread != nil {
		return nil, fmt.Errorf("the patch cannot be read: %w", text.Unread)
	}
	files, err := patch.Parse(text.Text)
	if err != nil {
		return nil, err
	}
	r, err := Open(ctx, dir, options)
	if errors.Is(err, ErrNoRepository) && base == "" {
		return checkShown(ctx, files, options)
	} else if err != nil {
		return nil, err
	}
	return r.check(ctx, func(store *git.Store) (*frozen.Change, *verify.Report, error) {
		change, err := frozen.Patched(ctx, r.git, store, base, files)
		if err != nil {
			return nil, nil, err
		}
		report, err := r.startReport(ctx, change, "")
		return change, report, err
	})
}

func checkShown(ctx context.Context, files []patch.File, options Options) (*verify.Report, error) {
	change, more, err := frozen.Shown(ctx, files)
	if err != nil {
		return nil, err
	}
	report, err := checkLoose(ctx, change, options, more...)
	if err == nil {
		report.BaseRef = "the patch's old side"
	}
	return report, err
}
