// Package secretstep holds the rules for steps with secrets that all backends share.
package secretstep

import (
	"errors"
	"fmt"
	"path"

	"github.com/nomarmy/nomarmy/internal/secrets/canary"
	"github.com/nomarmy/nomarmy/sandbox"
)

// Check refuses a recipe whose secrets could not be kept to their steps.
func Check(recipe sandbox.Recipe) error {
	for _, step := range recipe.Steps {
		for _, secret := range step.Secrets {
			if step.Root {
				return fmt.Errorf("the step %q runs as root, so it cannot have secrets", step.Name)
			}
			if name := secret.Name; name != path.Base(name) || name == "." || name == ".." || name == "/" {
				return fmt.Errorf("the secret %q of the step %q needs a plain file name", name, step.Name)
			}
		}
	}
	return nil
}

// Failure records a failed step, with its output only if it had no secrets.
func Failure(step sandbox.Step, output string) sandbox.StepFailure {
	if len(step.Secrets) > 0 {
		output = sandbox.Withheld
	}
	return sandbox.StepFailure{Step: step.Name, Output: output}
}

// Search has look search what the steps left for their secrets. It calls nothing if they had none.
func Search(steps []sandbox.Step, look func(*canary.Finder) error) error {
	var values []string
	for _, step := range steps {
		for _, secret := range step.Secrets {
			if len(secret.Values) > 0 {
				// The whole file gives away a copy whose passwords are too short to search for.
				values = append(append(values, secret.Values...), string(secret.Data))
			}
		}
	}
	finder := canary.New(values...)
	if finder.Empty() {
		return nil
	}
	err := look(finder)
	if errors.Is(err, canary.ErrFound) {
		return fmt.Errorf("%w into the installed dependencies, which were discarded: does a package hold the token that fetches it?", sandbox.ErrLeak)
	} else if err != nil {
		return fmt.Errorf("searching the installed dependencies for credentials: %w", err)
	}
	return nil
}
