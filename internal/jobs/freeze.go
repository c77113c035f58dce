package jobs

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// frozenTests are what a job has to pass untouched.
type frozenTests struct {
	job.Frozen
	// reference is the base, with the tests job's work if the base lacks that.
	reference git.ID
	// files are frozen by name, and support is what those depend on in the reference.
	files, support []string
	// contested files were edited by a new base too, so the worker has to settle them.
	contested []string
	required  []verify.TestName
}

func (f *frozenTests) any() bool { return f.Job != "" || len(f.Globs) > 0 }

// freeze settles the frozen files before the worker starts.
func (j *jobRun) freeze(ctx context.Context) error {
	f := &j.frozen
	if !f.any() {
		return nil
	}
	f.reference, f.files, f.required = j.place.BaseTree, slices.Clone(f.Files), slices.Clone(f.Tests)
	if f.Job != "" && f.Commit != string(j.place.Base) {
		tests, err := j.store.TreeOf(git.ID(f.Commit))
		if err != nil {
			return fmt.Errorf("the tests of job %s: %w", f.Job, err)
		}
		if f.reference, f.contested, err = j.place.Carry(ctx, git.ID(f.Base), tests); err != nil {
			return err
		}
	}
	tree := j.store.FS(f.reference)
	for _, glob := range f.Globs {
		selected, err := selectFiles(tree, glob)
		if err != nil {
			return err
		}
		for _, file := range selected {
			f.files, f.required = append(f.files, file), append(f.required, verify.TestName{File: file})
		}
	}
	slices.Sort(f.files)
	f.files = slices.Compact(f.files)
	f.support = resolve.New(ctx, tree).Support(f.files)
	j.brief.Frozen = slices.DeleteFunc(slices.Concat(f.files, f.support), func(file string) bool { return slices.Contains(f.contested, file) })
	return nil
}

// selectFiles takes a folder's name for all that is in it.
func selectFiles(tree fs.FS, glob string) (files []string, err error) {
	pattern := config.Pattern(path.Clean(strings.ReplaceAll(glob, `\`, "/")))
	err = fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (pattern.Guards(file) || (pattern + "/**").Guards(file)) {
			files = append(files, file)
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%q selects no file to freeze: it is a glob from the repository's root, and only ** crosses folders", glob)
	}
	return files, err
}

// touchedFrozen compares the work with the reference.
func (j *jobRun) touchedFrozen(ctx context.Context, change *frozen.Change) (findings []verify.Finding, _ error) {
	f := &j.frozen
	if !f.any() {
		return nil, nil
	}
	deltas, err := j.store.Diff(ctx, f.reference, change.Tree)
	if err != nil {
		return nil, err
	}
	// A new file may come to bear on them too, as a conftest.py does.
	support := slices.Concat(f.support, resolve.New(ctx, change.New).Support(f.files))
	for _, delta := range deltas {
		for _, file := range slices.Compact([]string{delta.Old.Path, delta.New.Path}) {
			finding := verify.Finding{Kind: verify.KindFrozenTestChanged, Level: verify.Blocked, Path: file}
			switch {
			case file == "":
				continue
			case slices.Contains(f.contested, file):
				finding.Level, finding.Message = verify.Review, "the new base edits this frozen file too, and the worker settled the conflict"
			case slices.Contains(f.files, file):
				finding.Message = "this file is frozen"
			case slices.Contains(support, file):
				finding.Message = "frozen tests depend on this file"
			case f.configures(file, j.record.Findings):
				finding.Message = "these settings decide how frozen tests run"
			default:
				continue
			}
			findings = append(findings, finding)
		}
	}
	if v := j.record.Verification; v != nil && v.Status == verify.NotRun {
		findings = append(findings, verify.Finding{Kind: verify.KindVerificationNotRun, Level: verify.Blocked, Message: "the frozen tests have to pass"})
	}
	return findings, nil
}

// configures reports whether an edit of file changes a runner's settings above a frozen test.
// In a manifest, which has much else in it, only the checks can tell.
func (f *frozenTests) configures(file string, found []verify.Finding) bool {
	above := func(test string) bool { return path.Dir(file) == "." || strings.HasPrefix(test, path.Dir(file)+"/") }
	if !slices.ContainsFunc(f.files, above) {
		return false
	}
	if _, manifest := project.FormatOf(file); !manifest && slices.ContainsFunc(runner.Settings(), func(s runner.Section) bool { return s.In(file) }) {
		return true
	}
	return slices.ContainsFunc(found, func(finding verify.Finding) bool {
		return finding.Kind == verify.KindRunnerConfig && finding.Path == file
	})
}
