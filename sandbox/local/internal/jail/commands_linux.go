package jail

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nomarmy/nomarmy/sandbox"
)

// gate holds a new shell back until the warden has set its limits.
const gate = `read -r _ <&3 && exec /bin/sh -c -- "$1" sh 3<&-`

// commands starts, reaps and ends the jail's processes.
type commands struct {
	limits sandbox.Limits
	// confined runs functions on the one restricted thread.
	confined chan func()

	mu      sync.Mutex
	running map[*command]bool
}

type command struct {
	pid    int
	output *os.File
	exited chan unix.WaitStatus
	// mark is a UTS namespace of the command's own. Its descendants can leave a
	// session or a process group, but not that.
	mark *os.File
}

func newCommands(config *Config, overlays map[string]overlay) (*commands, error) {
	c := &commands{limits: config.Limits, confined: make(chan func()), running: map[*command]bool{}}
	ready := make(chan error)
	go func() {
		runtime.LockOSThread()
		listener, err := confineThread(config)
		ready <- err
		if err != nil {
			return
		}
		go superviseRenames(listener, overlays)
		for do := range c.confined {
			do()
		}
	}()
	children := make(chan os.Signal, 1)
	signal.Notify(children, unix.SIGCHLD)
	go c.reap(children)
	go c.watchMemory()
	return c, <-ready
}

func (c *commands) run(req execRequest, stdin, output *os.File, cancelled <-chan struct{}) (int, error) {
	held, release, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer held.Close()
	defer release.Close()
	cmd, err := c.start(req, stdin, output, held)
	if err != nil {
		return 0, fmt.Errorf("starting sh: %w", err)
	}
	defer c.end(cmd)
	if err := c.restrict(cmd); err != nil {
		return 0, fmt.Errorf("setting limits: %w", err)
	}
	if _, err := release.WriteString("\n"); err != nil {
		return 0, err
	}
	select {
	case status := <-cmd.exited:
		if status.Signaled() {
			return 128 + int(status.Signal()), nil
		}
		return status.ExitStatus(), nil
	case <-cancelled:
		return 128 + int(unix.SIGKILL), nil
	}
}

func (c *commands) start(req execRequest, stdin, output, held *os.File) (cmd *command, err error) {
	attr := &syscall.ProcAttr{
		Dir:   sandbox.WorkDir,
		Env:   req.Env,
		Files: []uintptr{stdin.Fd(), output.Fd(), output.Fd(), held.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWUTS},
	}
	if owner := Owner(); owner != nil {
		attr.Sys.Credential = &syscall.Credential{Uid: uint32(owner.UID), Gid: uint32(owner.GID)}
		// Only the owner of a pipe can open it again as /dev/stdout.
		if err := errors.Join(stdin.Chown(owner.UID, owner.GID), output.Chown(owner.UID, owner.GID)); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	cmd = &command{output: output, exited: make(chan unix.WaitStatus, 1)}
	done := make(chan struct{})
	c.confined <- func() {
		cmd.pid, err = syscall.ForkExec("/bin/sh", []string{"sh", "-c", gate, "sh", req.Script}, attr)
		close(done)
	}
	<-done
	if err == nil {
		c.running[cmd] = true
	}
	return cmd, err
}

func (c *commands) restrict(cmd *command) (err error) {
	if cmd.mark, err = os.Open(procFile(cmd.pid, "ns/uts")); err != nil {
		return err
	}
	// If the host runs short of memory, commands go first. This is only a hint.
	_ = os.WriteFile(procFile(cmd.pid, "oom_score_adj"), []byte("1000"), 0)
	var host unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &host); err != nil {
		return err
	}
	processes := min(uint64(c.limits.Processes), host.Max)
	return errors.Join(
		unix.Prlimit(cmd.pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: processes, Max: processes}, nil),
		unix.Prlimit(cmd.pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil),
	)
}

// end kills all that a command started, and waits until it is gone.
func (c *commands) end(cmd *command) {
	c.mu.Lock()
	delete(c.running, cmd)
	// No fork can outrun a signal to every process, or to a group.
	if len(c.running) == 0 {
		_ = unix.Kill(-1, unix.SIGKILL)
	} else {
		_ = unix.Kill(-cmd.pid, unix.SIGKILL)
	}
	c.mu.Unlock()
	if cmd.mark == nil {
		return
	}
	defer cmd.mark.Close()
	mark, err := cmd.mark.Stat()
	for err == nil && killMarked(mark) {
		time.Sleep(time.Millisecond)
	}
}

func killMarked(mark os.FileInfo) (found bool) {
	for _, pid := range processes() {
		if info, err := os.Stat(procFile(pid, "ns/uts")); err == nil && os.SameFile(info, mark) {
			_ = unix.Kill(pid, unix.SIGKILL)
			found = true
		}
	}
	return found
}

// reap collects every process that ends, orphans included.
func (c *commands) reap(children <-chan os.Signal) {
	for range children {
		for c.reapOne() {
		}
	}
}

func (c *commands) reapOne() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var status unix.WaitStatus
	pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
	for cmd := range c.running {
		// A command that makes the warden its tracer reports its stops too.
		if cmd.pid == pid && !status.Stopped() && len(cmd.exited) == 0 {
			cmd.exited <- status
		}
	}
	return pid > 0
}

// processes lists all in the jail but the warden.
func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != 1 {
			pids = append(pids, pid)
		}
	}
	return pids
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
