package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// LocalFile is the name of the operator's file at a checkout's root.
const LocalFile = ".nomarmy.local.yml"

// Local is one operator's settings for one checkout. Its zero value grants nothing.
type Local struct {
	Army                Army       `yaml:"army,omitempty" json:"army,omitzero"`
	VerificationNetwork Network    `yaml:"verification_network,omitempty" json:"verification_network,omitzero"`
	Registries          Registries `yaml:"registries,omitempty" json:"registries,omitzero"`
}

// Registries name the host files that hold credentials for private packages, as the operator
// wrote them: see [HostPath].
type Registries struct {
	NPM   string      `yaml:"npm,omitempty" json:"npm,omitempty"`
	Pip   PipRegistry `yaml:"pip,omitempty" json:"pip,omitzero" want:"short=config"`
	Go    GoRegistry  `yaml:"go,omitempty" json:"go,omitzero" want:"short=netrc"`
	Cargo string      `yaml:"cargo,omitempty" json:"cargo,omitempty"`
}

// PipRegistry has either a pip.conf or a netrc. A plain path in the file loads as Netrc when its
// base name is .netrc or netrc, and else as Config.
type PipRegistry struct {
	Config string `yaml:"config,omitempty" json:"config,omitempty"`
	Netrc  string `yaml:"netrc,omitempty" json:"netrc,omitempty"`
}

// GoRegistry has a netrc, and the private modules as GOPRIVATE lists them.
type GoRegistry struct {
	Netrc   string `yaml:"netrc" json:"netrc" want:"required"`
	Private string `yaml:"private,omitempty" json:"private,omitempty"`
}

// ParseLocal loads a local file from data. Any error is an [Errors] for the file name.
func ParseLocal(name string, data []byte) (*Local, error) {
	return loaded(strictyaml.Decode(name, data, (*Local).check))
}

// ReadLocal loads the local file at path, which must be a regular file and not a symlink.
// The error for a missing file matches fs.ErrNotExist. The caller has to make sure that
// git ignores the file and does not track it.
func ReadLocal(path string) (*Local, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, Errors{{File: path, Message: "must be a regular file, not a symlink, folder or pipe"}}
	}
	return loaded(strictyaml.Load(path, (*Local).check))
}

// HostPath resolves a path from an operator's file: "~/" is the home folder, and a relative path starts at dir.
func HostPath(path, dir string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		return filepath.Join(home, rest), nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Abs(path)
}

func (l *Local) check(at place) {
	refuseContractKeys(at)
	l.Army.check(at.Key("army"))
	l.VerificationNetwork.check(at.Key("verification_network"))
	l.Registries.check(at.Key("registries"))
	if pip := &l.Registries.Pip; strings.TrimPrefix(filepath.Base(pip.Config), ".") == "netrc" {
		*pip = PipRegistry{Netrc: pip.Config}
	}
}

func refuseContractKeys(at place) {
	for _, field := range contractFields() {
		at.Refuse(field.Key, "is a rule of the repository, so it belongs in "+ContractFiles()[0])
	}
}

func (r Registries) check(at place) {
	checkSet(r.NPM, at.Key("npm"), checkHostPath)
	checkSet(r.Cargo, at.Key("cargo"), checkHostPath)
	checkSet(r.Go.Netrc, at.Key("go").Key("netrc"), checkHostPath)
	if r.Go.Private != "" && !madeOf(r.Go.Private, alphanumerics+"._~/*?[],-") {
		at.Key("go").Key("private").Errorf("must be module path patterns with commas between them, such as github.com/acme/*")
	}
	pip := at.Key("pip")
	checkSet(r.Pip.Config, pip, checkHostPath)
	checkSet(r.Pip.Netrc, pip.Key("netrc"), checkHostPath)
	if at.Has("pip") && pip.Has("config") == pip.Has("netrc") {
		pip.Errorf("must be the path of a pip.conf, or a mapping with netrc")
	}
}
