package local

import (
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/egress"
	"github.com/nomarmy/nomarmy/sandbox/internal/conda"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
	"github.com/nomarmy/nomarmy/sandbox/local/internal/jail"
)

// A driver is what differs between the confined and the unconfined backend.
type driver struct {
	name string
	// isolates is true where the fixed folders are at their own paths.
	isolates bool
	systems  []string
	start    func(context.Context, *Backend, plan) (machine, error)
}

var (
	confined   = driver{name: "local", isolates: true, systems: []string{"linux"}, start: startJail}
	unconfined = driver{name: "none", systems: []string{"linux", "darwin", "freebsd"}, start: startCopy}
)

func (d driver) supported() bool { return slices.Contains(d.systems, runtime.GOOS) }

// owner is who has to own the folders of a plan, if that is not this process's user.
func (d driver) owner() *tree.Owner {
	if d.isolates {
		return jail.Owner()
	}
	return nil
}

// A machine runs scripts in the folders of a plan.
type machine interface {
	// Exec runs a script until it exits or ctx ends, then ends what it started.
	Exec(ctx context.Context, script string, env []string, stdin, output *os.File) (status int, err error)
	Changes(ctx context.Context) (sandbox.Changes, error)
	Read(ctx context.Context, paths []string, visit func(sandbox.File) error) error
	Close() error
}

// A plan describes a machine.
type plan struct {
	// layers and sources map fixed folders to the host's, as in a [jail.Folder].
	layers  map[string][]string
	sources map[string]string
	// shown maps the prefixes of fetched tools to the host's folders.
	shown map[string]string
	// origin is the id of the environment's cache entry.
	origin string
	diff   sandbox.Diff
	date   time.Time
	limits sandbox.Limits
	// gateway, if set, is the way out of the private network.
	gateway *egress.Gateway
	// hosts are names for the loopback.
	hosts []string
	// files are further read-only files, by path.
	files map[string]string
	env   map[string]string
}

const tempDir = "/tmp"

// folders maps the writable folders to their names in the cache. WorkDir lies alone in a folder, as [jail.Folder] asks.
var folders = map[string]string{
	sandbox.WorkDir: "work" + sandbox.WorkDir, sandbox.DepsDir: "deps", sandbox.CacheDir: "cache", sandbox.HomeDir: "home", tempDir: "tmp",
}

// variables returns a recipe's variables, with more laid over them.
func (b *Backend) variables(recipe sandbox.Recipe, fetched conda.Fetched, more ...map[string]string) map[string]string {
	view := b.view()
	env := sandbox.FolderEnv()
	env["PATH"] = strings.Join(slices.Concat(recipe.Path, fetched.Path(), view.Path), ":")
	env["LANG"] = "C.UTF-8"
	return merge(append([]map[string]string{view.Env, fetched.Env(), env, recipe.Env}, more...)...)
}

func merge(layers ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

func (b *Backend) start(ctx context.Context, p plan) (*box, error) {
	p.limits = p.limits.WithDefaults()
	m, err := b.driver.start(ctx, b, p)
	if err != nil {
		return nil, err
	}
	return &box{machine: m, env: p.env, outputBytes: p.limits.OutputBytes}, nil
}

// runOnce runs one command in a machine of its own.
func (b *Backend) runOnce(ctx context.Context, p plan, script string) (sandbox.Result, error) {
	box, err := b.start(ctx, p)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer box.Close()
	if private, ok := box.withNetwork().(sandbox.Network); ok && p.gateway != nil {
		detach, err := p.gateway.Attach(ctx, private)
		if err != nil {
			return sandbox.Result{}, err
		}
		defer detach()
	}
	return box.Run(ctx, sandbox.Command{Script: script})
}

func (b *Backend) mkdir(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if owner := b.driver.owner(); owner != nil {
		if err := os.Chown(dir, owner.UID, owner.GID); err != nil {
			return fmt.Errorf("%w: root cannot give files to the sandbox's user (%w); run as another user, or %s", sandbox.ErrUnavailable, err, useContainer)
		}
	}
	return nil
}
