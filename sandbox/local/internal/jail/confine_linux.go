package jail

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// confineThread restricts the calling thread, and so all that it starts. The
// warden's other threads stay free, which the Landlock and seccomp libraries,
// made to restrict whole processes, do not allow for. It returns the descriptor
// on which renames are announced.
func confineThread(config *Config) (listener int, err error) {
	if err := dropCapabilities(); err != nil {
		return 0, fmt.Errorf("dropping capabilities: %w", err)
	}
	writable := []string{"/dev", "/proc"}
	for _, folder := range config.Folders {
		writable = append(writable, folder.Path)
	}
	version := landlockVersion()
	if err := landlock(version, writable); err != nil {
		return 0, fmt.Errorf("applying Landlock: %w", err)
	}
	if listener, err = seccomp(); err != nil {
		return 0, fmt.Errorf("applying seccomp: %w", err)
	}
	return listener, nil
}

// dropCapabilities leaves none for a program that the thread executes.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return err
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	// The ambient set empties with the inheritable one.
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return errors.Join(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// The versions of Landlock that brought what is used here.
const (
	landlockRenames  = 2
	landlockTruncate = 3
	landlockScopes   = 6
	landlockSockets  = 9

	accessResolveUnix = 1 << 16
)

// landlockVersion is 0 where the kernel was started without Landlock.
func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// landlock is a second wall behind the mounts, as far as this kernel has it.
func landlock(version int, writable []string) error {
	if version < landlockRenames {
		return nil
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1}
	if version >= landlockTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= landlockScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if version >= landlockSockets {
		attr.Handled_access_fs |= accessResolveUnix
	}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(rules))
	err := allow(rules, "/", unix.LANDLOCK_ACCESS_FS_EXECUTE|unix.LANDLOCK_ACCESS_FS_READ_FILE|unix.LANDLOCK_ACCESS_FS_READ_DIR)
	for _, dir := range writable {
		err = errors.Join(err, allow(rules, dir, attr.Handled_access_fs))
	}
	_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0)
	return errors.Join(err, asError(errno))
}

func allow(rules uintptr, dir string, access uint64) error {
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return asError(errno)
}

func asError(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
