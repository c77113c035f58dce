package container

import (
	"context"
	"io"
	"time"

	"github.com/nomarmy/nomarmy/internal/secrets/canary"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/secretstep"
)

// These lie in /tmp, which is in memory and no part of a snapshot.
const (
	secretsDir   = "/tmp/nomarmy-secrets"
	privateHome  = "/tmp/home"
	privateCache = "/tmp/cache"

	// freshTemp removes what the last step left in /tmp. The secrets are root's, and stay.
	freshTemp = `find /tmp -mindepth 1 -maxdepth 1 -user ` + sandboxID + ` -exec chmod -R u+rwX {} + -exec rm -rf {} + || true
mkdir ` + privateHome + " " + privateCache
	// packWritable prints an archive of all that a step can add to a snapshot.
	packWritable = "tar -cf - " + ownFolders + " $(ls -d /var/tmp /run/lock 2>/dev/null)"
)

// entrust gives a machine the secrets of one step, and returns the variables that go with them.
// They travel as a command's input, which no engine records.
func (r builder) entrust(ctx context.Context, m *machine, secrets []sandbox.Secret) (map[string]string, error) {
	files := map[string][]byte{}
	for _, secret := range secrets {
		files[secret.Name] = secret.Data
	}
	if err := m.do(ctx, process{script: freshTemp}); err != nil {
		return nil, err
	}
	env := map[string]string{"PATH": r.imagePath, "HOME": privateHome, sandbox.CacheDirVar: privateCache, sandbox.SecretsVar: secretsDir}
	return env, m.place(ctx, "rm -rf "+secretsDir+"; mkdir -m 755 "+secretsDir+"; cd "+secretsDir, readOnly(files)...)
}

func readOnly(contents map[string][]byte) (files []sandbox.File) {
	for name, data := range contents {
		files = append(files, sandbox.File{Path: name, Mode: 0o444, Data: data})
	}
	return files
}

// place writes root's files into the folder that the script enter goes to.
func (m *machine) place(ctx context.Context, enter string, files ...sandbox.File) error {
	return pipe(func(w io.Writer) error {
		return newArchive(w, time.Unix(1, 0), new(plan)).addAll(files)
	}, func(archive io.Reader) error {
		return m.do(ctx, process{script: enter + "; tar -xof -", user: rootUser, stdin: archive})
	})
}

// search looks for the secrets of steps that have ended, before the machine becomes an image.
func (m *machine) search(ctx context.Context, steps []sandbox.Step) error {
	return secretstep.Search(steps, func(finder *canary.Finder) error {
		var found error
		err := pipe(func(w io.Writer) error {
			return m.do(ctx, process{script: packWritable, stdout: w})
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
