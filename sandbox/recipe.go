package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// A Recipe says how to install a repository's dependencies.
//
// Its steps run in order in one isolated machine whose WorkDir holds Inputs
// and nothing else. What they add to WorkDir and DepsDir is the environment;
// Inputs themselves are not part of it.
type Recipe struct {
	// Image is the base image. Empty means the backend's default; any other
	// value needs a container engine.
	Image string
	// Packages are system packages. They need a container engine.
	Packages []string
	// Tools are the programs that the steps and the tests need.
	Tools []Tool
	// Inputs are the dependency files.
	Inputs []File
	Steps  []Step
	// Env is set for the steps and in every sandbox.
	Env map[string]string
	// Path lists folders to put before the backend's own on PATH.
	Path []string
	// Containers names the images that will run beside the sandboxes. They need
	// a container engine, and are no part of the environment or its key.
	Containers []string `json:"-"`
	// Servers are fetched from conda-forge for the sandboxes alone, and come
	// last on their PATH. They too are no part of the key.
	Servers []Tool `json:"-"`

	// Repository names whose recipe this is. Where it is set, the steps'
	// CacheDir starts as that repository's last trusted build left it, so that
	// they download only what is new. A recipe with secrets starts with none.
	Repository string `json:"-"`
	// Trusted says that no change had a part in the recipe. Only then may other
	// environments start from its downloads and its warm caches.
	Trusted bool `json:"-"`
	// Registries lists further host:port pairs that steps may reach although
	// their addresses are not public. It must not come from a change.
	Registries []string `json:"-"`
}

// A Tool is a program that has to be present. Where Check fails, a backend
// fetches Conda. Failing that, one that builds images runs Install, and one that
// uses the host's programs refuses the recipe.
type Tool struct {
	// Name is shown to the user, such as "node >=22".
	Name string
	// Check is a script that exits 0 where the right version is on PATH.
	Check string
	// Install is a script, run as root with the network.
	Install string
	// Conda lists conda-forge packages, such as "python>=3.11,<3.13 pip". They
	// are kept once for all recipes, read-only at [Tool.Prefix], whose bin goes
	// on PATH after [Recipe.Path]. Without a Check, they are always fetched.
	Conda string `json:",omitempty"`
	// CondaEnv lists the variables that those packages need, such as
	// "JAVA_HOME=$PREFIX/lib/jvm". [Recipe.Env] overrides them.
	CondaEnv string `json:",omitempty"`
	// CondaSetup is a script that runs once the packages are in place, with
	// $PREFIX still writable. All repositories use what it leaves there.
	CondaSetup string `json:",omitempty"`
}

// Prefix is the folder in which the tool's Conda packages appear.
func (t Tool) Prefix() string {
	sum := sha256.Sum256([]byte(t.Conda + t.CondaSetup))
	return ToolsDir + "/" + hex.EncodeToString(sum[:8])
}

// A Step is a shell script, run by sh -c in WorkDir.
type Step struct {
	// Name is shown in progress and failures, such as "npm ci in web".
	Name   string
	Script string
	// Env is set for this step alone.
	Env map[string]string
	// Offline takes the network away. Otherwise a step has a private one, whose
	// only way out is a proxy to public addresses and known registries.
	Offline bool
	// Root runs the step as root on the image's own files, which needs a
	// container engine.
	Root bool
	// Secrets are shown to this step alone, in the folder that [SecretsVar]
	// names. Such a step has the backend's own PATH, without [Recipe.Path], and
	// empty home, cache and temporary folders that end with it. Its output is
	// [Withheld]. If it leaves a secret's value behind, nothing is kept and
	// Prepare wraps [ErrLeak]. It cannot be Root.
	Secrets []Secret `json:",omitempty"`
	// Optional says that tests may well pass without the step. Its failure is
	// reported, and is tried again after a day, not after ten minutes.
	Optional bool `json:",omitempty"`
	// Salt only enters the key, so that another salt runs the step again.
	Salt string `json:",omitempty"`
}

// Key hashes all that the recipe holds. Of a secret, it takes a one-way digest.
func (r Recipe) Key() string {
	sum := sha256.New()
	// Strings, bytes and maps of them always encode, and a hash takes any write.
	_ = json.NewEncoder(sum).Encode(r)
	return hex.EncodeToString(sum.Sum(nil))
}
