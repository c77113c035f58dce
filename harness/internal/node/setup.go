package node

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// chores are lifecycle commands that tests do not need, and that want a real clone or the network.
var chores = []string{
	"husky", "simple-git-hooks", "lefthook", "only-allow", "git config", "pre-commit install", "is-ci", "pinst",
	"playwright install", "opencollective", "vp config",
}

// setup finishes in the tree what an install without sources could not.
func (p workspace) setup(r install.Request, needs map[string]need) (commands []string) {
	if script := p.relink(); script != "" && p.manager.name != install.YarnBerry {
		commands = append(commands, script)
	}
	if script := p.linkBins(); script != "" {
		commands = append(commands, script)
	}
	for _, m := range p.dependenciesFirst() {
		for _, script := range p.lifecycle(r, m) {
			switch command := shell.In(m.dir, script); needs[m.dir] {
			case certain:
				commands = append(commands, command)
			case possible:
				// If the tests do need this member, they fail and say so.
				commands = append(commands, "("+command+") || echo "+shell.Quote("going on without the install scripts of "+m.dir))
			case unused:
			}
		}
	}
	return commands
}

var lifecycleEvents = []string{"preinstall", "install", "postinstall", "prepare"}

// lifecycle lists the commands that installing a package from its sources would run, each with the project's own manager.
func (p workspace) lifecycle(r install.Request, m manifest) (commands []string) {
	if m.Scripts["install"] == "" && m.Scripts["preinstall"] == "" && r.First(m.dir, "binding.gyp") != "" {
		// --force gets npm past a devEngines that names another manager.
		commands = append(commands, headers+"npm exec --offline --force -c 'node-gyp rebuild'")
	}
	run, events := p.manager.command()+" run ", lifecycleEvents
	switch p.manager.name {
	case install.NPM:
		run += "--ignore-scripts " // That leaves out only the pre and post scripts, which have their own turn.
	case install.PNPM:
		run = "pnpm --config.enable-pre-post-scripts=false run "
	case install.Yarn, install.Bun:
		if needed(m.Scripts["install"]) {
			events = []string{"install", "prepare"} // These two always run a script's pre and post scripts.
		}
	}
	for _, event := range events {
		if script := m.Scripts[event]; needed(script) && event == "install" {
			commands = append(commands, headers+p.manager.preamble()+run+event)
		} else if needed(script) {
			commands = append(commands, p.manager.preamble()+run+event)
		}
	}
	return commands
}

func needed(script string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(script, func(c rune) bool { return strings.ContainsRune("&|;", c) }), func(part string) bool {
		part = strings.TrimSpace(part)
		isChore := slices.ContainsFunc(chores, func(chore string) bool { return strings.Contains(part, chore) })
		return part != "" && part != "true" && part != "exit 0" && !isChore
	})
}

// relink replaces the copies that all managers but npm make of file: folders, which had no sources then.
func (p workspace) relink() string {
	var lines []string
	dirs := map[string]bool{}
	for _, m := range p.packages() {
		dirs[m.dir] = true
	}
	for _, m := range p.packages() {
		dependencies := m.dependencies()
		for _, name := range slices.Sorted(maps.Keys(dependencies)) {
			target, byPath := strings.CutPrefix(dependencies[name], "file:")
			if target = path.Join(m.dir, target); !byPath || !dirs[target] || strings.Contains(name, "..") {
				continue
			}
			for _, dir := range files.Shallowest([]string{p.dir, m.dir}) {
				lines = append(lines, "relink "+shell.Quote("./"+path.Join(dir, "node_modules", name), "./"+target))
			}
		}
	}
	if lines == nil {
		return ""
	}
	// pnpm keeps a package's own dependencies beside its copy.
	return `set -e
relink() {
	[ -e "$1" ] || return 0
	copy=$(realpath "$1") real=$(realpath "$2")
	[ "$copy" != "$real" ] || return 0
	if [ ! -e "$real/node_modules" ]; then
		case $copy in
		*/.pnpm/* | */.bun/*) ln -s "${copy%/node_modules/*}/node_modules" "$real/node_modules" ;;
		*) [ ! -d "$copy/node_modules" ] || cp -a "$copy/node_modules" "$real" ;;
		esac
	fi
	rm -rf "$copy" && ln -s "$real" "$copy"
}
` + strings.Join(lines, "\n")
}

// linkBins links the commands of the repository's own packages, which managers pass over when the file is missing.
func (p workspace) linkBins() string {
	var lines []string
	binDir := path.Join(p.dir, "node_modules/.bin")
	for _, m := range p.packages()[1:] {
		bins := m.bins()
		for _, name := range slices.Sorted(maps.Keys(bins)) {
			lines = append(lines, fmt.Sprintf("ln -sf %s; [ ! -f %[2]s ] || chmod +x %[2]s",
				shell.Quote("./"+files.Rel(binDir, bins[name]), "./"+path.Join(binDir, name)), shell.Folder(bins[name])))
		}
	}
	if lines == nil {
		return ""
	}
	return "mkdir -p " + shell.Folder(binDir) + "\n" + strings.Join(lines, "\n")
}
