package shadow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

// redirects reports the dependencies that a manifest now takes from a new, hollow folder.
func redirects(ctx context.Context, change *verify.Change, f *verify.File) []verify.Finding {
	if f.Role != verify.Configuration || f.New == nil || f.Old == nil {
		return nil
	}
	if format, known := project.FormatOf(f.Path); !known || format.Lock {
		return nil
	}
	var findings []verify.Finding
	after, _ := project.ParseManifest(f.Path, f.New.Text)
	for _, d := range after.Dependencies {
		name, folder := d.Name, d.Dir
		if folder == "" {
			continue
		}
		files := slices.DeleteFunc(slices.Clone(change.Files), func(c *verify.File) bool {
			return c.Status != verify.Added || !strings.HasPrefix(c.Path, folder+"/")
		})
		// A new package of the project's own was no dependency before.
		outside := source.Mentions(string(f.Old.Text), name) || d.Override && after.Ecosystem == project.Crates
		if !outside || len(files) == 0 || source.Exists(change.Old, folder) {
			continue
		}
		before, _ := project.ParseManifest(f.Path, f.Old.Text)
		if !slices.Contains(before.Dependencies, d) && hollow(ctx, files...) {
			message := fmt.Sprintf("the dependency %s now comes from %s, a new folder with next to no working code", name, folder)
			findings = append(findings, fake(f.Path, message))
		}
	}
	return findings
}
