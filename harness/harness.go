package harness

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// A Harness is one ecosystem or test tool, as a harness.yml describes it.
type Harness struct {
	Name    string `yaml:"name" json:"name" want:"required"`
	Summary string `yaml:"summary,omitempty" json:"summary,omitempty"`
	// Detect lists signs, of which one is enough. With none, a contract has to name the harness.
	Detect []Sign `yaml:"detect,omitempty" json:"detect,omitempty"`
	// After names the harnesses that are installed first, where they match too.
	After []string `yaml:"after,omitempty" json:"after,omitempty"`
	Image Image    `yaml:"image,omitempty" json:"image,omitzero"`
	// Install is like the contract's environment.install. Each step also sees the files that Detect found.
	Install []config.Install `yaml:"install,omitempty" json:"install,omitempty"`
	// Verification holds the profiles that the harness proposes.
	Verification map[string]config.Profile `yaml:"verification,omitempty" json:"verification,omitempty"`
	// Artifacts are globs of the files to keep from a run.
	Artifacts []string  `yaml:"artifacts,omitempty" json:"artifacts,omitempty"`
	Requires  Requires  `yaml:"requires,omitempty" json:"requires,omitzero"`
	Network   Network   `yaml:"network,omitempty" json:"network,omitempty" want:"oneof=none services allowlist"`
	Services  []Service `yaml:"services,omitempty" json:"services,omitempty"`
	// Env is exported to every command. It holds no secret.
	Env           map[string]string `yaml:"env,omitempty" json:"env,omitempty"`
	SuggestedRole Role              `yaml:"suggestedRole,omitempty" json:"suggestedRole,omitzero"`
	Docs          string            `yaml:"docs,omitempty" json:"docs,omitempty"`
}

// A Sign is one way to detect a harness. Exactly one field is set.
type Sign struct {
	// File and Lockfile are globs: of a name in any project folder, or with a slash, of a path from the root.
	File     string `yaml:"file,omitempty" json:"file,omitempty"`
	Lockfile string `yaml:"lockfile,omitempty" json:"lockfile,omitempty"`
	// Package is a direct dependency, in the registry of any built-in harness.
	Package string `yaml:"package,omitempty" json:"package,omitempty"`
}

// Image is what a harness installs.
type Image struct {
	// Builtin names one of this package's installers.
	Builtin string `yaml:"builtin,omitempty" json:"builtin,omitempty"`
	// Apt lists system packages, and Run scripts for root. Both need a container engine.
	Apt []string `yaml:"apt,omitempty" json:"apt,omitempty"`
	Run []string `yaml:"run,omitempty" json:"run,omitempty"`
}

// Requires is the least that a sandbox must have.
type Requires struct {
	MemoryMB int `yaml:"memoryMb,omitempty" json:"memoryMb,omitempty" want:"min=1"`
	ShmMB    int `yaml:"shmMb,omitempty" json:"shmMb,omitempty" want:"min=1"`
}

// Network is what a harness's tests must reach.
type Network string

// The networks. Empty means NetworkNone.
const (
	NetworkNone     Network = "none"
	NetworkServices Network = "services"
	// NetworkAllowlist is real hosts, which only the operator's local file can grant.
	NetworkAllowlist Network = "allowlist"
)

// A Service is a fake that runs beside verification, under its name as host name.
type Service struct {
	Name string `yaml:"name" json:"name" want:"required"`
	// Image is pinned by tag or digest.
	Image string            `yaml:"image" json:"image" want:"required"`
	Port  int               `yaml:"port,omitempty" json:"port,omitempty" want:"min=1,max=65535"`
	Env   map[string]string `yaml:"env,omitempty" json:"env,omitempty"`
	// Health is an HTTP path on Port that answers once the service is ready.
	Health string `yaml:"health,omitempty" json:"health,omitempty"`
}

// A Role is a kind of worker that suits a harness.
type Role struct {
	Name        string `yaml:"name" json:"name" want:"required"`
	Description string `yaml:"description,omitempty" json:"description,omitempty"`
}

const (
	lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"
	nameRule       = "must be lower-case letters, digits and hyphens"
)

func isName(name string) bool {
	return name != "" && name[0] != '-' && strings.Trim(name, lowerAndDigits+"-") == ""
}

func (h *Harness) check(at strictyaml.At) {
	if !isName(h.Name) {
		at.Key("name").Errorf(nameRule)
	}
	for i, sign := range h.Detect {
		sign.check(at.Key("detect").Index(i))
	}
	h.Image.check(at.Key("image"))
	for i, step := range h.Install {
		if err := step.Validate(); err != nil {
			at.Key("install").Index(i).Errorf("%v", err)
		}
	}
	for i, glob := range h.Artifacts {
		if !doublestar.ValidatePattern(glob) || strings.HasPrefix(glob, "/") || strings.Contains("/"+glob+"/", "/../") {
			at.Key("artifacts").Index(i).Errorf("must be a glob inside the repository")
		}
	}
	if len(h.Services) > 0 && h.Network != NetworkServices {
		at.Key("services").Errorf("needs network: services")
	}
	for i, service := range h.Services {
		service.check(at.Key("services").Index(i))
	}
}

func (s Sign) check(at strictyaml.At) {
	switch all := s.File + s.Lockfile + s.Package; {
	case all == "" || all != s.File && all != s.Lockfile && all != s.Package:
		at.Errorf("must have exactly one of file, lockfile and package")
	case !doublestar.ValidatePattern(s.File + s.Lockfile):
		at.Errorf("is not a valid glob")
	}
}

func (m Image) check(at strictyaml.At) {
	if _, known := ecosystems()[m.Builtin]; !known && m.Builtin != "" {
		at.Key("builtin").Errorf("must be one of %s", list(ecosystems()))
	}
	for i, name := range m.Apt {
		if name == "" || name[0] == '-' || strings.Trim(name, lowerAndDigits+".+-:=~") != "" {
			at.Key("apt").Index(i).Errorf("must be one Debian package")
		}
	}
}

func (s Service) check(at strictyaml.At) {
	if !isName(s.Name) {
		at.Key("name").Errorf(nameRule)
	}
	if _, tag, _ := strings.Cut(s.Image[strings.LastIndex(s.Image, "/")+1:], ":"); tag == "" || tag == "latest" {
		at.Key("image").Errorf("must be pinned by a tag other than latest, or by a digest")
	}
	if s.Health != "" && (s.Health[0] != '/' || s.Port == 0) {
		at.Key("health").Errorf("must be a path that starts with /, and needs a port")
	}
}
