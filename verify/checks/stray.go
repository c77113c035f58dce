package checks

import (
	"context"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
)

// StrayFiles finds new backups, editor files and leftovers of a patch or merge.
func StrayFiles() verify.Check {
	return verify.Check{Name: "stray-file", Run: func(_ context.Context, change *verify.Change) ([]verify.Finding, error) {
		var findings []verify.Finding
		for _, f := range change.Files {
			if f.Status != verify.Added && f.Status != verify.Renamed {
				continue
			}
			if reason := strayReason(change, f); reason != "" {
				findings = append(findings, verify.Finding{
					Kind: verify.KindStrayFile, Level: verify.Review, Path: f.Path, Identity: "stray", Message: "the new file looks like " + reason,
				})
			}
		}
		return findings, nil
	}}
}

var (
	strayName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:\.(?:bak|bkp|backup|orig|rej|old|save|tmp)(?:[._-]?\d[\d._-]*)?|~)$|^\..+\.sw[m-p]$|^#.+#$|^\.#|` +
			`(?-i:[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d+)|^(?:\.DS_Store|nohup\.out|Thumbs\.db)$`)
	})
	// strayCopyMark is what people add to a name when they copy a file.
	strayCopyMark = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:[ ._-]+(?:bak|bkp|backup|orig|original|old|copy|new|fixed|tmp|temp|broken|prev|disabled)[ _-]?\d*| ?\(\d\))(\.[^.]+)?$|^(?:copy of |(?:old|backup|orig)[_-])`)
	})
)

// inFixtureFolder reports whether a file is sample data or someone else's code.
func inFixtureFolder(file string) bool { return project.IsFixture(file) || project.IsVendored(file) }

func strayReason(change *verify.Change, f *verify.File) string {
	dir, name := path.Split(f.Path)
	if f.Old != nil && strayName().MatchString(path.Base(f.Old.Path)) {
		return ""
	}
	fixture := inFixtureFolder(f.Path)
	if strayName().MatchString(name) {
		// A fixture may have any name, unless it backs up a file that was already there.
		if _, err := fs.Stat(change.Old, dir+strayName().ReplaceAllString(name, "")); fixture && err != nil {
			return ""
		}
		return "a backup, or a leftover of an editor, patch or merge"
	}
	if ext := path.Ext(name); dir == "" && (ext == ".patch" || ext == ".diff") {
		return "a patch that was left behind"
	}
	original := dir + strayCopyMark().ReplaceAllString(name, "$1")
	if original == f.Path || fixture {
		return ""
	}
	// db_backup.py beside db.py may be a feature, so the content decides.
	if data, err := fs.ReadFile(change.Old, original); err == nil && mostlyCopied(string(f.New.Text), string(data)) {
		return "a copy of " + original
	}
	return ""
}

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
	return total > 0 && shared*100 >= total*60
}
