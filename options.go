package nomarmy

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/engine/machine"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// Options configure a [Repo]. The zero value suits most uses.
type Options struct {
	// ConfigFile is a contract to use in place of the repository's.
	ConfigFile string
	// LocalConfigFile is the operator's local file. Verify takes network and
	// registry grants from nowhere else. A job's default is the checkout's own.
	LocalConfigFile string

	// Sandbox chooses among the built-in backends. Backend, if set, replaces them.
	Sandbox SandboxChoice
	Backend sandbox.Backend
	// Checks run beside the built-in ones.
	Checks []verify.Check
	// Judge is asked about each change's production code and each job's brief.
	// The default is the validator, if any, of validators.yml in ConfigDir.
	Judge trust.Judge
	// Harnesses replaces the built-in harnesses and those of ConfigDir.
	Harnesses *harness.Catalogue

	// StateDir holds job records. The default is $NOMARMY_AGENT_STATE, else
	// nomarmy in $XDG_STATE_HOME or ~/.local/state.
	StateDir string
	// ConfigDir holds the operator's global files. The default is [config.Dir].
	ConfigDir string
	// CacheDir holds prepared environments and trees. The default is nomarmy in
	// $XDG_CACHE_HOME or the system's cache folder.
	CacheDir string

	// Progress, if set, is told of each long step as it starts. Calls may overlap.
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
	return rules.Source{Git: repo, ConfigFile: o.ConfigFile, LocalFile: o.LocalConfigFile}
}

func (o Options) catalogue() (*harness.Catalogue, error) {
	if o.Harnesses != nil {
		return o.Harnesses, nil
	}
	return harness.Load(o.ConfigDir)
}
