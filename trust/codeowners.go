package trust

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/trust/internal/owners"
	"github.com/nomarmy/nomarmy/verify"
)

// codeownersPlaces gives where GitHub and GitLab look. For each, the first file that exists holds.
func codeownersPlaces() [][]string {
	return [][]string{{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"}, {".gitlab/CODEOWNERS"}}
}

func codeownersFiles() []string { return slices.Concat(codeownersPlaces()...) }

func ownedPaths(ctx context.Context, change *verify.Change) (findings []verify.Finding, _ error) {
	if !change.Contract.Trust.Codeowners || len(change.Files) == 0 {
		return nil, nil
	}
	found := false
	for _, places := range codeownersPlaces() {
		if name, rules, err := readCodeowners(change.Trusted, places); name != "" {
			findings, found = append(findings, ownedIn(ctx, change, name, rules, err)...), true
		}
	}
	if !found {
		message := "the contract sets trust.codeowners, but none of these exists: " + strings.Join(codeownersFiles(), ", ")
		findings = append(findings, verify.Finding{Kind: verify.KindCodeowners, Level: verify.Info, Message: message})
	}
	return findings, ctx.Err()
}

// ownedIn applies the file of that name, which was read with an error or none.
func ownedIn(ctx context.Context, change *verify.Change, name string, rules owners.Rules, unread error) (findings []verify.Finding) {
	report := func(level verify.Level, path string, line int, identity, message string) {
		findings = append(findings, verify.Finding{Kind: verify.KindCodeowners, Level: level, Path: path, Line: line, Identity: identity, Message: message})
	}
	if unread != nil {
		report(verify.Human, name, 0, "unread", "any changed file may have an owner, since this one cannot be understood: "+unread.Error())
	}
	for _, rule := range rules {
		if rule.Fault != "" {
			report(verify.Info, name, rule.Line, "", rule.Fault)
		}
	}
	for _, f := range change.Files {
		if ctx.Err() != nil {
			break
		}
		for _, path := range f.Paths() {
			if rule, owned := rules.Owning(path); owned {
				who := strings.Join(rule.Owners, " ")
				report(verify.Human, path, 0, who, fmt.Sprintf("owned by %s (%s:%d)", who, name, rule.Line))
			}
		}
	}
	return findings
}

func readCodeowners(trusted fs.FS, places []string) (string, owners.Rules, error) {
	for _, name := range places {
		data, found, err := readRules(trusted, name)
		if err != nil {
			return name, nil, err
		}
		if found {
			file := verify.NewVersion(name, 0o644, data)
			rules, err := owners.Parse(string(file.Text))
			return name, rules, errors.Join(file.Unread, err)
		}
	}
	return "", nil, nil
}

// readRules tells a missing file from a symlink that leads nowhere, which is an error.
func readRules(tree fs.FS, name string) (data []byte, found bool, err error) {
	if _, err := fs.Lstat(tree, name); errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	data, err = fs.ReadFile(tree, name)
	return data, true, err
}
