// Package php plans installs with Composer.
package php

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/versions"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

const (
	manifestName = "composer.json"
	// condaExtensions are the optional extensions that conda-forge's PHP has, and that a host's often lacks.
	condaExtensions = "bcmath curl dom gmp intl mbstring pdo_pgsql pdo_sqlite simplexml soap sodium sqlite3 xml xmlwriter xsl zip"

	// getComposer is for the machines that lack it, since conda-forge does too.
	getComposer = `! command -v composer >/dev/null || exit 0
phar=https://getcomposer.org/download/latest-2.x/composer.phar
mkdir -p "$NOMARMY_DEPS/php/bin" && cd "$NOMARMY_DEPS/php/bin"
` + install.Fetch + `fetch "$phar" composer "$phar.sha256"
chmod +x composer`
)

// Ecosystem returns the PHP ecosystem.
func Ecosystem() install.Ecosystem {
	return install.Ecosystem{
		Programs: "php composer phpunit pest paratest artisan phpstan psalm phpcs behat .php .phar", Scripts: manifestName,
		Plan: plan, Tests: tests, Declares: install.Declares(project.Packagist),
	}
}

// A composed is the project in dir.
type composed struct {
	dir string
	project.Composer
}

// projects lists the outermost projects, and those inside them that the contract names.
func projects(r install.Request) (all []composed) {
	var dirs []string
	for _, dir := range files.Dirs(r.Wanted(manifestName)) {
		if install.Innermost(dirs, dir) == "" || r.Names(dir) && !project.IsVendored(path.Join(dir, manifestName)) {
			parsed, _ := project.ParseComposer(r.Read(path.Join(dir, manifestName)))
			dirs, all = append(dirs, dir), append(all, composed{dir, parsed})
		}
	}
	return all
}

func plan(r install.Request) install.Plan {
	p := install.Plan{
		Env:    map[string]string{"COMPOSER_NO_INTERACTION": "1", "COMPOSER_ALLOW_SUPERUSER": "1", "COMPOSER_FUND": "0", "COMPOSER_NO_AUDIT": "1"},
		RunEnv: map[string]string{"COMPOSER_DISABLE_NETWORK": "1"},
		Path:   []string{sandbox.DepsDir + "/php/bin"},
	}
	all := install.Chosen(r, projects(r), func(c composed) string { return c.dir })
	// One sandbox has one PHP, so the outermost project decides.
	p.Require(append(all, composed{dir: "."})[0].toolchain(r))
	p.Add(install.Step{Name: "install composer", Manager: install.Composer, Phase: install.Tooling, Dir: ".", Script: getComposer})
	for i, c := range all {
		paths := []string{path.Join(c.dir, manifestName), path.Join(c.dir, "composer.lock")}
		for _, pattern := range c.Paths {
			paths = append(paths, r.Glob(".", path.Join(c.dir, pattern, manifestName))...)
		}
		// A vendor folder in the tree would hide the list of what was installed, so that is kept apart.
		list, kept := shell.Folder(path.Join(cmp.Or(c.Config["vendor-dir"], "vendor"), "composer")), fmt.Sprintf(`"$NOMARMY_DEPS/php/%d"`, i)
		// A test that needs a missing extension fails by itself. Plugins run, so this is never a download that could be given credentials.
		p.Add(install.Step{Name: "composer install", Manager: install.Composer, Phase: install.Build, Dir: c.dir, Inputs: r.Inputs(paths...),
			Script: `COMPOSER_CACHE_DIR="$NOMARMY_CACHE/composer" composer install --no-progress --no-scripts --no-autoloader --ignore-platform-req='ext-*'
mkdir -p ` + kept + " && cp " + list + "/installed.* " + kept})
		p.Setup = append(p.Setup, shell.In(c.dir, "mkdir -p "+list+" && cp "+kept+"/* "+list+" && composer dump-autoload --ignore-platform-req='ext-*'"))
	}
	return p
}

var tildeMinor = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`~\s*(\d+\.\d+)($|[^.\d])`) })

// asRange rewrites Composer's constraint, in which ~8.1 allows 8.2 and one bar means "or".
func asRange(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "||", "|"), "|", "||")
	return tildeMinor().ReplaceAllString(text, "^$1$2")
}

// toolchain is a PHP that the project and all its locked packages allow, with the extensions that they ask for.
func (c composed) toolchain(r install.Request) sandbox.Tool {
	locked, _ := project.ParseComposerLock(r.Read(path.Join(c.dir, "composer.lock")))
	pin, _ := r.Pin(c.dir, "php", ".php-version")
	allowed, ranges := versions.Parse(">=7"), []string{pin}
	var extensions []string
	for _, manifest := range append([]project.Composer{c.Composer}, locked...) {
		ranges = append(ranges, asRange(manifest.Require["php"]))
		for extension := range strings.FieldsSeq(condaExtensions) {
			if manifest.Require["ext-"+extension]+manifest.RequireDev["ext-"+extension] != "" && !slices.Contains(extensions, extension) {
				extensions = append(extensions, extension)
			}
		}
	}
	for _, text := range slices.Compact(append(ranges[:1], slices.Sorted(slices.Values(ranges[1:]))...)) {
		if both := allowed.And(versions.Parse(text)); both != nil {
			allowed = both
		}
	}
	tool := sandbox.Tool{Name: "php " + allowed.String(), Check: allowed.Check("php -r 'echo PHP_VERSION;'"), Conda: allowed.OfMajor("php", 8, 7)}
	for _, extension := range extensions {
		tool.Name, tool.Check = tool.Name+", "+extension, tool.Check+" && php --ri "+extension+" >/dev/null"
	}
	return tool
}

func tests(r install.Request) (commands []string) {
	for _, c := range projects(r) {
		bin := cmp.Or(c.Config["bin-dir"], path.Join(cmp.Or(c.Config["vendor-dir"], "vendor"), "bin"))
		runner, arguments := "phpunit", []string{"--log-junit", "junit.xml"}
		if c.RequireDev["pestphp/pest"] != "" {
			runner = "pest"
		}
		switch {
		case r.First(c.dir, "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml") != "":
		case len(r.Glob(c.dir, "tests/**/*Test.php")) > 0:
			arguments = append(arguments, "tests")
		default:
			continue
		}
		commands = append(commands, shell.In(c.dir, shell.Folder(path.Join(bin, runner))+" "+shell.Quote(arguments...)))
	}
	return commands
}
