package project

import (
	"encoding/json"
	"strings"
)

// A Composer is a composer.json.
type Composer struct {
	Name, Type          string
	Require, RequireDev map[string]string
	// Scripts holds each script's commands. Config holds the settings that are strings.
	Scripts map[string][]string
	Config  map[string]string
	// Platform is the PHP that dependencies are chosen for, if it is fixed.
	Platform string
	// Namespaces maps each prefix that it loads by PSR-4 or PSR-0, for tests too, to its folders.
	Namespaces map[string][]string
	// Paths are the patterns of the folders that it takes packages from.
	Paths []string
}

// ParseComposer reads a composer.json.
func ParseComposer(data []byte) (Composer, error) {
	o, err := parseJSONObject(data)
	c := Composer{
		Name: o.text("name"), Type: o.text("type"), Require: o.table("require"), RequireDev: o.table("require-dev"),
		Config: o.table("config"), Platform: o.object("config").object("platform").text("php"),
		Scripts: map[string][]string{}, Namespaces: map[string][]string{},
	}
	scripts := o.object("scripts")
	for name := range scripts {
		c.Scripts[name] = scripts.texts(name)
	}
	for _, autoload := range []jsonObject{o.object("autoload"), o.object("autoload-dev")} {
		for _, prefixes := range []jsonObject{autoload.object("psr-4"), autoload.object("psr-0")} {
			for prefix := range prefixes {
				c.Namespaces[prefix] = append(c.Namespaces[prefix], prefixes.texts(prefix)...)
			}
		}
	}
	repositories, named := jsonValue[[]jsonObject](o["repositories"]), o.object("repositories")
	for _, name := range keysInOrder(named) {
		repositories = append(repositories, named.object(name))
	}
	for _, repository := range repositories {
		if repository.text("type") == "path" {
			c.Paths = append(c.Paths, repository.text("url"))
		}
	}
	return c, err
}

func composerManifest(_ string, data []byte) (Manifest, error) {
	c, err := ParseComposer(data)
	m := Manifest{Name: c.Name}
	for i, table := range []map[string]string{c.Require, c.RequireDev} {
		for _, name := range keysInOrder(table) {
			// The rest are PHP itself and its extensions.
			if strings.Contains(name, "/") {
				m.Dependencies = append(m.Dependencies, Dependency{Name: name, Version: table[name], Dev: i > 0})
			}
		}
	}
	return m, err
}

// ParseComposerLock returns the manifests of the packages that a composer.lock holds.
func ParseComposerLock(data []byte) (packages []Composer, err error) {
	o, err := parseJSONObject(data)
	for _, key := range []string{"packages", "packages-dev"} {
		for _, raw := range jsonValue[[]json.RawMessage](o[key]) {
			c, _ := ParseComposer(raw)
			packages = append(packages, c)
		}
	}
	return packages, err
}

func composerLockManifest(_ string, data []byte) (m Manifest, err error) {
	packages, err := ParseComposerLock(data)
	for _, c := range packages {
		m.Dependencies = append(m.Dependencies, Dependency{Name: c.Name, Indirect: true})
	}
	return m, err
}
