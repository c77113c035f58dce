package config

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Environment describes what a repository's commands need around them.
type Environment struct {
	// Env is exported to set-up, workers and verification. It is committed, so it holds no secret.
	Env map[string]string `yaml:"env,omitempty" json:"env,omitempty"`
	// Setup commands run offline before the profile.
	Setup []string `yaml:"setup,omitempty" json:"setup,omitempty"`
	// Install lists further installs, for what no harness covers.
	Install []Install `yaml:"install,omitempty" json:"install,omitempty"`
	// Image replaces the base image, and Packages are system packages to add to it.
	Image       string             `yaml:"image,omitempty" json:"image,omitempty"`
	Packages    []string           `yaml:"packages,omitempty" json:"packages,omitempty"`
	Python      Python             `yaml:"python,omitempty" json:"python,omitzero"`
	Node        Node               `yaml:"node,omitempty" json:"node,omitzero"`
	Compose     Compose            `yaml:"compose,omitempty" json:"compose,omitzero"`
	Services    map[string]Service `yaml:"services,omitempty" json:"services,omitempty"`
	Application Application        `yaml:"application,omitempty" json:"application,omitzero"`
	Browser     Browser            `yaml:"browser,omitempty" json:"browser,omitzero"`
	// AllowedHosts are the hosts that the repository says it needs. They grant no network access.
	AllowedHosts []string `yaml:"allowed_hosts,omitempty" json:"allowed_hosts,omitempty"`
}

// Install is a command that runs with the network before any sandbox starts. What it leaves in the
// repository's folder and in /deps is kept until the command or one of its files changes.
type Install struct {
	// Files are globs, from the repository's root, of the only files that it sees.
	Files []string `yaml:"files,omitempty" json:"files,omitempty"`
	// Tools are conda-forge packages, such as elixir=1.17, to put on PATH for it and for every sandbox.
	Tools []string `yaml:"tools,omitempty" json:"tools,omitempty"`
	Run   string   `yaml:"run,omitempty" json:"run,omitempty"`
}

// Validate says what is wrong with the install, if anything.
func (i Install) Validate() error {
	if strings.TrimSpace(i.Run) == "" && len(i.Tools) == 0 {
		return errors.New("needs run, tools or both")
	}
	for _, glob := range i.Files {
		if !doublestar.ValidatePattern(glob) || !fs.ValidPath(path.Clean(glob)) {
			return errors.New("each of files must be a path or glob inside the repository")
		}
	}
	for _, tool := range i.Tools {
		if tool == "" || !madeOf(tool[:1], alphanumerics) || !madeOf(tool, alphanumerics+"._-=<>!,|*") {
			return errors.New("each of tools must be one conda-forge package, such as elixir or elixir=1.17")
		}
	}
	return nil
}

// Python selects the Python dependencies to install.
type Python struct {
	// Version is a minor release, such as "3.12", for the projects that name none themselves.
	Version string `yaml:"version,omitempty" json:"version,omitempty"`
	// Requirements are files, from the repository's root.
	Requirements []string `yaml:"requirements,omitempty" json:"requirements,omitempty"`
	// Groups are dependency groups or extras, beside test and dev.
	Groups []string `yaml:"groups,omitempty" json:"groups,omitempty"`
}

// Node controls the install of Node dependencies.
type Node struct {
	// Install is read through InstallEnabled.
	Install *bool `yaml:"install,omitempty" json:"install,omitempty"`
}

// InstallEnabled reports whether Node dependencies are installed, as they are by default.
func (n Node) InstallEnabled() bool { return onByDefault(n.Install) }

// Compose names the file that defines the services whose source is [SourceCompose].
type Compose struct {
	File string `yaml:"file" json:"file" want:"required"`
}

// Application starts the program under test. Command is empty when there is none.
type Application struct {
	Command     string `yaml:"command" json:"command" want:"required"`
	Healthcheck string `yaml:"healthcheck,omitempty" json:"healthcheck,omitempty"`
}

// Browser tells browser tests where the application is.
type Browser struct {
	BaseURL string `yaml:"base_url" json:"base_url" want:"required"`
}

// Source says where a service comes from.
type Source string

// The sources, each with the field of [Service] that it uses.
const (
	SourceCompose Source = "compose" // Service
	SourceImage   Source = "image"   // Image
	SourceProcess Source = "process" // Command
	SourceShared  Source = "shared"  // Endpoint
	SourceRemote  Source = "remote"  // EndpointEnv
)

// sourceKeys is the one key that goes with each source.
var sourceKeys = map[Source]string{
	SourceCompose: "service", SourceImage: "image", SourceProcess: "command", SourceShared: "endpoint", SourceRemote: "endpoint_env",
}

// Service is something that tests talk to, such as a database.
type Service struct {
	Source      Source            `yaml:"source" json:"source" want:"required,oneof=compose image process shared remote"`
	Service     string            `yaml:"service,omitempty" json:"service,omitempty"`
	Image       string            `yaml:"image,omitempty" json:"image,omitempty"`
	Command     string            `yaml:"command,omitempty" json:"command,omitempty"`
	Endpoint    string            `yaml:"endpoint,omitempty" json:"endpoint,omitempty"`
	EndpointEnv string            `yaml:"endpoint_env,omitempty" json:"endpoint_env,omitempty"`
	Env         map[string]string `yaml:"env,omitempty" json:"env,omitempty"`
	Port        int               `yaml:"port,omitempty" json:"port,omitempty" want:"min=1,max=65535"`
	// Health is a command that succeeds once the service is ready.
	Health string `yaml:"health,omitempty" json:"health,omitempty"`
}

// External reports whether the service lies outside the sandbox, and so needs the operator's allowlist.
func (s Service) External() bool { return s.Source == SourceShared || s.Source == SourceRemote }

// Keep says what is left of an environment after a run.
type Keep string

// The choices, from nothing to everything.
const (
	KeepNothing Keep = "destroy"
	KeepLogs    Keep = "logs"
	KeepAll     Keep = "retain"
)

// Retention says what is kept of an environment, by how the run ended. Its methods apply the defaults.
type Retention struct {
	Success Keep `yaml:"success,omitempty" json:"success,omitempty" want:"oneof=destroy logs retain"`
	Failure Keep `yaml:"failure,omitempty" json:"failure,omitempty" want:"oneof=destroy logs retain"`
	Debug   Keep `yaml:"debug,omitempty" json:"debug,omitempty" want:"oneof=destroy logs retain"`
}

// OnSuccess is [KeepNothing] by default.
func (r Retention) OnSuccess() Keep { return cmp.Or(r.Success, KeepNothing) }

// OnFailure is [KeepLogs] by default.
func (r Retention) OnFailure() Keep { return cmp.Or(r.Failure, KeepLogs) }

// OnDebug is [KeepAll] by default.
func (r Retention) OnDebug() Keep { return cmp.Or(r.Debug, KeepAll) }

func (e Environment) check(at place) {
	checkEnv(e.Env, at.Key("env"))
	for i, step := range e.Install {
		if err := step.Validate(); err != nil {
			at.Key("install").Index(i).Errorf("%v", err)
		}
	}
	checkWord(e.Image, at.Key("image"))
	checkEach(e.Packages, at.Key("packages"), func(name string, at place) {
		if !madeOf(name, alphanumerics+".+-_:=~/") || !madeOf(name[:1], alphanumerics) {
			at.Errorf("must be one package, such as libpq-dev or libpq-dev=15.4-1")
		}
	})
	checkSet(e.Python.Version, at.Key("python").Key("version"), func(version string, at place) {
		if minor, is3 := strings.CutPrefix(version, "3."); !is3 || len(minor) > 2 || !madeOf(minor, "0123456789") {
			at.Errorf(`must be a minor release, such as "3.12"`)
		}
	})
	checkEach(e.Python.Requirements, at.Key("python").Key("requirements"), checkRepoPath)
	checkEach(e.Python.Groups, at.Key("python").Key("groups"), checkName)
	checkSet(e.Compose.File, at.Key("compose").Key("file"), checkRepoPath)
	checkNamed(e.Services, at.Key("services"), Service.check)
	checkEach(e.AllowedHosts, at.Key("allowed_hosts"), func(host string, at place) {
		if !isHostName(host) {
			at.Errorf("must be a bare host name, with no scheme, port, path or wildcard")
		}
	})
}

func checkEnv(env map[string]string, at place) {
	for name := range env {
		checkVariable(name, at.Key(name))
	}
}

func (s Service) check(at place) {
	checkEnv(s.Env, at.Key("env"))
	checkWord(s.Image, at.Key("image"))
	checkSet(s.EndpointEnv, at.Key("endpoint_env"), checkSecretVariable)
	if s.Source == "" {
		return
	}
	for source, key := range sourceKeys {
		switch {
		case source == s.Source && !at.Has(key):
			at.Key(key).Errorf("is required when the source is %s", source)
		case source != s.Source && at.Has(key):
			at.Key(key).Errorf("goes with the source %s, not %s", source, s.Source)
		}
	}
}
