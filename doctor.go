package nomarmy

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A Diagnosis says whether one thing works on this machine.
type Diagnosis struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Optional marks a thing whose work another can do.
	Optional bool `json:"optional,omitempty"`
	// Detail says what was found, or what is wrong and how to mend it.
	Detail string `json:"detail"`
}

func diagnosis(name, found string, err error) Diagnosis {
	if err != nil {
		found = err.Error()
	}
	return Diagnosis{Name: name, OK: err == nil, Detail: found}
}

// Doctor tries all that verification needs: git, the folders, both sandboxes
// and, where dir is in a repository, its contract, tests and toolchains.
func Doctor(ctx context.Context, dir string, options Options) []Diagnosis {
	options = options.withDefaults()
	m := options.machine()
	version, err := git.Version(ctx)
	all := []Diagnosis{
		diagnosis("git", version, err),
		diagnosis("state folder", options.StateDir, writable(options.StateDir)),
		diagnosis("temporary folder", os.TempDir(), writable(os.TempDir())),
		diagnosis("cache folder", options.CacheDir, writable(options.CacheDir)),
	}
	namespaces := diagnosis("local sandbox", "a command ran in it", m.ProbeLocal(ctx))
	engine, err := m.Engine(ctx)
	containers := diagnosis("container engine", "", err)
	if err == nil {
		containers.Detail = engine.Name() + " answers"
		_ = engine.Close() // it has started nothing
	}
	namespaces.Optional, containers.Optional = containers.OK, namespaces.OK
	all = append(all, namespaces, containers)

	repo, err := Open(ctx, dir, options)
	if errors.Is(err, git.ErrNoRepository) {
		return all
	} else if err != nil {
		return append(all, diagnosis("repository", "", err))
	}
	files, err := Validate(ctx, dir, options)
	all = append(all, diagnosis("configuration", cmp.Or(strings.Join(files, ", "), "no contract, so the defaults apply"), err))
	if err == nil {
		found, err := repo.pipeline.CheckProfiles(ctx)
		tests := diagnosis("tests", found, err)
		tests.Optional = errors.Is(err, config.ErrNoProfile)
		all = append(all, tests)
	}
	if err == nil && namespaces.OK {
		found, err := repo.pipeline.CheckToolchains(ctx)
		tools := diagnosis("toolchains", found, err)
		tools.Optional = containers.OK
		all = append(all, tools)
	}
	return all
}

func writable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(dir, "probe-")
	if err != nil {
		return err
	}
	return os.Remove(probe)
}

// Validate loads the contract, the trust map, the operator's local file and the global files.
// It names the repository's files that it read, and joins all that is wrong with
// any of them. It reads the checkout that holds dir, or HEAD in a bare repository.
// Where the options name a file, there need not be a repository.
func Validate(ctx context.Context, dir string, options Options) (files []string, err error) {
	options = options.withDefaults()
	repo, err := git.Open(ctx, dir)
	if err != nil && (!errors.Is(err, git.ErrNoRepository) || options.ConfigFile+options.LocalConfigFile+options.PolicyFile == "") {
		return nil, err
	}
	catalogue, err := options.catalogue()
	if err != nil {
		return nil, err
	}
	contract, contractErr := options.rules(repo).ValidateContract(ctx, catalogue)
	trustMap, mapErr := options.rules(repo).ValidateMap(ctx)
	local, localErr := options.rules(repo).ValidateLocal(ctx)
	_, policyErr := options.rules(repo).ReadFloor()
	_, globalErr := config.LoadGlobal(options.ConfigDir)
	files = slices.DeleteFunc([]string{contract, trustMap, local, options.PolicyFile}, func(file string) bool { return file == "" })
	return files, errors.Join(contractErr, mapErr, localErr, policyErr, globalErr)
}

// IdlePatterns lists the patterns of the contract's trust rules and rules that select no file of the
// checkout. Each is a slip, or guards files that are yet to come.
func (r *Repo) IdlePatterns(ctx context.Context) ([]config.Pattern, error) {
	return r.rules.IdlePatterns(ctx)
}

// AuditRegistries installs the checkout's dependencies with the declared
// credentials, then searches for those in the caches, the job records, and
// every layer, history and configuration of the cached images and of any
// further images. It reports only whether all is clean. An error means that
// the search was not complete.
func (r *Repo) AuditRegistries(ctx context.Context, images ...string) (clean bool, err error) {
	if err = r.pipeline.Audit(ctx, images); errors.Is(err, sandbox.ErrLeak) {
		return false, nil
	}
	return err == nil, err
}

// Clean removes what crashed runs left behind, and the caches and images that
// have not been used for olderThan. Job records, and all that is in use, stay.
func Clean(ctx context.Context, options Options, olderThan time.Duration) error {
	return errors.Join(git.SweepScratch(), options.withDefaults().machine().Prune(ctx, olderThan))
}
