// Package dependencies finds package names that may be invented or misspelt.
package dependencies

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

// shortestName is the length below which most names are one slip from another.
const shortestName = 5

// Lookalikes reports each new dependency that is one slip away from a declared or a very common one.
func Lookalikes(_ context.Context, change *verify.Change) ([]verify.Finding, error) {
	var findings []verify.Finding
	for _, f := range change.Files {
		added, kept := newDependencies(f)
		format, _ := project.FormatOf(f.Path)
		common := ecosystemOf(format.Ecosystem).common
		for _, name := range added {
			normal := format.Ecosystem.Normal(name)
			known := slices.Concat(kept, strings.Fields(common))
			i := slices.IndexFunc(known, func(other string) bool { return isSlip(normal, format.Ecosystem.Normal(other)) })
			isCommon := naming.Among(normal, common) || naming.Among(unversioned(normal), common)
			if i < 0 || isCommon || lockedAround(change.Old, f.Path, format.Ecosystem, func(d string) bool { return d == name }) {
				continue
			}
			finding := suspect(f.Path, name, fmt.Sprintf("the new dependency %s is one slip away from %s", name, known[i]))
			for line := range f.AddedLines() {
				if finding.Line == 0 && strings.Contains(string(line.Text), name[strings.LastIndexByte(name, ':')+1:]) {
					finding.Line = line.Number
				}
			}
			findings = append(findings, finding)
		}
	}
	return findings, nil
}

func suspect(file, name, message string) verify.Finding {
	return verify.Finding{Kind: verify.KindDependencySuspect, Level: verify.Review, Path: file, Identity: name, Message: message}
}

// newDependencies lists the packages that a manifest newly takes from a registry, and those that it already had.
func newDependencies(f *verify.File) (added, kept []string) {
	format, known := project.FormatOf(f.Path)
	if !known || format.Lock || f.New == nil || project.IsFixture(f.Path) || project.IsVendored(f.Path) {
		return nil, nil
	}
	// A faulty manifest still declares what can be read of it.
	now, _ := project.ParseManifest(f.Path, f.New.Data)
	var before project.Manifest
	if f.Old != nil {
		before, _ = project.ParseManifest(f.Old.Path, f.Old.Data)
	}
	had := map[string]bool{}
	for _, d := range before.Dependencies {
		had[format.Ecosystem.Normal(d.Name)] = true
	}
	for _, d := range now.Dependencies {
		switch {
		case d.Dir != "" || d.Indirect || d.Override || strings.HasPrefix(d.Version, "workspace:"):
		case had[format.Ecosystem.Normal(d.Name)]:
			kept = append(kept, d.Name)
		case d.Package != "":
			added = append(added, d.Package)
		default:
			added = append(added, d.Name)
		}
	}
	return added, kept
}

// isSlip reports whether one name is the other with a letter added, dropped, replaced or swapped.
// A version at the end makes no slip, and neither does a difference below an owner's name, which nobody else can publish under.
func isSlip(name, other string) bool {
	a, b := unversioned(name), unversioned(other)
	if a == b || len(b) < shortestName || max(len(a)-len(b), len(b)-len(a)) > 1 || owner(a) != "" && owner(a) == owner(b) {
		return false
	}
	if len(a) == len(b) {
		for i := range len(a) - 1 {
			if a[:i]+a[i+1:i+2]+a[i:i+1]+a[i+2:] == b {
				return true
			}
		}
	}
	return levenshtein.ComputeDistance(a, b) == 1
}

func unversioned(name string) string {
	return strings.TrimSuffix(strings.TrimRight(name, "0123456789"), "/v")
}

func owner(name string) string { return name[:max(strings.LastIndexAny(name, "/:"), 0)] }

// lockedAround reports whether a lockfile above a file holds a package that matches.
func lockedAround(tree verify.Tree, file string, ecosystem project.Ecosystem, match func(name string) bool) bool {
	return slices.ContainsFunc(project.PathsAround(tree, file, ecosystem), func(name string) bool {
		if format, _ := project.FormatOf(name); !format.Lock {
			return false
		}
		lock, _ := project.ParseManifest(name, []byte(source.Read(tree, name))) // what cannot be read provides nothing
		return slices.ContainsFunc(lock.Dependencies, func(d project.Dependency) bool { return match(d.Name) })
	})
}
