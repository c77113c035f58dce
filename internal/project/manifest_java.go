package project

import (
	"cmp"
	"encoding/xml"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

func parseXML[T any](data []byte) (value T, err error) {
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(Text(data), "?")))
	decoder.Entity = xml.HTMLEntity
	// The values that matter here are ASCII in any encoding.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	err = decoder.Decode(&value)
	return value, err
}

// XMLValues are the children of an element whose names are not known beforehand.
type XMLValues struct {
	Children []struct {
		XMLName xml.Name
		Text    string `xml:",chardata"`
	} `xml:",any"`
}

// Get returns the text of the last child with the name, or "".
func (v XMLValues) Get(name string) (text string) {
	for _, child := range v.Children {
		if child.XMLName.Local == name {
			text = strings.TrimSpace(child.Text)
		}
	}
	return text
}

// An Artifact is a dependency, plugin or parent of a POM.
type Artifact struct {
	Group         string    `xml:"groupId"`
	ID            string    `xml:"artifactId"`
	Version       string    `xml:"version"`
	Scope         string    `xml:"scope"`
	Configuration XMLValues `xml:"configuration"`
	// Mavens are the ranges of Maven's releases that the enforcer plugin allows.
	Mavens []string `xml:"executions>execution>configuration>rules>requireMavenVersion>version"`
}

// A POM is a pom.xml, without what it inherits.
type POM struct {
	Artifact
	Parent         Artifact   `xml:"parent"`
	Properties     XMLValues  `xml:"properties"`
	Modules        []string   `xml:"modules>module"`
	Dependencies   []Artifact `xml:"dependencies>dependency"`
	Managed        []Artifact `xml:"dependencyManagement>dependencies>dependency"`
	Plugins        []Artifact `xml:"build>plugins>plugin"`
	ManagedPlugins []Artifact `xml:"build>pluginManagement>plugins>plugin"`
	Distribution   *struct{}  `xml:"distributionManagement"`
	Profiles       []POM      `xml:"profiles>profile"`
}

// ParsePOM reads a pom.xml.
func ParsePOM(data []byte) (POM, error) { return parseXML[POM](data) }

// Expand follows a value that is one property, such as ${java.version}, as far as the POM itself sets it.
func (p POM) Expand(value string) string {
	const maxHops = 4
	for range maxHops {
		name, isProperty := strings.CutPrefix(strings.TrimSpace(value), "${")
		set := p.Properties.Get(strings.TrimSuffix(name, "}"))
		if !isProperty || set == "" {
			break
		}
		value = set
	}
	return strings.TrimSpace(value)
}

// Publishes reports whether the POM is set up to release a library.
func (p POM) Publishes() bool {
	releases := func(plugin Artifact) bool {
		return plugin.ID == "maven-gpg-plugin" || strings.HasPrefix(plugin.ID, "central-publishing")
	}
	return p.Distribution != nil || slices.ContainsFunc(slices.Concat(p.Plugins, p.ManagedPlugins), releases) ||
		slices.ContainsFunc(p.Profiles, POM.Publishes)
}

func pomManifest(_ string, data []byte) (Manifest, error) {
	p, err := ParsePOM(data)
	m := Manifest{Name: p.Expand(cmp.Or(p.Group, p.Parent.Group)) + ":" + p.Expand(p.ID)}
	add := func(artifacts []Artifact, override bool) {
		for _, a := range artifacts {
			m.Dependencies = append(m.Dependencies, Dependency{
				Name: p.Expand(a.Group) + ":" + p.Expand(a.ID), Version: p.Expand(a.Version), Dev: a.Scope == "test", Override: override,
			})
		}
	}
	for _, part := range append([]POM{p}, p.Profiles...) {
		add(part.Dependencies, false)
		add(part.Managed, true)
	}
	return m, err
}

var (
	gradleComment    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*(//.*|/\*(?s:.*?)\*/)`) })
	gradleCoordinate = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(\w*)[\s(]*(?:["']([\w.-]+):([\w.-]+)(?::([^"'\s]*))?["']|` +
			`group\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)["'])`)
	})
	gradleJava = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(JavaLanguageVersion\.of\(|jvmToolchain\(|(?:source|target)Compatibility\s*=?|release(?:\s*=|\.set\())` +
			`\s*(?:JavaVersion\.VERSION_|["'])?(?:1[._])?(\d+)`)
	})
)

// A Gradle is what the literals of a build script say. The script is a program, so it may do more.
type Gradle struct {
	Dependencies []Dependency
	// Toolchain is the JDK that it demands, and Release the Java that it compiles for. Each may be "".
	Toolchain, Release string
	// Publishes is set if it applies a plugin for libraries.
	Publishes bool
}

// ParseGradle reads a build script in Groovy or Kotlin.
func ParseGradle(data []byte) (g Gradle) {
	text := gradleComment().ReplaceAllString(Text(data), "")
	for _, match := range gradleCoordinate().FindAllStringSubmatch(text, -1) {
		name := match[2] + match[5] + ":" + match[3] + match[6]
		g.Dependencies = append(g.Dependencies, Dependency{Name: name, Version: match[4], Dev: strings.HasPrefix(match[1], "test")})
	}
	for _, match := range gradleJava().FindAllStringSubmatch(text, -1) {
		if strings.HasPrefix(match[1], "J") || strings.HasPrefix(match[1], "jvm") {
			g.Toolchain = cmp.Or(g.Toolchain, match[2])
		} else {
			g.Release = cmp.Or(g.Release, match[2])
		}
	}
	g.Publishes = strings.Contains(text, "java-library") || strings.Contains(text, "maven-publish")
	return g
}

func gradleManifest(_ string, data []byte) (Manifest, error) {
	return Manifest{Dependencies: ParseGradle(data).Dependencies}, nil
}

func gradleCatalogManifest(_ string, data []byte) (m Manifest, err error) {
	catalog, err := parseTOML[struct{ Libraries tomlTable }](data)
	for _, alias := range keysInOrder(catalog.Libraries) {
		coordinate, _ := catalog.Libraries[alias].(string)
		if fields, isTable := catalog.Libraries[alias].(map[string]any); isTable {
			module, _ := fields["module"].(string)
			group, _ := fields["group"].(string)
			name, _ := fields["name"].(string)
			coordinate = cmp.Or(module, group+":"+name)
		}
		m.Dependencies = append(m.Dependencies, mavenCoordinate(coordinate))
	}
	return m, err
}

func mavenCoordinate(text string) Dependency {
	group, rest, _ := strings.Cut(text, ":")
	artifact, version, _ := strings.Cut(rest, ":")
	return Dependency{Name: group + ":" + artifact, Version: version}
}

func gradleLockManifest(_ string, data []byte) (m Manifest, err error) {
	for line := range strings.Lines(Text(data)) {
		if coordinate, _, _ := strings.Cut(line, "="); line[0] != '#' && strings.Contains(coordinate, ":") {
			d := mavenCoordinate(coordinate)
			d.Indirect = true
			m.Dependencies = append(m.Dependencies, d)
		}
	}
	return m, nil
}
