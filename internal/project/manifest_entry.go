package project

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// entryPointKeys are the keys of a manifest that decide which code its users get.
func entryPointKeys(file string) []string {
	switch strings.ToLower(path.Base(file)) {
	case "package.json":
		return []string{"main", "module", "browser", "exports", "imports", "bin", "config"}
	case "pyproject.toml":
		return []string{"project.scripts", "project.gui-scripts", "project.entry-points", "tool.poetry.scripts", "tool.poetry.plugins"}
	case "cargo.toml":
		return []string{"features.default"}
	}
	return nil
}

// HasEntryPoints reports whether a file of this name can decide which code a package's users get.
func HasEntryPoints(file string) bool { return entryPointKeys(file) != nil }

// WithEntryPointsOf returns the manifest after, with the entry points of before. It gives nil where those are the same.
func WithEntryPointsOf(file string, before, after []byte) []byte {
	keys := entryPointKeys(file)
	if keys == nil {
		return nil
	}
	decode, encode := parseTOML[map[string]any], toml.Marshal
	if path.Ext(file) == ".json" {
		decode, encode = topLevelJSON, json.Marshal
	}
	old, oldErr := decode(before)
	edited, err := decode(after)
	if oldErr != nil || err != nil || edited == nil {
		return nil
	}
	changed := false
	for _, key := range keys {
		was, name := tableHolding(old, key)
		now, _ := tableHolding(edited, key)
		if now == nil || reflect.DeepEqual(was[name], now[name]) {
			continue
		}
		changed, now[name] = true, was[name]
		if was[name] == nil {
			delete(now, name)
		}
	}
	if data, err := encode(edited); changed && err == nil {
		return data
	}
	return nil
}

// topLevelJSON leaves the values as text, since the order of a package's exports matters.
func topLevelJSON(data []byte) (map[string]any, error) {
	object, err := parseJSONObject(data)
	table := map[string]any{}
	for key, value := range object {
		var compact bytes.Buffer
		_ = json.Compact(&compact, value) // It was just parsed.
		table[key] = json.RawMessage(compact.Bytes())
	}
	return table, err
}

// tableHolding returns the table that holds a dotted key, if there is one, and the key's last part.
func tableHolding(table map[string]any, key string) (map[string]any, string) {
	parts := strings.Split(key, ".")
	for _, part := range parts[:len(parts)-1] {
		table, _ = table[part].(map[string]any)
	}
	return table, parts[len(parts)-1]
}
