package node

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// jestCache is the folder of CacheDir that holds jest's transformed files.
const jestCache = "jest"

// readsOtherFiles reports whether a package is a transform whose output depends on more than the file that jest keys it by.
func readsOtherFiles(name string) bool {
	return slices.ContainsFunc([]string{"ts-jest", "jest-preset-angular", "macro", "preval", "inline", "codegen", "graphql", "relay", "vue", "svelte"},
		func(part string) bool { return strings.Contains(name, part) })
}

// warmJest lets the runs start with the base's files transformed. jest keys each by its content, and not by the transforms' own code and
// settings. So each sandbox hashes those, and uses the cache only under that name.
func (p workspace) warmJest(r install.Request, plan *install.Plan) {
	calls := r.Calls("jest")
	for _, m := range p.packages() {
		if slices.ContainsFunc(m.All(""), func(d project.Dependency) bool { return readsOtherFiles(d.Name) }) {
			return
		}
	}
	if len(calls) == 0 || slices.Contains(plan.Carry, jestCache) {
		return
	}
	settings := r.Find("*jest*.{js,cjs,mjs,ts,json}", "babel.config.*", ".babelrc*", ".swcrc", "tsconfig*.json", ".browserslistrc")
	for _, m := range p.packages() {
		settings = append(settings, r.Mentioned(m.dir, []string{path.Join(m.dir, manifestName)}, ".js", ".cjs")...)
	}
	settings = append(settings, r.Mentioned(p.dir, settings, ".js", ".cjs", ".mjs", ".ts", "/index.js")...)
	settings = append(settings, r.Find(manifestName, path.Base(p.lockfile))...)
	// jest's folder is named after the user's number, in base 36.
	link := `key=$({ node -v; sha256sum -- ` + shell.Quote(files.Shallowest(settings)...) + ` 2>&1; } | sha256sum | cut -c1-32)
cache="$NOMARMY_CACHE/` + jestCache + `"
mkdir -p "$cache/$key" && ln -sfn "$cache/$key" "$(node -p 'path.join(os.tmpdir(), "jest_" + process.getuid().toString(36))')" || true`
	warm := link + "\n" + `find "$cache" -mindepth 1 -maxdepth 1 ! -name "$key" -exec rm -rf {} +` + "\n"
	for _, call := range calls {
		// No test has such a name, so the files load and none runs.
		command := p.manager.exec(shell.Quote(append([]string{"jest"}, call.Args...)...)) + ` -t '^\b$'`
		line := "(" + shell.In(call.Dir, "timeout 120 "+command) + ")\n"
		if !call.Selective && !strings.Contains(warm, line) {
			warm += line
		}
	}
	// The map of files goes by their dates and sizes, and the other holds results.
	plan.Warm = append(plan.Warm, warm+`rm -rf "$cache/$key"/haste-map-* "$cache/$key"/perf-cache-*`)
	plan.Setup, plan.Carry = append(plan.Setup, link), append(plan.Carry, jestCache)
}
