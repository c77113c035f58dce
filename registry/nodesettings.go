package registry

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/sandbox"
)

// harmlessSettings shape the installed tree, or matter only to other commands.
// None names a program, a place to write to, a proxy or a certificate. They are
// spelt in lower case without hyphens, since .npmrc and YAML differ in that.
const harmlessSettings = ` access allowbuilds alloweddeprecatedversions allownonappliedpatches allowunusedpatches alwaysauth audit
auditconfig auditlevel auto autoinstallpeers before binlinks catalog catalogmode catalogs childconcurrency cleanupunusedcatalogs color commithooks
dangerouslyallowallbuilds dedupedirectdeps dedupeinjecteddeps dedupepeerdependents dev disableselfupdatecheck email enableprepostscripts
enginestrict exact excludelinksfromlockfile fetchretries fetchretryfactor fetchretrymaxtimeout fetchretrymintimeout fetchtimeout
foregroundscripts frozenlockfile fund gitchecks gittagversion hoist hoistpattern hoistworkspacepackages ignoredbuiltdependencies
ignoredoptionaldependencies ignoreengines ignoreoptional ignorescripts ignoreworkspacecycles ignoreworkspacerootcheck include
includeworkspaceroot injectworkspacepackages installlinks installstrategy lastupdatecheck legacypeerdeps linker linkworkspacepackages
lockfile lockfileincludetarballurl lockfileversion loglevel maxsockets message minimumreleaseage minimumreleaseageexclude
minimumreleaseageexcludes minreleaseage networkconcurrency networktimeout neverbuiltdependencies nodelinker noprogress omit
onlybuiltdependencies optional overrides packageextensions packagelock packagemanagerstrict packages patcheddependencies peer
peerdependencyrules preferdedupe preferfrozenlockfile preferoffline preferworkspacepackages production progress provenance
publichoistpattern purelockfile recursiveinstall resolutionmode resolvepeersfromworkspaceroot save saveexact saveprefix savetextlockfile
saveworkspaceprotocol shamefullyhoist sharedworkspacelockfile shellemulator sideeffectscache signgittag strictdepbuilds
strictpeerdependencies strictpeerdeps supportedarchitectures tagversionprefix trustpolicy trustpolicyexclude unsafeperm updateconfig
updatenotifier verifydepsbeforerun versiongitmessage versiongittag versiontagprefix workspaceconcurrency workspacesexperimental `

func harmless(key string) bool {
	if strings.HasPrefix(key, "-") {
		return false
	}
	key = strings.ToLower(strings.NewReplacer("-", "", "_", "", "[]", "").Replace(key))
	// Install scripts read these, to find their binaries, and run without credentials.
	forScripts := slices.ContainsFunc([]string{"mirror", "binarysite", "binaryhost", "cdnurl"},
		func(end string) bool { return strings.HasSuffix(key, end) })
	return madeOf(key, alphanumerics) && (forScripts || slices.Contains(strings.Fields(harmlessSettings), key))
}

func refuseSetting(place, key string) error {
	if !madeOf(key, alphanumerics+"-_.[]") || len(key) > 40 {
		key = "there"
	}
	return refuse(place, "the setting %s is not among those known to run no code and move no credential", key)
}

// vetNodeFile checks a file that a Node package manager would take settings or code from.
func vetNodeFile(file sandbox.File) (data []byte, err error) {
	switch name := path.Base(file.Path); {
	case name == ".npmrc":
		return vetLines(file, readNpmrc(asText(file.Data)))
	case name == ".yarnrc":
		return vetLines(file, readYarnrc(asText(file.Data)))
	case name == "bunfig.toml":
		_, err = readBunfig(file)
	case name == "pnpm-workspace.yaml":
		var settings map[string]any
		if yaml.Unmarshal(file.Data, &settings) != nil {
			return nil, refuse(file.Path, "it is not valid YAML, so it cannot be checked")
		}
		err = checkPNPMSettings(file.Path, settings)
	case strings.HasPrefix(name, ".pnpmfile."):
		err = refuse(file.Path, "pnpm would run it")
	case name == ".env" || strings.HasPrefix(name, ".env."):
		err = refuse(file.Path, "bun would take settings from it")
	}
	return file.Data, err
}

// vetLines drops a project's own logins, which name a variable that a step
// lacks and would hide the operator's.
func vetLines(file sandbox.File, settings []setting) (kept []byte, err error) {
	for i, s := range settings {
		place := fmt.Sprintf("%s:%d", file.Path, i+1)
		_, isRegistry := s.scope()
		_, _, isLogin := s.login()
		switch {
		case s.key == "" || isLogin || strings.HasSuffix(s.key, "always-auth"):
			continue
		case isRegistry && !plainAddress(s.value):
			return nil, refuse(place, "a registry needs a plain HTTPS address, without a variable, user or password")
		case !isRegistry && !harmless(s.key):
			return nil, refuseSetting(place, s.key)
		}
		kept = append(kept, s.line...)
	}
	return kept, nil
}

// readYarnrc gives a flag, such as --install.frozen-lockfile, its bare name.
func readYarnrc(text string) (all []setting) {
	for line := range strings.Lines(text) {
		s := setting{line: line}
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
			s.key, s.value = cmp.Or(strings.Trim(words[0], `":`), `"`), strings.Trim(strings.Join(words[1:], " "), `"`)
			// A flag's value becomes a word of the command, so it could be another flag.
			if flag, isFlag := strings.CutPrefix(s.key, "--"); isFlag && madeOf(s.value, alphanumerics) {
				s.key = cmp.Or(flag[strings.Index(flag, ".")+1:], s.key)
			}
			// Yarn reads further settings from the rest of a line.
			if len(words) > 2 && (strings.Count(line, `"`) != 2 || words[1][0] != '"' || !strings.HasSuffix(words[len(words)-1], `"`)) {
				s.key = `"`
			}
		}
		all = append(all, s)
	}
	return all
}

// readBunfig checks what bun's installer reads, and returns the registries as an .npmrc would name them.
func readBunfig(file sandbox.File) (registries []setting, err error) {
	var tables map[string]any
	if err := decodeTOML(file, &tables); err != nil {
		return nil, err
	}
	install, _ := tables["install"].(map[string]any)
	addresses := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(install)) {
		switch scopes, isTable := install[key].(map[string]any); {
		case key == "registry":
			addresses[key] = install[key]
		case key == "scopes" && isTable:
			for scope, address := range scopes {
				addresses["@"+strings.TrimPrefix(scope, "@")+":registry"] = address
			}
		case !harmless(key) || isTable:
			return nil, refuseSetting(file.Path, "install."+key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(addresses)) {
		if table, _ := addresses[key].(map[string]any); len(table) == 1 {
			addresses[key] = table["url"]
		}
		address, _ := addresses[key].(string)
		if !plainAddress(address) {
			return nil, refuse(file.Path, "a registry needs a plain HTTPS address: its token comes from the declared .npmrc")
		}
		registries = append(registries, setting{key: key, value: address})
	}
	return registries, nil
}

func checkPNPMSettings(place string, settings map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if !harmless(key) {
			return refuseSetting(place, key)
		}
	}
	return checkSpecs(place, settings["overrides"], settings["catalog"], settings["catalogs"], settings["packageExtensions"])
}
