//go:build unix

package subscription

import (
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// warden leads the program's process group. Its input ends only if we die, and
// it then ends the group. The second's grace lets a program end its own children.
const warden = `trap '' TERM HUP INT; PATH=/usr/bin:/bin:$PATH; read -r _; kill -s TERM 0; sleep 1; rm -rf -- "$1"; kill -s KILL 0`

// supervise runs cmd, and leaves nothing of its process group behind. If this
// process is killed meanwhile, the folder private is removed too.
func supervise(cmd *exec.Cmd, private string) error {
	leader := exec.Command("/bin/sh", "-c", warden, "nomarmy-warden", private)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return err
	}
	if err := leader.Start(); err != nil {
		return err
	}
	// The group's ID cannot be reused until the leader is waited for.
	group := leader.Process.Pid
	defer func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = leader.Wait() // it reports the signal
	}()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}
