package scan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// A Drift is one way in which a contract and its repository disagree.
type Drift struct {
	// Key is the place in the contract, such as verification.quick.
	Key     string `json:"key"`
	Message string `json:"message"`
}

type drifts []Drift

func (d *drifts) add(key, format string, args ...any) {
	if drift := (Drift{key, fmt.Sprintf(format, args...)}); !slices.Contains(*d, drift) {
		*d = append(*d, drift)
	}
}

// Drift compares the contract that [Repository] was given with the repository. It lists what the
// contract names and is gone, and the tests, requirements, services and bundles that it has missed.
// Policies and trust rules are the owner's choice, and never drift.
func (s *Survey) Drift() []Drift {
	d := drifts{}
	var used []call
	for _, name := range sorted(s.current.Verification) {
		for _, command := range s.current.Verification[name].Commands {
			used = append(used, s.checkCommand(&d, "verification."+name, command)...)
		}
	}
	for _, command := range s.current.Environment.Setup {
		s.checkCommand(&d, "environment.setup", command)
	}
	s.checkCoverage(&d, used)
	s.checkRequirements(&d)
	s.checkServices(&d)
	return d
}

func (s *Survey) checkCommand(d *drifts, key, command string) []call {
	all := s.followAll(".", command)
	for _, c := range all {
		if gone := s.gone(c); gone != "" {
			d.add(key, "%s", gone)
		}
	}
	return all
}

// gone says what the call needs and the tree lacks, or is "". It passes over what a build may make first.
func (s *Survey) gone(c call) string {
	script, file := c.script(), path.Join(c.Dir, c.scriptFile())
	switch {
	case strings.ContainsAny(c.Dir+file, "$*"):
	case len(s.repo.Below(c.Dir)) == 0:
		if c.tests() {
			return "runs tests in " + c.Dir + ", which is gone"
		}
	case script != "" && !strings.Contains(c.Text, " -") && !strings.Contains(script, "."):
		// Yarn and pnpm also run an installed program by its name.
		if !s.hasScript(c) && (c.Has("run") || script == "test" || strings.Contains(script, ":")) {
			return fmt.Sprintf("runs the script %q, which %s lacks", script, path.Join(c.Dir, "package.json"))
		}
	case c.scriptFile() != "" && !s.repo.Has(file):
		if top, _, _ := strings.Cut(c.scriptFile(), "/"); !slices.Contains([]string{"dist", "build", "out", "lib"}, top) {
			return "runs " + file + ", which is gone"
		}
	}
	return ""
}

// scriptFile is the repository's script that the call runs directly, or "".
func (c call) scriptFile() string {
	file := c.Words[0]
	if slices.Contains([]string{"sh", "bash", "node", "python", "python3"}, file) && len(c.Words) > 1 {
		file = c.Words[1]
	}
	if naming.Among(path.Ext(file), ".sh .py .js .mjs .cjs") && !path.IsAbs(file) && !project.IsVendored(file) {
		return file
	}
	return ""
}

// checkCoverage looks for an ecosystem's tests, or a bundle, that no profile runs.
func (s *Survey) checkCoverage(d *drifts, used []call) {
	// A script that leads to no known runner may run anything.
	opaque := slices.ContainsFunc(used, func(c call) bool {
		return !c.tests() && (c.scriptFile() != "" && !packs(c.scriptFile()) || naming.Among(c.Words[0], "make just task"))
	})
	for _, u := range s.suites {
		covers := func(c call) bool {
			inDir := func(inner shell.Call) bool {
				return inner.Dir == u.dir || u.dir != "." && strings.Contains(inner.Text, u.dir)
			}
			sameLanguage := c.form.Sources == u.sources || c.script() != "" && naming.Among(".js", u.sources)
			return sameLanguage && (u.covers(u.sources, c.Dir) && c.tests() && c.Dir != "." || inDir(c.Call) || slices.ContainsFunc(c.reached, inDir))
		}
		if u.sources != "" && !opaque && !slices.ContainsFunc(used, covers) {
			d.add("verification", "no profile runs these tests: %s", way{tests: u.chosen.tests})
		}
	}
	if bundle, found := s.Contract.Verification[bundleProfile]; found && s.current.Verification[bundleProfile].Commands == nil {
		build := shell.Calls(".", bundle.Commands[0])
		if !slices.ContainsFunc(used, func(c call) bool { return slices.Equal(c.Words, build[len(build)-1].Words) }) {
			d.add("verification", "no profile builds the bundle: %s", bundle.Commands[0])
		}
	}
}

func (s *Survey) checkRequirements(d *drifts) {
	const key = "environment.python.requirements"
	listed := slices.Clone(s.current.Environment.Python.Requirements)
	for i, file := range listed {
		listed[i] = path.Clean(file)
		if !s.repo.Has(listed[i]) {
			d.add(key, "lists %s, which is gone", file)
		}
	}
	for _, file := range s.Contract.Environment.Python.Requirements {
		if len(listed) > 0 && !slices.Contains(listed, file) {
			d.add(key, "does not list %s", file)
		}
	}
}

func (s *Survey) checkServices(d *drifts) {
	environment := s.current.Environment
	file := path.Clean(environment.Compose.File)
	if environment.Compose.File != "" && !s.repo.Has(file) {
		d.add("environment.compose.file", "names %s, which is gone", file)
	}
	declared, defined := map[string]bool{}, s.composeServices(file)
	for _, name := range sorted(environment.Services) {
		service := environment.Services[name]
		declared[name], declared[service.Service] = true, true
		if _, found := defined[service.Service]; service.Source == config.SourceCompose && s.repo.Has(file) && !found {
			d.add("environment.services."+name, "names the service %q, which %s lacks", service.Service, file)
		}
		found := s.Contract.Environment.Services[name]
		standsIn := service.Image == plainerImages[service.Port] && project.Container{Image: found.Image}.ImageName() != service.Image
		if service.Image != "" && found.Image != "" && found.Image != service.Image && !standsIn {
			d.add("environment.services."+name, "uses %s, where CI uses %s", service.Image, found.Image)
		}
	}
	for _, name := range sorted(s.Contract.Environment.Services) {
		// A trial drops the services that it cannot start.
		if !declared[name] && (len(declared) == 0 || plainerImages[s.Contract.Environment.Services[name].Port] != "") {
			d.add("environment.services", "does not declare the service %q", name)
		}
	}
}
