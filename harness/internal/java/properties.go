package java

import (
	"strings"

	"github.com/magiconair/properties"
)

// property returns a value of a .properties file, or "".
func property(text, key string) string {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	all, err := loader.LoadBytes([]byte(text))
	if err != nil {
		return ""
	}
	return strings.TrimSpace(all.GetString(key, ""))
}

// propertyLine spells one entry on one line, whatever the value holds.
func propertyLine(key, value string) string {
	var line strings.Builder
	_, _ = properties.LoadMap(map[string]string{key: value}).Write(&line, properties.UTF8) // a builder takes every write
	return line.String()
}
