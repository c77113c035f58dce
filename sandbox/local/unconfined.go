package local

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
	"github.com/nomarmy/nomarmy/sandbox/internal/store"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
)

// A bare machine is a set of folders on the host.
type bare struct {
	temp *store.Entry
	// places maps the fixed folders to the real ones.
	places map[string]string
	before manifest

	closed  context.Context
	close   context.CancelFunc
	running sync.RWMutex
}

func startCopy(ctx context.Context, b *Backend, p plan) (machine, error) {
	temp, err := b.store.Temp()
	if err != nil {
		return nil, err
	}
	m := &bare{temp: temp, places: map[string]string{netenv.Dir: filepath.Join(temp.Dir, netenv.Dir)}}
	m.closed, m.close = context.WithCancel(context.Background())
	if err := m.fill(ctx, p); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *bare) fill(ctx context.Context, p plan) error {
	for fixed := range folders {
		m.places[fixed] = p.sources[fixed]
		if m.places[fixed] != "" {
			continue
		}
		m.places[fixed] = folder(m.temp.Dir, fixed)
		if err := copyLayers(ctx, m.places[fixed], p.layers[fixed], p.origin, m.temp.ID); err != nil {
			return err
		}
	}
	for name, content := range p.files {
		name = filepath.Join(m.temp.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	if p.sources[sandbox.WorkDir] != "" {
		return nil
	}
	err := tree.Apply(m.places[sandbox.WorkDir], p.diff, p.date, nil)
	if err == nil {
		m.before, err = survey(ctx, m.places[sandbox.WorkDir])
	}
	return err
}

// fixedPaths matches a fixed folder where a path begins, and what may follow it there.
var fixedPaths = sync.OnceValue(func() *regexp.Regexp {
	dirs := strings.Join([]string{sandbox.WorkDir, sandbox.DepsDir, sandbox.CacheDir, sandbox.HomeDir, netenv.Dir}, "|")
	return regexp.MustCompile(`(^|[\s=:,;"']|file://|-[IL])(` + dirs + `)([\w.-]*)`)
})

func (m *bare) relocate(text string) string {
	return fixedPaths().ReplaceAllStringFunc(text, func(match string) string {
		if parts := fixedPaths().FindStringSubmatch(match); parts[3] == "" {
			return parts[1] + m.places[parts[2]]
		}
		return match
	})
}

// lifeline ends the command's process group when descriptor 3 closes, as it
// does however this process dies.
const lifeline = `( (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & ); exec /bin/sh -c -- "$1" sh 3<&-`

func (m *bare) Exec(ctx context.Context, script string, env []string, stdin, output *os.File) (int, error) {
	m.running.RLock()
	defer m.running.RUnlock()
	watched, alive, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer watched.Close()
	defer alive.Close()
	script = strings.ReplaceAll(script, netenv.Dir, m.places[netenv.Dir])
	cmd := exec.CommandContext(m.closed, "/bin/sh", "-c", lifeline, "sh", script)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = m.places[sandbox.WorkDir], stdin, output, output, []*os.File{watched}
	cmd.Env = []string{"TMPDIR=" + m.places[tempDir], "PWD=" + cmd.Dir}
	for _, variable := range env {
		cmd.Env = append(cmd.Env, m.relocate(variable))
	}
	status, err := runGroup(ctx, cmd)
	if m.closed.Err() != nil {
		return 0, errors.New("the sandbox has ended")
	}
	return status, err
}

func (m *bare) Changes(ctx context.Context) (sandbox.Changes, error) {
	now, err := survey(ctx, m.places[sandbox.WorkDir])
	return now.since(m.before), err
}

func (m *bare) Read(_ context.Context, paths []string, visit func(sandbox.File) error) error {
	return tree.Read(m.places[sandbox.WorkDir], paths, visit)
}

func (m *bare) Close() error {
	m.close()
	m.running.Lock()
	defer m.running.Unlock()
	return m.temp.Delete()
}
