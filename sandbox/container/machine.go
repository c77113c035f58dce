package container

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

const (
	// storeLabel marks every container and image with the cache folder that it belongs to.
	storeLabel = "dev.nomarmy.store"
	namePrefix = "nomarmy-"
	hostName   = "sandbox"

	// keeper reaps orphans until its input ends. The owner holds that input
	// open, so the container ends with the owner, however the owner ends.
	keeper = "cat >/dev/null; exit"

	// cleanupTimeout bounds work that has to go on after its caller's context has ended.
	cleanupTimeout = 30 * time.Second
)

// rootCapabilities are what system package managers need.
var rootCapabilities = []string{"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETFCAP", "SETGID", "SETUID", "SYS_CHROOT"}

// A grant is what a machine may do beyond a sandbox's rights.
type grant struct {
	// network makes room for the settings of a step that will have a gateway. No machine has a route out.
	network bool
	// beside names a machine whose loopback it shares.
	beside string
	root   bool
	// tree keeps /tmp on WorkDir's mount, since no rename crosses mounts. Otherwise it is in memory, and in no snapshot.
	tree bool
}

// A machine is one running container.
type machine struct {
	*remote.Machine
	backend  *Backend
	name     string
	hosts    []string
	mounts   []string
	lifeline types.HijackedResponse
	guests   guests
	// afterwards run once the container is gone.
	afterwards []func() error
}

func newName() string { return namePrefix + strings.ToLower(rand.Text()) }

func (b *Backend) newMachine(limits sandbox.Limits) *machine {
	m := &machine{backend: b, name: newName()}
	m.Machine = remote.New(b.name, limits, m.exec, m.remove)
	return m
}

// boot starts a container, in which hosts name the loopback. The machine outlives ctx.
func (b *Backend) boot(ctx context.Context, image layer, g grant, limits sandbox.Limits, hosts ...string) (*machine, error) {
	m := b.newMachine(limits)
	m.hosts, m.mounts = hosts, image.Mounts
	if err := m.start(ctx, image.ID, g); err != nil {
		return nil, errors.Join(fmt.Errorf("start a container on %s: %w", b.name, err), m.Close())
	}
	return m, nil
}

func (m *machine) start(ctx context.Context, image string, g grant) error {
	if err := m.launch(ctx, m.config(image, g), m.hostConfig(g)); err != nil {
		return err
	}
	return m.backend.whileOpen(func() error {
		m.backend.machines[m] = true
		return ctx.Err()
	})
}

// launch creates the container, attaches the lifeline and starts it.
func (m *machine) launch(ctx context.Context, config *container.Config, host *container.HostConfig) error {
	b := m.backend
	if err := ctx.Err(); err != nil {
		return err
	}
	// An engine finishes a request that its client gave up, which would leave a container behind.
	whole, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Minute)
	defer cancel()
	created, err := b.api.ContainerCreate(whole, config, host, nil, nil, m.name)
	if err != nil {
		return err
	}
	for _, warning := range created.Warnings {
		b.progress("%s: %s", b.name, warning)
	}
	attach := container.AttachOptions{Stream: true, Stdin: config.AttachStdin, Stdout: true, Stderr: config.AttachStderr}
	if m.lifeline, err = b.api.ContainerAttach(whole, m.name, attach); err != nil {
		// Podman sets a container up on attach, but tells why that failed only on start.
		return cmp.Or(b.api.ContainerStart(whole, m.name, container.StartOptions{}), err)
	}
	return b.api.ContainerStart(whole, m.name, container.StartOptions{})
}

func (m *machine) config(image string, g grant) *container.Config {
	config := &container.Config{
		Image: image, User: remote.KeeperUser, Hostname: hostName, WorkingDir: "/",
		Entrypoint: []string{"/bin/sh", "-c"}, Cmd: []string{keeper},
		OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true,
		StopSignal: "SIGKILL", StopTimeout: new(0),
		Labels: map[string]string{storeLabel: m.backend.store},
	}
	if m.backend.name == "docker" { // Podman 4 would schedule NONE as a check.
		config.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
	}
	if g.beside != "" {
		config.Hostname = ""
	}
	if g.root {
		config.User = remote.RootUser // Docker gives no process more capabilities than the first has.
	}
	// Podman copies its own, with any password, into containers.
	for name := range strings.FieldsSeq(remote.ProxyVariables) {
		config.Env = append(config.Env, name+"=")
	}
	return config
}

func (m *machine) hostConfig(g grant) *container.HostConfig {
	const megabyte = 1 << 20
	memory := int64(m.Limits.MemoryMB) * megabyte
	config := &container.HostConfig{
		AutoRemove:  true,
		Binds:       m.mounts,
		NetworkMode: "none",
		IpcMode:     "private",
		CapDrop:     []string{"ALL"},
		SecurityOpt: []string{"no-new-privileges"},
		LogConfig:   container.LogConfig{Type: "none"},
		ShmSize:     int64(m.Limits.ShmMB) * megabyte,
		Tmpfs:       map[string]string{"/tmp": fmt.Sprintf("exec,mode=1777,size=%dm", m.Limits.ScratchMB)},
		Resources:   container.Resources{Memory: memory, MemorySwap: memory, PidsLimit: new(int64(m.Limits.Processes))},
	}
	if g.tree {
		delete(config.Tmpfs, "/tmp")
	}
	if g.beside != "" {
		config.NetworkMode = container.NetworkMode("container:" + g.beside)
	} else {
		config.ExtraHosts = []string{hostName + ":127.0.0.1"}
		config.Sysctls = map[string]string{"net.ipv4.ip_unprivileged_port_start": "0"}
	}
	for _, name := range m.hosts {
		config.ExtraHosts = append(config.ExtraHosts, name+":127.0.0.1")
	}
	if g.network {
		// A snapshot leaves out what is mounted.
		config.Tmpfs[netenv.Dir] = "mode=755"
	}
	if g.root {
		config.CapAdd = rootCapabilities
	}
	return config
}

func (m *machine) remove() error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	b := m.backend
	// Podman keeps a container for as long as another shares its namespaces.
	err := errors.Join(m.guests.close(), b.removeContainer(ctx, m.name, true))
	if m.lifeline.Conn != nil {
		m.lifeline.Close()
	}
	for _, end := range m.afterwards {
		err = errors.Join(err, end())
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.machines, m)
	return err
}

func (b *Backend) removeContainer(ctx context.Context, name string, force bool) error {
	err := b.api.ContainerRemove(ctx, name, container.RemoveOptions{Force: force, RemoveVolumes: true})
	// A conflict means that the engine is removing it already.
	if err == nil || errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return nil
	}
	// Podman reports losing that race as a fault of its own.
	if _, gone := b.api.ContainerInspect(ctx, name); errdefs.IsNotFound(gone) {
		return nil
	}
	return fmt.Errorf("remove container %s: %w", name, err)
}
