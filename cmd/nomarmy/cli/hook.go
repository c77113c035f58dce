package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/nomarmy/nomarmy/cmd/nomarmy/internal/hooks"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/verify"
)

type hookVerb struct {
	Install   hookInstallVerb   `cmd:"" help:"Install git's pre-commit and pre-push hooks, or a coding agent's Stop hook."`
	Uninstall hookUninstallVerb `cmd:"" help:"Take them out again."`
	Run       hookRunVerb       `cmd:"" help:"Do a hook's work. The installed hooks call this."`
}

// hookFlags are given at installation, and passed on to each run.
type hookFlags struct {
	FailOn verify.Level `default:"review" placeholder:"LEVEL" help:"The lowest verdict that the hook refuses: review, human or blocked."`
	Base   string       `placeholder:"REF" help:"For an agent: what to compare with. Default: the default branch."`
	Verify bool         `help:"For an agent: also run the tests, as verify does."`
}

func (f hookFlags) check(hook string) error {
	if _, isAgent := hooks.AgentNamed(hook); !isAgent && (f.Base != "" || f.Verify) {
		return errors.New("--base and --verify are only for an agent's hook")
	}
	return nil
}

func (f hookFlags) words() (flags []string) {
	if f.FailOn != verify.Review {
		flags = append(flags, "--fail-on="+f.FailOn.String())
	}
	if f.Base != "" {
		flags = append(flags, "--base="+f.Base)
	}
	if f.Verify {
		flags = append(flags, "--verify")
	}
	return flags
}

type hookHost struct {
	Host string `arg:"" enum:"git,claude,codex,gemini,cursor,copilot" help:"Whose hooks: ${enum}."`
}

// locate gives the folder of git's hooks, or the file of an agent's.
func (h hookHost) locate(ctx context.Context, c *common) (*git.Repo, string, error) {
	repo, err := git.Open(ctx, c.Repo)
	switch {
	case err != nil:
		return nil, "", err
	case repo.WorkTree == "":
		return nil, "", errors.New("hooks need a checkout, and this repository is bare")
	}
	if agent, ok := hooks.AgentNamed(h.Host); ok {
		return repo, filepath.Join(repo.WorkTree, agent.File), nil
	}
	dir, err := repo.HooksDir(ctx)
	return repo, dir, err
}

type hookInstallVerb struct {
	Host  hookHost  `embed:""`
	Flags hookFlags `embed:""`
}

func (v *hookInstallVerb) Run(ctx context.Context, c *common) error {
	repo, place, err := v.Host.locate(ctx, c)
	if err = errors.Join(err, v.Flags.check(v.Host.Host)); err != nil {
		return err
	}
	if c.Config != "" || c.LocalConfig != "" || c.Sandbox != "auto" {
		return errors.New("a hook does not keep --config, --local-config or --sandbox: add them to its command after installing it")
	}
	flags := v.Flags.words()
	if c.Policy != "" {
		// A hook runs from the top of the checkout, and may be committed.
		policy, _ := filepath.Abs(c.Policy)
		if inside, err := filepath.Rel(repo.WorkTree, policy); err == nil && filepath.IsLocal(inside) {
			policy = inside
		}
		flags = append(flags, "--policy="+policy)
	}
	files, needsPath := []string{place}, true
	if agent, ok := hooks.AgentNamed(v.Host.Host); ok {
		err = agent.Install(place, flags)
	} else {
		plan := hooks.Git{Dir: place, Flags: flags}
		if within(repo.CommonDir, place) {
			// Only hooks that cannot be committed name a path of this machine.
			plan.Program, _ = os.Executable()
		} else if !within(repo.WorkTree, place) {
			return fmt.Errorf("core.hooksPath names %s, which other repositories may share. %s", place, plan.ByHand())
		}
		needsPath = plan.Program == ""
		files, err = plan.Install()
	}
	if err != nil {
		return err
	}
	if _, err := exec.LookPath("nomarmy"); err != nil && needsPath {
		fmt.Fprintln(os.Stderr, "nomarmy: the hook needs nomarmy on PATH, and it is not there now")
	}
	return tell(c, map[string][]string{"installed": files}, "Installed in "+strings.Join(files, " and "))
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

type hookUninstallVerb struct {
	Host hookHost `embed:""`
}

func (v *hookUninstallVerb) Run(ctx context.Context, c *common) error {
	_, place, err := v.Host.locate(ctx, c)
	if err != nil {
		return err
	}
	var files []string
	if agent, ok := hooks.AgentNamed(v.Host.Host); !ok {
		files, err = hooks.Git{Dir: place}.Uninstall()
	} else if found, failure := agent.Uninstall(place); found || failure != nil {
		files, err = []string{place}, failure
	}
	if err != nil {
		return err
	}
	text := "No hook of nomarmy's was installed."
	if len(files) > 0 {
		text = "Removed from " + strings.Join(files, " and ")
	}
	return tell(c, map[string][]string{"removed": append([]string{}, files...)}, text)
}
