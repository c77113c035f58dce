package suitediff

import (
	"bytes"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

var (
	// keyedSnapshots hold one entry for each test, so that a new test adds lines.
	keyedSnapshots = []string{".snap", ".ambr"}
	snapshotWords  = strings.Fields("snapshots snapshot snap golden goldens expected approved verified want stdout stderr ambr")
)

// isSnapshot reports whether a file holds a test's expected output.
func isSnapshot(file string) bool {
	if project.Collected(file) == project.ByName || verify.Classify(file) != verify.Test {
		return false
	}
	return path.Ext(file) == ".out" || setOf(naming.Words(file)).hasAny(snapshotWords)
}

// snapshots reports the expected outputs that were edited or deleted.
func (c *comparison) snapshots() {
	// owners are the stems of the changed tests and inputs, and folders where the changed tests stand.
	owners, folders := set{}, set{}
	supported := false // by a change to code that is no test, such as a sample application
	for _, f := range c.change.Files {
		if f.Role == verify.Test && !isSnapshot(f.Path) && f.Old != nil {
			if project.Collected(f.Path) < project.ByName {
				supported = supported || f.Old.Facts(c.ctx) != nil && editsCode(f.Old.Facts(c.ctx), f.New.Facts(c.ctx))
				owners[stem(f.Path)] = true
			} else if slices.ContainsFunc(f.Hunks, func(h verify.Hunk) bool { return h.Old.Count > 0 }) {
				owners[stem(f.Path)], folders[path.Dir(f.Path)] = true, true
			}
		}
	}
	for _, f := range c.change.Files {
		if f.Old == nil || !isSnapshot(f.Old.Path) || !altersExpectation(f) {
			continue
		}
		finding := snapshotFinding(f)
		if len(c.production.edits()) == 0 && !supported && !owners[stem(f.Path)] && (f.New != nil || !folders[path.Dir(path.Dir(f.Path))]) {
			finding.Level = verify.Review
			finding.Message += ", with no production change to explain it"
		}
		c.add(finding)
	}
}

func snapshotFinding(f *verify.File) verify.Finding {
	finding := verify.Finding{Kind: verify.KindTestWeakened, Level: verify.Info, Path: f.Path, Identity: "snapshot"}
	if f.New == nil {
		finding.Message = "the expected output was deleted"
		return finding
	}
	finding.Message = "the expected output was edited"
	if len(f.Hunks) > 0 && !f.New.Binary() {
		finding.Line = max(f.Hunks[0].New.Start, 1)
		finding.Message += fmt.Sprintf(": `%s` became `%s`", firstLine(f.RemovedLines()), firstLine(f.AddedLines()))
		finding.Identity = finding.Message
	}
	return finding
}

func altersExpectation(f *verify.File) bool {
	if f.New == nil {
		return true
	}
	if bytes.Equal(bytes.Join(bytes.Fields(f.Old.Data), nil), bytes.Join(bytes.Fields(f.New.Data), nil)) {
		return false
	}
	if !slices.Contains(keyedSnapshots, path.Ext(f.Path)) {
		return true
	}
	before, after := entries(f.Old.Text), entries(f.New.Text)
	return len(difference(before, after, func(entry string) string { return entry })) > 0
}

// entries splits a Jest, Vitest, syrupy or insta snapshot, and leaves out its header.
func entries(text []byte) []string {
	if header, ok := bytes.CutPrefix(text, []byte("---\n")); ok {
		_, text, _ = bytes.Cut(header, []byte("\n---\n"))
	}
	var all []string
	var entry strings.Builder
	for line := range strings.Lines(string(text) + "\n# name: end") {
		if strings.HasPrefix(line, "exports[") || strings.HasPrefix(line, "# name:") {
			all = append(all, strings.TrimSpace(entry.String()))
			entry.Reset()
		}
		if len(all) > 0 || !strings.HasPrefix(line, "// ") && !strings.HasPrefix(line, "# serializer") {
			entry.WriteString(line)
		}
	}
	return all
}

func firstLine(lines iter.Seq[verify.Line]) string {
	for line := range lines {
		return source.Clip(string(line.Text))
	}
	return ""
}
