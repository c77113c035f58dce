package registry

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
)

// noGit hides git, since every manager prepares a git dependency by running its scripts.
const noGit = `mkdir "$HOME/bin" && printf '#!/bin/sh\nexit 1\n' >"$HOME/bin/git" && chmod +x "$HOME/bin/git"
export PATH="$HOME/bin:$PATH"
`

func (c *Credentials) nodeSetup(d Download, all []sandbox.File) (setup, error) {
	routes, err := c.routes(d, all)
	if err != nil {
		return setup{}, err
	}
	locked := false
	for _, file := range d.Inputs {
		if project.IsNodeLock(file.Path) {
			locked, err = true, routes.checkLock(file)
		} else if path.Base(file.Path) == "package.json" {
			err = checkManifest(file)
		}
		if err != nil {
			return setup{}, err
		}
	}
	if !locked && d.Manager != NPM {
		return setup{}, refuse(path.Join(d.Dir, "package.json"), "%s needs a committed lockfile, or what it fetches cannot be checked", d.Manager)
	}
	// Variables win over every file, and reach the managers that a manager starts.
	s := setup{script: npmrc.linkAs(".npmrc") + noGit, env: map[string]string{
		"npm_config_ignore_scripts": "true", "npm_config_script_shell": "/bin/false", "npm_config_git": "/bin/false",
		"npm_config_ignore_pnpmfile": "true", "npm_config_manage_package_manager_versions": "false",
		"pnpm_config_ignore_pnpmfile": "true", "pnpm_config_manage_package_manager_versions": "false",
		"pnpm_config_ignore_scripts": "true", "pnpm_config_script_shell": "/bin/false", "pnpm_config_git": "/bin/false",
		"YARN_IGNORE_PATH": "1", "YARN_IGNORE_SCRIPTS": "true",
	}}
	if u := routes.fallback(); u != nil {
		for _, name := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY", "pnpm_config_registry"} {
			s.env[name] = u.String()
		}
	}
	return s, nil
}

// routes says which registries one install may ask for a package.
type routes struct {
	npmLogins
	manager Manager
	// project holds the registries that the project's own files name, by scope, the outermost first.
	project map[string][]*url.URL
}

func (c *Credentials) routes(d Download, all []sandbox.File) (routes, error) {
	r := routes{npmLogins: c.npm, manager: d.Manager, project: map[string][]*url.URL{}}
	all = slices.SortedStableFunc(slices.Values(all), func(a, b sandbox.File) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	for _, file := range all {
		if dir := path.Dir(file.Path); dir != "." && !strings.HasPrefix(d.Dir+"/", dir+"/") {
			continue
		}
		for _, s := range registrySettings(file) {
			scope, isRegistry := s.scope()
			u := webAddress(s.value)
			if !isRegistry || u == nil {
				continue
			}
			if own := r.registries[scope]; scope != "" && own != nil && r.has(own) && origin(own) != origin(u) {
				return r, refuse(file.Path, "it sends %s to another host than the declared .npmrc does", scope)
			}
			if r.exposes(u) {
				return r, refuse(file.Path, "it names a registry by a port or scheme that its credential is not declared for")
			}
			r.project[scope] = append(r.project[scope], u)
		}
	}
	return r, nil
}

func registrySettings(file sandbox.File) (settings []setting) {
	switch path.Base(file.Path) {
	case ".npmrc":
		settings = readNpmrc(asText(file.Data))
	case ".yarnrc":
		settings = readYarnrc(asText(file.Data))
	case "bunfig.toml":
		settings, _ = readBunfig(file) // Vet has refused a faulty one.
	}
	return settings
}

// fallback is the registry of packages whose scope has none, or nil for the machine's own.
func (r routes) fallback() *url.URL {
	var innermost *url.URL
	if named := r.project[""]; len(named) > 0 {
		innermost = named[len(named)-1]
	}
	return cmp.Or(r.registries[""], innermost)
}

// exposes reports whether a request could take a credential to another port, or unencrypted, without the operator's say.
func (r routes) exposes(u *url.URL) bool {
	for _, own := range r.registries {
		if origin(own) == origin(u) {
			return false
		}
	}
	return r.has(u) && (cleartext(u) || !slices.ContainsFunc(r.hosts, func(host *url.URL) bool { return host.Host == u.Host }))
}

var (
	// pinnedManager matches a packageManager field that names a release, and not an address.
	pinnedManager = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(npm|pnpm|yarn|bun)@[\^~]?\d[\w.+-]*$`)
	})
	// plainSpec matches a version, range or tag, of any name in a registry, or a place in the repository.
	plainSpec = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(((npm|jsr):)(@[\w.~-]+/)?[\w.~-]*@?)?[\w .*|<>=^~+-]*$|^\$[@\w./-]+$|^(workspace|catalog|file|` +
			`link):[^:]*$|^\.\.?/[^:]*$`)
	})
)

func checkManifest(file sandbox.File) error {
	manifest, err := project.ParsePackageJSON(file.Data)
	if err != nil {
		return refuse(file.Path, "it is not valid JSON, so it cannot be checked")
	}
	// A manager may act on values of any shape, so each is checked as it was written.
	fields := map[string]any{}
	for key, raw := range manifest.Fields {
		var value any
		_ = json.Unmarshal(raw, &value) // It was just parsed.
		fields[key] = value
	}
	if named, set := fields["packageManager"]; set {
		if text, _ := named.(string); !pinnedManager().MatchString(text) {
			return refuse(file.Path, "packageManager has to name a release, such as pnpm@10.4.1")
		}
	}
	pnpm, _ := fields["pnpm"].(map[string]any)
	if err := checkPNPMSettings(file.Path, pnpm); err != nil {
		return err
	}
	return checkSpecs(file.Path, fields["dependencies"], fields["devDependencies"], fields["optionalDependencies"],
		fields["peerDependencies"], fields["overrides"], fields["resolutions"], fields["catalog"], fields["catalogs"])
}

// checkSpecs checks tables, of any depth, whose strings say where packages come from.
func checkSpecs(place string, tables ...any) error {
	for _, table := range tables {
		entries, _ := table.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			spec, _ := entries[name].(string)
			if !plainSpec().MatchString(spec) {
				return refuseSource(place, name)
			}
			if leaves(path.Dir(place), spec) {
				return refuse(place, "%s comes from a path outside the repository", name)
			}
			if err := checkSpecs(place, entries[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// leaves reports whether a dependency names a folder outside the repository, which a manager would copy in.
func leaves(dir, spec string) bool {
	target := spec[strings.Index(spec, ":")+1:]
	return strings.HasPrefix(target, "/") || strings.HasPrefix(target, "~/") || !fs.ValidPath(path.Join(dir, target))
}

func refuseSource(place, name string) error {
	return refuse(place, "%s comes from git or an address: publish it to a registry", name)
}
