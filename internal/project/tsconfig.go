package project

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// maxExtends bounds a chain of configs, and so ends a cycle.
const maxExtends = 8

// A TSConfig is what a tsconfig.json or jsconfig.json, with those that it extends, says about imports.
type TSConfig struct {
	// BaseURL is a folder from the repository's root, or "" if none is set.
	BaseURL string
	// References are the config files of the projects that it refers to.
	References []string
	// Partial is set if it, or one that it extends, is faulty or not in the repository.
	Partial bool

	paths    jsonObject
	pathsDir string
	dir      string
}

// ReadTSConfig reads a config and those that it extends.
func ReadTSConfig(read Reader, file string) TSConfig {
	c := TSConfig{dir: path.Dir(file)}
	own := c.add(read, file, map[string]bool{})
	for _, reference := range jsonValue[[]jsonObject](own["references"]) {
		target := besideFile(file, reference.text("path"))
		if path.Ext(target) != ".json" {
			target = path.Join(target, "tsconfig.json")
		}
		c.References = append(c.References, target)
	}
	return c
}

func (c *TSConfig) add(read Reader, file string, seen map[string]bool) jsonObject {
	data, err := withoutComments(read(file))
	if err != nil || seen[file] || len(seen) > maxExtends {
		c.Partial = c.Partial || !seen[file]
		return nil
	}
	seen[file] = true
	o := jsonValue[jsonObject](data)
	for _, parent := range o.texts("extends") {
		if parent = besideFile(file, parent); read(parent) == nil {
			parent += ".json"
		}
		c.add(read, parent, seen)
	}
	options := o.object("compilerOptions")
	if options["baseUrl"] != nil {
		c.BaseURL = c.from(path.Dir(file), options.text("baseUrl"))
	}
	if options["paths"] != nil {
		c.paths, c.pathsDir = options.object("paths"), path.Dir(file)
	}
	return o
}

func (c *TSConfig) from(dir, target string) string {
	if rest, found := strings.CutPrefix(target, "${configDir}"); found {
		return path.Join(c.dir, rest)
	}
	return path.Join(dir, target)
}

// Aliased lists the paths, from the repository's root, that an entry of "paths" maps an import to. The closest entry comes first.
func (c *TSConfig) Aliased(module string) (paths []string) {
	aliases := keysInOrder(c.paths)
	fixed := func(alias string) int { return strings.Index(alias+"_*", "*") }
	slices.SortStableFunc(aliases, func(a, b string) int { return fixed(b) - fixed(a) })
	for _, alias := range aliases {
		prefix, suffix, wild := strings.Cut(alias, "*")
		rest, starts := strings.CutPrefix(module, prefix)
		rest, ends := strings.CutSuffix(rest, suffix)
		if !starts || !ends || !wild && rest != "" {
			continue
		}
		for _, target := range c.paths.texts(alias) {
			paths = append(paths, c.from(cmp.Or(c.BaseURL, c.pathsDir), strings.Replace(target, "*", rest, 1)))
		}
	}
	return paths
}

// Candidates is [TSConfig.Aliased], and then the import's place under BaseURL.
func (c *TSConfig) Candidates(module string) []string {
	paths := c.Aliased(module)
	if c.BaseURL != "" {
		paths = append(paths, path.Join(c.BaseURL, module))
	}
	return paths
}
