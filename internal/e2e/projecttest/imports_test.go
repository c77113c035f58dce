package projecttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/nomarmy/nomarmy"
	root   = "../../.."
)

func run(t testing.TB, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, out, stderr.String())
	}
	return string(out)
}

func within(pkg string, areas ...string) bool {
	return slices.ContainsFunc(areas, func(area string) bool { return strings.HasPrefix(pkg+"/", area+"/") })
}

// listed maps each package, named from the module's root, to the packages that a template gives for it.
func listed(t *testing.T, field string) map[string][]string {
	all := map[string][]string{}
	for line := range strings.Lines(run(t, root, nil, "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...")) {
		words := strings.Fields(strings.ReplaceAll(line, module, "."))
		all[words[0]] = words[1:]
	}
	return all
}

const docker, mcpSDK, treeSitter, kong = "github.com/docker/docker", "github.com/modelcontextprotocol",
	"github.com/smacker", "github.com/alecthomas/kong"

func isPublic(pkg string) bool {
	return !strings.Contains(pkg+"/", "/internal/") && !within(pkg, "./cmd", "./examples")
}

// owner is the public package that a package is, or is private to. It is "" for those that all may import.
func owner(pkg string) string {
	if within(pkg, "./internal") {
		return ""
	}
	public, _, _ := strings.Cut(pkg, "/internal/")
	return public
}

// mayUse lists the public packages that each is built on. It may also depend on what those do.
var mayUse = map[string][]string{
	"./config":              {},
	"./sandbox":             {},
	"./sandbox/local":       {"./sandbox/egress"},
	"./sandbox/container":   {"./sandbox/egress"},
	"./sandbox/kubernetes":  {"./config", "./sandbox/egress"},
	"./sandbox/egress":      {"./sandbox"},
	"./sandbox/services":    {"./sandbox"},
	"./sandbox/sandboxtest": {"./sandbox/services"},
	"./registry":            {"./config", "./sandbox"},
	"./harness":             {"./registry", "./sandbox/services"},
	"./harness/scan":        {"./harness"},
	"./verify/syntax":       {},
	"./verify/syntax/flow":  {"./verify/syntax"},
	"./verify":              {"./config", "./sandbox/egress", "./sandbox/services", "./verify/syntax/flow"},
	"./verify/checks":       {"./verify"},
	"./verify/checktest":    {"./verify"},
	"./verify/report":       {"./verify"},
	"./trust/detector":      {"./verify"},
	"./trust":               {"./trust/detector"},
	"./trust/judge":         {"./trust"},
	"./job":                 {"./trust"},
	".":                     {"./job", "./harness/scan", "./trust/judge", "./verify/checks", "./sandbox/local", "./sandbox/container"},
}

func builtOn(pkg, other string) bool {
	return pkg == other || slices.ContainsFunc(mayUse[pkg], func(next string) bool { return builtOn(next, other) })
}

func TestPackagesDependOnlyOnWhatTheyMay(t *testing.T) {
	t.Parallel()
	// Each is linked only by way of one package. The root lends the sandbox's tools to vendors' programs over MCP.
	wrappers := map[string]string{docker: "./sandbox/container", treeSitter: "./verify/syntax", mcpSDK: ".", kong: "./cmd"}
	wrappers["k8s.io"] = "./sandbox/kubernetes"
	for pkg, deps := range listed(t, "Deps") {
		if !isPublic(pkg) {
			continue
		}
		if _, ok := mayUse[pkg]; !ok {
			t.Errorf("%s is public, and has no rule", pkg)
		}
		for _, dep := range deps {
			if strings.HasPrefix(dep, ".") && owner(dep) != "" && !builtOn(pkg, owner(dep)) {
				t.Errorf("%s depends on %s", pkg, dep)
			}
			for heavy, wrapper := range wrappers {
				if within(dep, heavy) && !builtOn(pkg, wrapper) {
					t.Errorf("%s links %s", pkg, dep)
				}
			}
		}
	}
}

func TestProgramsGoThroughThePublicAPI(t *testing.T) {
	t.Parallel()
	// All else that the command needs is in the public API, where other programs can use it too.
	forTheCommand := []string{"./internal/atomicfile", "./internal/engine/attestation", "./internal/git", "./internal/secrets",
		"./internal/text/plain", "./internal/version"}
	for pkg, imports := range listed(t, "Imports") {
		if !within(pkg, "./cmd", "./examples") {
			continue
		}
		for _, imported := range imports {
			allowed := within(pkg, "./cmd") && slices.Contains(forTheCommand, imported)
			if within(imported, "./internal") && !allowed {
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}

func TestTheRootAndInternalStaySmall(t *testing.T) {
	t.Parallel()
	for pattern, most := range map[string]int{"*.go": 14, "internal/*": 20} {
		if found, err := filepath.Glob(filepath.Join(root, pattern)); err != nil || len(found) > most {
			t.Errorf("%s matches more than %d: %v %v", pattern, most, found, err)
		}
	}
}

func TestTheModuleCanBeInstalledByName(t *testing.T) {
	t.Parallel()
	if edits := run(t, root, nil, "go", "mod", "edit", "-json"); strings.Contains(edits, `"Old"`) {
		t.Errorf("go install refuses a module with a replace line:\n%s", edits)
	}
}

func TestConfigurationAndSandboxesNeedNoCgo(t *testing.T) {
	t.Parallel()
	cgo := run(t, root, nil, "go", "list", "-deps", "-f", "{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}",
		"./config/...", "./sandbox/...", "./harness/...", "./registry/...")
	if strings.TrimSpace(cgo) != "" {
		t.Errorf("they link %s", cgo)
	}
}

func TestABuildWithoutCgoSaysWhy(t *testing.T) {
	t.Parallel()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", os.DevNull, "./cmd/nomarmy")
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err == nil || !strings.Contains(string(out), "CGO_ENABLED") {
		t.Errorf("%v: %s", err, out)
	}
}
