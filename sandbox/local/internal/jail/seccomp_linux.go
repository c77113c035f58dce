package jail

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An architecture has the numbers that package unix does not define everywhere.
type architecture struct{ audit, rename, renameat uint32 }

var architectures = map[string]architecture{
	"amd64": {audit: unix.AUDIT_ARCH_X86_64, rename: 82, renameat: 264},
	"arm64": {audit: unix.AUDIT_ARCH_AARCH64, rename: unix.SYS_RENAMEAT2, renameat: 38},
}

// refusedCalls reach parts of the kernel that no namespace divides, or that no test needs.
var refusedCalls = []uint32{
	unix.SYS_ADD_KEY, unix.SYS_KEYCTL, unix.SYS_REQUEST_KEY,
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_FANOTIFY_INIT,
	unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT,
	unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR, unix.SYS_SETNS, unix.SYS_OPEN_BY_HANDLE_AT,
	unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_KEXEC_LOAD, unix.SYS_QUOTACTL,
}

// absentCalls hide their arguments from a filter. Programs fall back on older calls.
var absentCalls = []uint32{unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP}

// Offsets in struct seccomp_data, and the first number of the x32 calls.
const (
	offsetCall     = 0
	offsetArch     = 4
	offsetArgument = 16
	foreignCalls   = 0x40000000
)

const (
	allowed = unix.SECCOMP_RET_ALLOW
	refused = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absent  = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
)

type program = []unix.SockFilter

// seccomp filters the calling thread's system calls.
func seccomp() (listener int, err error) {
	arch, ok := architectures[runtime.GOARCH]
	if !ok {
		return 0, errors.New("there is no filter for " + runtime.GOARCH)
	}
	families := []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK, unix.AF_UNIX}
	filter := slices.Concat(
		load(offsetArch), when(unix.BPF_JEQ, arch.audit, nativeRules(arch, families)), give(absent))
	// Once the warden has seen a rename, a signal no longer interrupts it.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	return int(fd), asError(errno)
}

func nativeRules(arch architecture, families []uint32) program {
	// Without a user namespace of its own, a command can make no other kind.
	namespaces := slices.Concat(load(offsetArgument), when(unix.BPF_JSET, unix.CLONE_NEWUSER, give(refused)), give(allowed))
	sockets := slices.Concat(load(offsetArgument), oneOf(families, give(allowed)), give(unix.SECCOMP_RET_ERRNO|uint32(unix.EAFNOSUPPORT)))
	return slices.Concat(
		load(offsetCall),
		when(unix.BPF_JGE, foreignCalls, give(absent)),
		oneOf(absentCalls, give(absent)),
		oneOf(refusedCalls, give(refused)),
		oneOf([]uint32{arch.rename, arch.renameat, unix.SYS_RENAMEAT2}, give(unix.SECCOMP_RET_USER_NOTIF)),
		oneOf([]uint32{unix.SYS_CLONE, unix.SYS_UNSHARE}, namespaces),
		when(unix.BPF_JEQ, unix.SYS_SOCKET, sockets),
		give(allowed),
	)
}

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func give(action uint32) program { return program{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// when runs then, which has to end in give, if the loaded word passes the test.
func when(test uint16, value uint32, then program) program {
	return append(program{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}

func oneOf(values []uint32, then program) (all program) {
	for _, value := range values {
		all = append(all, when(unix.BPF_JEQ, value, then)...)
	}
	return all
}
