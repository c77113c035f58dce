package git

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

// sealingFilters are parts of the names of filters that encrypt.
var sealingFilters = []string{"crypt", "sops", "secret", "vault", "seal", "gpg", "agenix"}

// sealed reports whether git would store a file under its filter as something that has nothing in common
// with what is on disk, as git-crypt does. Without running the filter, an edit cannot be told from a touch.
func (s *Store) sealed(file Entry, filter string) bool {
	if filter == "" || filter == "lfs" {
		return false
	}
	root, err := os.OpenRoot(s.repo.WorkTree)
	if err != nil {
		return false
	}
	defer root.Close()
	info, err := root.Lstat(file.Path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if slices.ContainsFunc(sealingFilters, func(part string) bool { return strings.Contains(strings.ToLower(filter), part) }) {
		return true
	}
	if file.Mode == 0 || info.Size() > maxRead {
		return false
	}
	stored, storedErr := s.Blob(file.ID, maxRead)
	onDisk, err := root.ReadFile(file.Path)
	return err == nil && storedErr == nil && looksEncrypted(stored) && !shareALine(stored, onDisk)
}

// looksEncrypted is true for binary data, and for its armour: long lines without a space.
func looksEncrypted(data []byte) bool {
	const shortestArmour = 32
	for line := range bytes.Lines(data) {
		if len(line) > shortestArmour && !bytes.Contains(line, []byte(" ")) {
			return true
		}
	}
	return !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0
}

func shareALine(a, b []byte) bool {
	lines := map[string]bool{}
	for line := range bytes.Lines(a) {
		lines[string(bytes.TrimSpace(line))] = true
	}
	delete(lines, "")
	for line := range bytes.Lines(b) {
		if lines[string(bytes.TrimSpace(line))] {
			return true
		}
	}
	return false
}

// defines reports whether the repository's settings define a filter, which the command has switched off.
func (c Command) defines(filter string) bool {
	return slices.Contains(c.Config, "filter."+filter+".clean=")
}
