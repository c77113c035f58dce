package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
	"github.com/nomarmy/nomarmy/sandbox/internal/secretstep"
)

const (
	defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	// failureTail is how much of a failed step's output is kept.
	failureTail = 4096
)

// An Installer runs one recipe's steps.
type Installer struct {
	Network netenv.Private
	// ImageEnv lists the image's own variables, as NAME=value.
	ImageEnv []string
	// SecretsDir is a folder in memory that [RootUser] can make.
	SecretsDir string

	// Recipe, and Env for its steps and its sandboxes, are set by With.
	Recipe sandbox.Recipe
	Env    map[string]string
	// imagePath is PATH without the recipe's folders.
	imagePath string
}

// With returns an installer for a recipe, whose steps see the fetched tools.
func (i Installer) With(recipe sandbox.Recipe, fetched conda.Fetched) Installer {
	defaults := map[string]string{"PATH": defaultPath, "LANG": "C.UTF-8", "USER": "sandbox"}
	for _, entry := range i.ImageEnv {
		if name, value, _ := strings.Cut(entry, "="); name == "PATH" || name == "LANG" {
			defaults[name] = value
		}
	}
	i.Recipe, i.Env = recipe, Merge(defaults, fetched.Env(), sandbox.FolderEnv(), recipe.Env)
	i.Env["PATH"] = strings.Join(slices.Concat(recipe.Path, fetched.Path(), []string{i.Env["PATH"]}), ":")
	i.imagePath = strings.Join(append(fetched.Path(), defaults["PATH"]), ":")
	return i
}

// Together returns the leading steps that may run in one machine.
func Together(steps []sandbox.Step) []sandbox.Step {
	first := steps[0]
	for count, step := range steps {
		if step.Offline != first.Offline || step.Root != first.Root || (len(step.Secrets) > 0) != (len(first.Secrets) > 0) {
			return steps[:count]
		}
	}
	return steps
}

// Enter gives a new machine its inputs and, if it is online, the operator's network settings.
func (i Installer) Enter(ctx context.Context, m *Machine, online bool, inputs sandbox.Diff, date time.Time) error {
	if len(inputs.Write) > 0 {
		if err := m.lay(ctx, inputs, date.Truncate(time.Second), Process{Script: applyDiff}); err != nil {
			return fmt.Errorf("place the recipe's inputs: %w", err)
		}
	}
	if !online || len(i.Network.Files) == 0 {
		return nil
	}
	return m.Place(ctx, RootUser, "cd "+netenv.Dir, readOnly(i.Network.Files)...)
}

// Tidy removes the inputs, which are no part of the environment, and then runs a script.
func (i Installer) Tidy(ctx context.Context, m *Machine, script string) error {
	var inputs sandbox.Diff
	for _, file := range i.Recipe.Inputs {
		inputs.Remove = append(inputs.Remove, file.Path)
	}
	return m.lay(ctx, inputs, time.Time{}, Process{Script: applyDiff + script})
}

// RunStep runs one step to its end.
func (i Installer) RunStep(ctx context.Context, m *Machine, step sandbox.Step) (sandbox.Result, error) {
	command := sandbox.Command{Script: step.Script, Env: Merge(i.Env, step.Env)}
	if !step.Offline {
		command = sandbox.Command{Script: i.Network.Wrap(step.Script), Env: Merge(i.Env, i.Network.Env, step.Env)}
	}
	if len(step.Secrets) > 0 {
		private, err := i.entrust(ctx, m, step.Secrets)
		if err != nil {
			return sandbox.Result{}, fmt.Errorf("give %q its credentials: %w", step.Name, err)
		}
		command.Env = Merge(command.Env, private)
	}
	if !step.Root {
		return m.run(ctx, SandboxUser, command)
	}
	command.Env = Merge(map[string]string{"DEBIAN_FRONTEND": "noninteractive"}, command.Env)
	return m.run(ctx, RootUser, command)
}

// Failures returns the step's failure, if it failed.
func (i Installer) Failures(step sandbox.Step, result sandbox.Result) []sandbox.StepFailure {
	result.Output = append(result.Output, i.Network.Explain()...)
	if result.Passed() {
		return nil
	}
	return []sandbox.StepFailure{secretstep.Failure(step, EndOf(result))}
}

// EndOf returns as much of a step's output as is worth keeping.
func EndOf(result sandbox.Result) string {
	return strings.ToValidUTF8(string(result.Output[max(0, len(result.Output)-failureTail):]), "")
}
