package checks

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/verify"
)

// Secrets finds credentials that a change adds: in lines, file names, commit
// messages, files that a later commit replaced, and the worker's report.
func Secrets() verify.Check {
	return verify.Check{Name: "secret", Run: findSecrets}
}

// A leak is a credential and its place. The value never leaves this check.
type leak struct {
	secrets.Match
	value string
	// host follows a password in a URL: the same password for another host is another credential.
	host string
	path string
	line int
	// place completes "a credential is ...".
	place string
	// inTree says that the credential is in a file, where it may have come from the base.
	inTree bool
}

func findSecrets(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	var leaks []leak
	for _, f := range change.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		leaks = append(leaks, fileLeaks(f, "added")...)
	}
	for _, f := range change.Staged {
		leaks = append(leaks, fileLeaks(f, "staged, and git commit would record it although the working file no longer has it")...)
	}
	var findings []verify.Finding
	for _, commit := range change.Commits {
		id := commit.ID[:min(len(commit.ID), 10)]
		leaks = append(leaks, textLeaks("", commit.Message, "in the message of commit "+id)...)
		for _, f := range commit.Superseded {
			leaks = append(leaks, fileLeaks(f, "added by commit "+id+", which a push would carry although a later edit removes it")...)
		}
	}
	leaks = append(leaks, textLeaks("", change.WorkerReport, "in the worker's report")...)
	known, err := secretsInBase(ctx, change, leaks)
	seen := map[[2]string]bool{}
	for _, l := range leaks {
		if key := [2]string{l.path, l.value + l.host}; !seen[key] {
			seen[key] = true
			findings = append(findings, l.finding(l.inTree && known[l.value+l.host]))
		}
	}
	return findings, err
}

func textLeaks(file, text, place string) []leak {
	var leaks []leak
	for _, m := range secrets.Scan(file, text) {
		l := leak{Match: m, value: text[m.Start:m.End], path: file, place: place}
		if m.Rule == "url-password" {
			rest := text[m.End:]
			l.host = rest[:max(strings.IndexAny(rest, ":/?\"' \r\n"), 0)]
		}
		leaks = append(leaks, l)
	}
	return leaks
}

func fileLeaks(f *verify.File, place string) []leak {
	if f.New == nil {
		return nil
	}
	leaks := addedLeaks(f, place)
	if hasZeros(f.New) {
		// In a binary file, UTF-16 is ASCII between zero bytes.
		leaks = append(leaks, textLeaks(f.Path, withoutZeros(f.New.Data), place)...)
	} else if bytes.HasPrefix(f.New.Data, []byte("\xff\xfe")) || bytes.HasPrefix(f.New.Data, []byte("\xfe\xff")) {
		// A byte-order mark in front of plain text would garble it.
		leaks = append(leaks, textLeaks(f.Path, string(f.New.Data), place)...)
	}
	if secrets.KeyStore(f.Path) && len(f.New.Data) > 0 {
		leaks = append(leaks, leak{Match: secrets.Match{Rule: "pkcs12-file", Generic: true}, value: string(f.New.Data), path: f.Path, place: place})
	}
	for i := range leaks {
		leaks[i].inTree = true
	}
	if f.Status != verify.Modified {
		for _, l := range textLeaks(f.Path, f.Path, "in the file's name") {
			if f.Old == nil || !strings.Contains(f.Old.Path, l.value) {
				leaks = append(leaks, l)
			}
		}
	}
	return leaks
}

func hasZeros(v *verify.Version) bool { return bytes.IndexByte(v.Text, 0) >= 0 }

func withoutZeros(data []byte) string { return string(bytes.ReplaceAll(data, []byte{0}, nil)) }

// addedLeaks scans the added lines with enough context to see a name on the
// line before, or the marker of a key whose body was replaced.
func addedLeaks(f *verify.File, place string) []leak {
	if len(f.Hunks) == 0 {
		return nil
	}
	const contextLines = 64
	text := f.New.Text
	line, start := 1, 0
	for ; line < f.Hunks[0].New.Start-contextLines; line++ {
		start += bytes.IndexByte(text[start:], '\n') + 1
	}
	last, end := f.Hunks[len(f.Hunks)-1].New, start
	for n := line; n < last.Start+last.Count+contextLines && end < len(text); n++ {
		next, _, _ := bytes.Cut(text[end:], []byte("\n"))
		end = min(end+len(next)+1, len(text))
	}
	window, done := string(text[start:end]), 0
	var leaks []leak
	for _, l := range textLeaks(f.Path, window, place) {
		line += strings.Count(window[done:l.Start], "\n")
		l.line, done = line, l.Start
		if f.Adds(line, line+strings.Count(l.value, "\n")) {
			leaks = append(leaks, l)
		}
	}
	return leaks
}

// secretsInBase says which of the values the base already holds.
func secretsInBase(ctx context.Context, change *verify.Change, leaks []leak) (map[string]bool, error) {
	// Past this many, the rest count as new: each costs a pass over the base's files.
	const maxLookups = 500
	parts := map[string][]string{}
	var words []string
	for _, l := range leaks {
		if _, listed := parts[l.value+l.host]; l.inTree && !listed && len(parts) < maxLookups {
			parts[l.value+l.host] = secretParts(l)
			if word := longestSecretWord(l.value); word != "" && l.Rule != "pkcs12-file" {
				words = append(words, word)
			}
		}
	}
	known := map[string]bool{}
	if len(parts) == 0 {
		return known, nil
	}
	look := func(text string) {
		for value, pieces := range parts {
			known[value] = known[value] || !slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(text, piece) })
		}
	}
	for _, f := range change.Files {
		if f.Old != nil {
			look(string(f.Old.Text))
			if hasZeros(f.Old) {
				look(withoutZeros(f.Old.Data))
			}
		}
	}
	if len(words) == 0 {
		return known, nil
	}
	paths, err := change.Old.Search(ctx, nil, words...)
	for _, path := range paths {
		if data, err := fs.ReadFile(change.Old, path); err == nil {
			look(string(data))
		}
	}
	return known, err
}

// secretParts is what a file must hold to have the credential already. A key
// may be indented anew, and a short password is only known with its login.
func secretParts(l leak) []string {
	switch l.Rule {
	case "private-key":
		return strings.Fields(l.value)
	case "url-password":
		return []string{":" + l.value + l.host}
	case "connection-string-password":
		if len(l.value) < 12 {
			return []string{"=" + l.value}
		}
	}
	return []string{l.value}
}

func longestSecretWord(value string) string {
	longest := ""
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}) {
		if len(word) > len(longest) && len(word) >= 6 && len(word) <= 256 {
			longest = word
		}
	}
	return longest
}

func (l leak) finding(inBase bool) verify.Finding {
	level, what := verify.Blocked, "a credential"
	if l.Generic {
		level, what = verify.Review, "a likely credential"
		if l.path != "" && verify.Classify(l.path) == verify.Test {
			level = verify.Info
		}
	}
	message := fmt.Sprintf("%s (%s) is %s", what, l.Rule, l.place)
	if l.Public {
		level, message = verify.Info, fmt.Sprintf("a key that is public by design (%s) is %s", l.Rule, l.place)
	}
	if inBase {
		level, message = verify.Info, fmt.Sprintf("%s (%s) that the base already holds is moved or copied here", what, l.Rule)
	}
	return verify.Finding{
		Kind: verify.KindSecret, Level: level, Path: secrets.Redact(l.path), Line: l.line,
		Message: message, Identity: cmp.Or(l.Identity, l.Rule) + " " + opaqueIdentity(l.value),
	}
}

// opaqueIdentity tells findings apart by text that may hold a credential, without holding it.
func opaqueIdentity(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", digest[:16])
}
