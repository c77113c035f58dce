package nomarmy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/engine/machine"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/engine/validators"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks"
)

// Options configure a [Repo]. The zero value suits most uses.
type Options struct {
	// ConfigFile is a contract to use in place of the repository's.
	ConfigFile string
	// Contract, if set, is that contract from memory, as [config.ParseContract] gives it.
	Contract *config.Contract
	// PolicyFile is an organisation's floor, which no contract or waiver lowers. The default is $NOMARMY_POLICY.
	// Policy, if set, is that floor from memory, as [config.ParseFloor] gives it.
	PolicyFile string
	Policy     *config.Floor
	// LocalConfigFile is the operator's local file. Verify takes network and
	// registry grants from nowhere else. A job's default is the checkout's own.
	LocalConfigFile string

	// Sandbox chooses among the built-in backends. Backend, if set, replaces them.
	Sandbox SandboxChoice
	Backend sandbox.Backend
	// Capacity, if set, caps the sandboxes at work across all calls, and all repositories that share it.
	Capacity *sandbox.Capacity
	// Checks run beside the built-in ones.
	Checks []verify.Check
	// WithoutChecks names built-in checks to leave out, from [CheckNames]. The report says so.
	WithoutChecks []string
	// Judge is asked about each change's production code and each job's brief.
	// The default is the validator, if any, of validators.yml in ConfigDir.
	Judge trust.Judge
	// Harnesses replaces the built-in harnesses and those of ConfigDir.
	Harnesses *harness.Catalogue

	// Diff keeps the changed lines in each report, without credentials, for the HTML page.
	Diff bool

	// StateDir holds job records. The default is $NOMARMY_AGENT_STATE, else
	// nomarmy in $XDG_STATE_HOME or ~/.local/state.
	StateDir string
	// ConfigDir holds the operator's global files. The default is [config.Dir].
	ConfigDir string
	// CacheDir holds prepared environments and trees. The default is nomarmy in
	// $XDG_CACHE_HOME or the system's cache folder.
	CacheDir string

	// Progress, if set, is told of each long step as it starts. Calls may overlap.
	// [verify.WithProgress] gives one call a listener of its own.
	Progress func(step string)
}

// A SandboxChoice selects a built-in backend.
type SandboxChoice string

// The choices. The zero value means SandboxAuto.
const (
	// SandboxAuto takes the local sandbox where it can serve the repository,
	// and else a container engine. It never runs without a sandbox.
	SandboxAuto SandboxChoice = "auto"
	// SandboxLocal uses Linux namespaces and the host's toolchains.
	SandboxLocal SandboxChoice = "local"
	// SandboxContainer uses Docker or Podman.
	SandboxContainer SandboxChoice = "container"
	// SandboxNone isolates nothing. It is for a caller that already runs in a disposable machine.
	SandboxNone SandboxChoice = "none"
)

func (c SandboxChoice) validate() error {
	switch c {
	case "", SandboxAuto, SandboxLocal, SandboxContainer, SandboxNone:
		return nil
	}
	return fmt.Errorf("unknown sandbox %q: choose auto, local, container or none", string(c))
}

// withDefaults works without a home folder too, as in many containers, since
// Check needs none of these folders.
func (o Options) withDefaults() Options {
	home, err := os.UserHomeDir()
	if err != nil {
		home = string(filepath.Separator)
	}
	cache, _ := os.UserCacheDir()
	configDir, _ := config.Dir()
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state"))
	o.StateDir = cmp.Or(o.StateDir, os.Getenv("NOMARMY_AGENT_STATE"), filepath.Join(state, "nomarmy"))
	o.ConfigDir = cmp.Or(o.ConfigDir, configDir, filepath.Join(home, ".config", "nomarmy"))
	o.CacheDir = cmp.Or(o.CacheDir, filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), cache, filepath.Join(home, ".cache")), "nomarmy"))
	o.PolicyFile = cmp.Or(o.PolicyFile, os.Getenv("NOMARMY_POLICY"))
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	return o
}

// machine keeps hide, and nomArmy's own folders, out of every sandbox.
func (o Options) machine(hide ...string) *machine.Machine {
	return machine.New(machine.Options{
		Choice: machine.Choice(o.Sandbox), Backend: o.Backend, CacheDir: o.CacheDir, Progress: o.Progress, Hide: append(hide, o.StateDir, o.ConfigDir),
	})
}

func (o Options) rules(repo *git.Repo) rules.Source {
	source := rules.Source{
		Git: repo, ConfigFile: o.ConfigFile, LocalFile: o.LocalConfigFile, PolicyFile: o.PolicyFile, Contract: o.Contract, Policy: o.Policy,
	}
	for _, check := range o.Checks {
		for _, info := range check.Kinds {
			source.Kinds = append(source.Kinds, string(info.Kind))
		}
	}
	return source
}

func (o Options) validators() *validators.Validators {
	return &validators.Validators{ConfigDir: o.ConfigDir, Own: o.Judge}
}

func builtInChecks() []verify.Check { return slices.Concat(checks.All(), trust.Checks()) }

// CheckNames lists the built-in checks.
func CheckNames() (names []string) {
	for _, check := range builtInChecks() {
		names = append(names, check.Name)
	}
	return names
}

func (o Options) checks(judges *validators.Validators) []verify.Check {
	chosen := slices.DeleteFunc(builtInChecks(), func(c verify.Check) bool { return slices.Contains(o.WithoutChecks, c.Name) })
	if len(o.WithoutChecks) > 0 {
		left := verify.Finding{Kind: verify.KindUnchecked, Message: "the caller switched off these checks: " + strings.Join(o.WithoutChecks, ", ")}
		chosen = append(chosen, verify.Check{Name: "switched off", Run: func(context.Context, *verify.Change) ([]verify.Finding, error) {
			return []verify.Finding{left}, nil
		}})
	}
	return slices.Concat(chosen, []verify.Check{judges.Check()}, o.Checks)
}

func (o Options) validate() error {
	for _, name := range o.WithoutChecks {
		if !slices.Contains(CheckNames(), name) {
			return fmt.Errorf("no built-in check is named %q: choose among %s", name, strings.Join(CheckNames(), ", "))
		}
	}
	if o.Contract != nil && o.ConfigFile != "" || o.Policy != nil && o.PolicyFile != "" {
		return errors.New("give a contract or a policy as a file or from memory, not both")
	}
	return o.Sandbox.validate()
}

func (o Options) catalogue() (*harness.Catalogue, error) {
	if o.Harnesses != nil {
		return o.Harnesses, nil
	}
	return harness.Load(o.ConfigDir)
}
