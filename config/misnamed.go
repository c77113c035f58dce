package config

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// RefuseMisnamed is for a tree without a contract. It gives an error if a file at the
// root looks meant as one, since its rules would otherwise be ignored without a word.
func RefuseMisnamed(tree fs.FS) error {
	entries, _ := fs.ReadDir(tree, ".") // a tree that cannot be listed has no such file
	for _, entry := range entries {
		if !entry.IsDir() && nearMiss(entry.Name()) {
			return fmt.Errorf("%s is not read: rename it to %s, or name it with --config", entry.Name(), ContractFiles()[0])
		}
	}
	return nil
}

func nearMiss(file string) bool {
	const slips = 2
	name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(file)), ".txt")
	stem := strings.Trim(strings.TrimSuffix(name, path.Ext(name)), "._")
	if name == ".nomarmy" || name == ".nomarmyrc" {
		return true
	}
	stem = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(stem, ".config"), ".yml"), ".yaml")
	// Without the dot, nomarmy.json is more likely a report.
	isSettings := slices.Contains([]string{".yml", ".yaml", ".yam", ".ym"}, path.Ext(name)) ||
		strings.HasPrefix(name, ".") && slices.Contains([]string{".json", ".toml"}, path.Ext(name))
	return isSettings && strings.HasPrefix(stem, "n") && levenshtein.ComputeDistance(stem, "nomarmy") <= slips
}
