package project

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// A Container is a service of a CI job or of a compose file.
type Container struct {
	Image string
	// Options are the arguments that GitHub gives to docker create.
	Options string
	Env     map[string]string
	Ports   []string
	// Built is set where the image is built from the repository.
	Built bool
}

// ImageName is the last name of an image, without its registry, tag and digest.
func (c Container) ImageName() string {
	image, _, _ := strings.Cut(c.Image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return name
}

// ComposeServices lists the services of a compose file, as written. A file that is not YAML has none.
func ComposeServices(text []byte) map[string]Container {
	var root yaml.Node
	if yaml.Unmarshal(text, &root) != nil {
		return nil
	}
	return containersOf(valueAt(&root, "services"))
}

// containersOf reads services by name, or a list of them, which are then named after their images.
func containersOf(n *yaml.Node) map[string]Container {
	all := map[string]Container{}
	for name, service := range pairs(n) {
		all[name] = containerOf(service)
	}
	if n.Kind == yaml.SequenceNode {
		for _, service := range n.Content {
			c := containerOf(unaliased(service))
			all[cmp.Or(valueAt(service, "alias").Value, c.ImageName())] = c
		}
	}
	return all
}

func containerOf(n *yaml.Node) Container {
	c := Container{
		Image: cmp.Or(n.Value, valueAt(n, "image").Value, valueAt(n, "name").Value), Options: valueAt(n, "options").Value,
		Ports: scalars(valueAt(n, "ports")), Built: !valueAt(n, "build").IsZero(),
	}
	for _, key := range []string{"env", "environment", "variables"} {
		c.Env = overlaid(c.Env, variablesOf(valueAt(n, key)))
	}
	return c
}

// variablesOf reads a mapping, or a list of NAME=value.
func variablesOf(n *yaml.Node) map[string]string {
	all := map[string]string{}
	for name, value := range pairs(n) {
		if value.Kind == yaml.ScalarNode {
			all[name] = value.Value
		}
	}
	if n.Kind == yaml.SequenceNode {
		for _, item := range scalars(n) {
			if name, value, ok := strings.Cut(item, "="); ok {
				all[name] = value
			}
		}
	}
	return all
}

func unaliased(n *yaml.Node) *yaml.Node {
	switch {
	case n.Kind == yaml.AliasNode:
		return n.Alias
	case n.Kind == yaml.DocumentNode && len(n.Content) > 0:
		return n.Content[0]
	}
	return n
}

// pairs yields a mapping's entries, those that it merges in with "<<" before its own. Anything else has none.
func pairs(n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	var content []*yaml.Node
	n = unaliased(n)
	if n.Kind == yaml.MappingNode {
		content = n.Content
	}
	for pair := range slices.Chunk(content, 2) {
		if merged := unaliased(pair[1]); pair[0].Value == "<<" && merged.Kind == yaml.MappingNode {
			content = slices.Concat(merged.Content, content)
			break
		}
	}
	return func(yield func(string, *yaml.Node) bool) {
		for pair := range slices.Chunk(content, 2) {
			if !yield(pair[0].Value, unaliased(pair[1])) {
				return
			}
		}
	}
}

// valueAt follows keys through nested mappings. What is missing is an empty node.
func valueAt(n *yaml.Node, keys ...string) *yaml.Node {
	for _, wanted := range keys {
		found := &yaml.Node{}
		for key, value := range pairs(n) {
			if key == wanted {
				found = value
			}
		}
		n = found
	}
	return n
}

// scalars reads a list of texts, or a single one.
func scalars(n *yaml.Node) (texts []string) {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	for _, item := range items {
		if item.Kind == yaml.ScalarNode {
			texts = append(texts, item.Value)
		}
	}
	return texts
}

// onlyScalar looks through lists and mappings of one item, as in `rules: [{when: never}]`.
func onlyScalar(n *yaml.Node) string {
	for len(n.Content) == 1 || n.Kind == yaml.MappingNode && len(n.Content) == 2 {
		n = n.Content[len(n.Content)-1]
	}
	return n.Value
}
