package registry

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A source is where a lockfile says that a package comes from.
type source struct{ name, place string }

// sourcesOf lists every place that a lockfile could fetch from. What is no release of a registry counts as git.
func sourcesOf(lock project.NodeLock) (sources []source) {
	for _, entry := range lock.Entries {
		foreign := strings.Contains(entry.Resolved, ":") && entry.Resolved != "root:" && !localPlace().MatchString(entry.Resolved)
		if entry.Repository || foreign || !plainSpec().MatchString(entry.Spec) {
			sources = append(sources, source{entry.Name, "git:"})
		}
		for _, place := range entry.Places {
			sources = append(sources, source{cmp.Or(entry.Package, entry.Name), place})
		}
	}
	return sources
}

var (
	// gitPlace matches the ways to name a repository, and the archives that managers treat as one.
	gitPlace = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|@)(git[+:@]|ssh:|github:|gitlab:|bitbucket:|gist:)|\.git(#|$)|` +
			`://((www\.|codeload\.|gist\.)?github\.com|bitbucket\.org|gitlab\.com/(?:[^a]|a[^p]|ap[^i]))`)
	})
	// localPlace matches a version, an alias or a path.
	localPlace = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((file|link|npm|workspace):)?[^:]*$`)
	})
)

func (r routes) checkLock(file sandbox.File) error {
	lock, err := project.ParseNodeLock(file.Path, file.Data)
	if err != nil {
		return refuse(file.Path, "%v, so it cannot be checked", err)
	}
	for _, s := range sourcesOf(lock) {
		switch u := webAddress(s.place); {
		case !strings.Contains(s.place, ":") && !strings.HasPrefix(s.place, "//"):
		case gitPlace().MatchString(s.place) || u == nil && (!localPlace().MatchString(s.place) || s.place[0] == '/'):
			return refuseSource(file.Path, s.name)
		case u != nil && !r.mayFetch(s.name, u):
			return refuse(file.Path, "it fetches %s from another address than its registry's", s.name)
		}
	}
	return nil
}

// mayFetch reports whether a package may come from an address. Yarn and bun
// pick a credential by the package's name, wherever the request goes.
func (r routes) mayFetch(name string, u *url.URL) bool {
	if r.exposes(u) {
		return false
	}
	if r.has(u) && (r.manager == NPM || r.manager == PNPM) {
		return true
	}
	homes, scoped := r.homes(name)
	// All but bun take a public address to mean the default registry.
	if public := u.Host == "registry.npmjs.org" || u.Host == "registry.yarnpkg.com"; public && !scoped && r.manager != Bun {
		return true
	}
	return !slices.ContainsFunc(homes, func(home *url.URL) bool { return r.has(home) && origin(home) != origin(u) })
}

// homes lists the registries that a manager may take for the package's own.
func (r routes) homes(name string) (homes []*url.URL, scoped bool) {
	if scope, _, _ := strings.Cut(name, "/"); strings.HasPrefix(scope, "@") {
		if homes = slices.Clone(r.project[scope]); r.registries[scope] != nil {
			homes = append(homes, r.registries[scope])
		}
	}
	if len(homes) > 0 {
		return homes, true
	}
	return append(slices.Clone(r.project[""]), cmp.Or(r.fallback(), webAddress(publicNPM))), false
}
