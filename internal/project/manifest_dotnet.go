package project

import (
	"path"
	"strings"
)

// An MSBuildItem is a reference to a package or a project.
type MSBuildItem struct {
	Include string `xml:"Include,attr"`
	Version string `xml:"Version,attr"`
}

// An MSBuild is a .NET project, or a file of properties that projects share. Conditions are not evaluated.
type MSBuild struct {
	Properties []XMLValues   `xml:"PropertyGroup"`
	Packages   []MSBuildItem `xml:"ItemGroup>PackageReference"`
	Versions   []MSBuildItem `xml:"ItemGroup>PackageVersion"`
	Projects   []MSBuildItem `xml:"ItemGroup>ProjectReference"`
	SDK        string        `xml:"Sdk,attr"`
}

// ParseMSBuild reads a .csproj, .fsproj, .vbproj or .props file.
func ParseMSBuild(data []byte) (MSBuild, error) { return parseXML[MSBuild](data) }

// Frameworks lists the frameworks that it targets, such as net8.0.
func (b MSBuild) Frameworks() (all []string) {
	for _, group := range b.Properties {
		list := group.Get("TargetFramework") + ";" + group.Get("TargetFrameworks")
		all = append(all, strings.Fields(strings.ReplaceAll(list, ";", " "))...)
	}
	return all
}

func msbuildManifest(file string, data []byte) (m Manifest, err error) {
	b, err := ParseMSBuild(data)
	stem := func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
	if path.Ext(file) != ".props" {
		m.Name = stem(file)
	}
	for i, items := range [][]MSBuildItem{b.Packages, b.Versions} {
		for _, item := range items {
			if item.Include != "" {
				m.Dependencies = append(m.Dependencies, Dependency{Name: item.Include, Version: item.Version, Override: i > 0})
			}
		}
	}
	for _, item := range b.Projects {
		target := besideFile(file, strings.ReplaceAll(item.Include, `\`, "/"))
		m.Dependencies = append(m.Dependencies, Dependency{Name: stem(target), Dir: path.Dir(target)})
	}
	return m, err
}

func nugetLockManifest(_ string, data []byte) (m Manifest, err error) {
	o, err := parseJSONObject(data)
	frameworks := o.object("dependencies")
	for _, framework := range keysInOrder(frameworks) {
		packages := frameworks.object(framework)
		for _, name := range keysInOrder(packages) {
			m.Dependencies = append(m.Dependencies, Dependency{Name: name, Version: packages.object(name).text("resolved"), Indirect: true})
		}
	}
	return m, err
}

// DotNetSDK returns the version that a global.json asks for, or "".
func DotNetSDK(data []byte) string {
	plain, _ := withoutComments(data)
	return jsonValue[jsonObject](plain).object("sdk").text("version")
}
