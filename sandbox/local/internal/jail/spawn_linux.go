package jail

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/nomarmy/nomarmy/sandbox"
)

// spawnWarden re-executes the running binary in new namespaces.
func spawnWarden(control *os.File) (*os.Process, error) {
	attr := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS |
			unix.CLONE_NEWCGROUP | unix.CLONE_NEWNET,
		Setsid: true,
		AmbientCaps: []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_SETPCAP,
			unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_MKNOD,
		},
	}
	if user := User(); Owner() == nil {
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: user.UID, HostID: user.UID, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: user.GID, HostID: user.GID, Size: 1}}
	} else {
		// Root's warden stays root, to reach toolchains in anyone's home folder.
		attr.UidMappings, attr.GidMappings = allIDs("/proc/self/uid_map"), allIDs("/proc/self/gid_map")
		attr.GidMappingsEnableSetgroups = true
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	process, err := os.StartProcess("/proc/self/exe", []string{wardenName}, &os.ProcAttr{
		Dir:   "/",
		Env:   []string{"GOMAXPROCS=2", "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")},
		Files: []*os.File{null, null, null, control},
		Sys:   attr,
	})
	if err != nil {
		return nil, fmt.Errorf("creating namespaces: %w", err)
	}
	return process, nil
}

// allIDs maps each id of this process's own namespace to itself.
func allIDs(file string) (ids []syscall.SysProcIDMap) {
	for line := range strings.Lines(setting(file)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ids
}

// setting reads a kernel file. One that this kernel lacks is empty.
func setting(file string) string {
	data, _ := os.ReadFile(file)
	return strings.TrimSpace(string(data))
}

func unavailable(cause error) error {
	return fmt.Errorf("%w: %w; %s, or use Docker or Podman (--sandbox container)", sandbox.ErrUnavailable, cause, remedy(setting))
}

// remedy names the setting that most likely stands in the way.
func remedy(setting func(file string) string) string {
	switch {
	case setting("/proc/sys/user/max_user_namespaces") == "0":
		return "user namespaces are off: run `sudo sysctl -w user.max_user_namespaces=15000`"
	case setting("/proc/sys/kernel/unprivileged_userns_clone") == "0":
		return "user namespaces are for root only: run `sudo sysctl -w kernel.unprivileged_userns_clone=1`"
	case setting("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor restricts user namespaces: give this program a profile that allows `userns`, " +
			"or run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
	}
	return "run on Linux 6.6 or later with user namespaces allowed, which most containers forbid"
}
