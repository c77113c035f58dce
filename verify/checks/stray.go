package checks

import (
	"context"
	"path"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/rules"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

// StrayFiles finds new backups, editor files, build output and leftovers of a patch or merge.
func StrayFiles() verify.Check {
	return verify.Check{Name: "stray-file", Run: func(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
		findings, err := rules.Builtin(ctx, change, verify.KindStrayFile)
		named := map[string]bool{}
		for i := range findings {
			findings[i].Identity, named[findings[i].Path] = "stray", true
		}
		for _, f := range change.Files {
			if original := copiedFrom(change, f); original != "" && !named[f.Path] {
				findings = append(findings, verify.Finding{
					Kind: verify.KindStrayFile, Level: verify.Review, Path: f.Path, Identity: "stray", Message: "the new file looks like a copy of " + original,
				})
			}
		}
		return findings, err
	}}
}

var (
	// backupMark is what tools add to the name of a backup, and copyMark what people add when they copy a file.
	backupMark = settings.Pattern(`(?i)(?:\.(?:bak|bkp|backup|orig|rej|old|save|tmp)[\d._-]*|~)$`)
	copyMark   = settings.Pattern(`(?i)(?:[ ._-]+(?:bak|bkp|backup|orig|original|old|copy|new|fixed|tmp|temp|broken|prev|disabled)[ _-]?\d*| ?\(\d\))` +
		`(\.[^.]+)?$|^(?:copy of |(?:old|backup|orig)[_-])`)
)

// inFixtureFolder reports whether a file is sample data or someone else's code.
func inFixtureFolder(file string) bool { return project.IsFixture(file) || project.IsVendored(file) }

// copiedFrom names the file of the base that a new one is a copy of, if any.
func copiedFrom(change *verify.Change, f *verify.File) string {
	if f.Status != verify.Added && f.Status != verify.Renamed {
		return ""
	}
	dir, name := path.Split(f.Path)
	// A fixture may have any name, unless it backs up a file that was already there.
	if inFixtureFolder(f.Path) {
		if original := dir + backupMark().ReplaceAllString(name, ""); original != f.Path && source.Exists(change.Old, original) {
			return original
		}
		return ""
	}
	// db_backup.py beside db.py may be a feature, so the content decides.
	original := dir + copyMark().ReplaceAllString(name, "$1")
	if original != f.Path && mostlyCopied(string(f.New.Text), source.Read(change.Old, original)) {
		return original
	}
	return ""
}

// copiedShare is the share of its lines that a copy has from its original.
const copiedShare = 0.6

// mostlyCopied reports whether most of the lines of text are lines of original.
func mostlyCopied(text, original string) bool {
	known := map[string]bool{}
	for line := range strings.Lines(original) {
		known[strings.TrimSpace(line)] = true
	}
	shared, total := 0, 0
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) > 3 {
			total++
			if known[line] {
				shared++
			}
		}
	}
	return total > 0 && float64(shared) >= copiedShare*float64(total)
}
