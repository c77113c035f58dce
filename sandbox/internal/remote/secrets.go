package remote

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/nomarmy/nomarmy/internal/secrets/canary"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/secretstep"
)

const (
	privateHome  = "/tmp/home"
	privateCache = "/tmp/cache"

	// freshTemp removes what the last step left in /tmp. The secrets are another user's, and stay.
	freshTemp = `find /tmp -mindepth 1 -maxdepth 1 -user ` + SandboxID + ` -exec chmod -R u+rwX {} + -exec rm -rf {} + || true
mkdir ` + privateHome + " " + privateCache
)

// entrust gives a machine the secrets of one step, and returns the variables that go with them.
// They travel as a command's input, which no engine records.
func (i Installer) entrust(ctx context.Context, m *Machine, secrets []sandbox.Secret) (map[string]string, error) {
	files := map[string][]byte{}
	for _, secret := range secrets {
		files[secret.Name] = secret.Data
	}
	if err := m.Do(ctx, Process{Script: freshTemp}); err != nil {
		return nil, err
	}
	env := map[string]string{"PATH": i.imagePath, "HOME": privateHome, sandbox.CacheDirVar: privateCache, sandbox.SecretsVar: i.SecretsDir}
	return env, m.Place(ctx, RootUser, fmt.Sprintf("rm -rf %s; mkdir -m 755 %[1]s; cd %[1]s", i.SecretsDir), readOnly(files)...)
}

func readOnly(contents map[string][]byte) (files []sandbox.File) {
	for name, data := range contents {
		files = append(files, sandbox.File{Path: name, Mode: 0o444, Data: data})
	}
	return files
}

// Place writes a user's files into the folder that the script enter goes to.
func (m *Machine) Place(ctx context.Context, user, enter string, files ...sandbox.File) error {
	return Pipe(func(w io.Writer) error {
		return newArchive(w, time.Unix(1, 0), new(plan)).addAll(files)
	}, func(archive io.Reader) error {
		return m.Do(ctx, Process{Script: enter + "; tar -xof -", User: user, Stdin: archive})
	})
}

// Search looks in the folders, which are words of a script, for the secrets of steps that have ended.
func (m *Machine) Search(ctx context.Context, steps []sandbox.Step, folders string) error {
	return secretstep.Search(steps, func(finder *canary.Finder) error {
		var found error
		err := Pipe(func(w io.Writer) error {
			return m.Do(ctx, Process{Script: "tar -cf - " + folders, Stdout: w})
		}, func(archive io.Reader) error {
			found = finder.Stream(archive)
			return nil
		})
		if found != nil {
			return found
		}
		return err
	})
}
