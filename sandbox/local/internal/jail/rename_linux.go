package jail

import (
	"bytes"
	"errors"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// In a user namespace, overlayfs refuses to rename a folder that a lower layer
// has. So the warden hears of each rename first, and rebuilds such a folder in
// the upper layer. The call then goes ahead under the command's own rights.

// notification is struct seccomp_notif.
type notification struct {
	id         uint64
	pid, flags uint32
	call, arch uint32
	_          uint64
	args       [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

func superviseRenames(listener int, overlays map[string]overlay) {
	// If the warden stops listening, renames fail rather than hang.
	defer unix.Close(listener)
	devices := map[uint64]bool{}
	for _, o := range overlays {
		devices[o.device] = true
	}
	for {
		var n notification
		if err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)); errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil {
			return
		}
		r := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		for _, name := range n.moved() {
			if errors.Is(makeMovable(name, devices), unix.ENOSPC) {
				r = response{id: n.id, errno: -int32(unix.ENOSPC)}
			}
		}
		for errors.Is(ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)), unix.EINTR) {
		}
	}
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
	return asError(errno)
}

// moved returns the paths that the call would move, as the warden reaches them.
func (n *notification) moved() []string {
	switch {
	case n.call == unix.SYS_RENAMEAT2 && n.args[4]&unix.RENAME_EXCHANGE != 0:
		return []string{n.path(int32(n.args[0]), n.args[1]), n.path(int32(n.args[2]), n.args[3])}
	case n.call == unix.SYS_RENAMEAT2 || n.call == architectures[runtime.GOARCH].renameat:
		return []string{n.path(int32(n.args[0]), n.args[1])}
	}
	return []string{n.path(unix.AT_FDCWD, n.args[0])}
}

func (n *notification) path(dir int32, address uint64) string {
	buffer := make([]byte, unix.PathMax)
	local := []unix.Iovec{{Base: &buffer[0]}}
	local[0].SetLen(len(buffer))
	// A short read is usual, and a failed one leaves a path that names nothing.
	_, _ = unix.ProcessVMReadv(int(n.pid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
	text, _, _ := bytes.Cut(buffer, []byte{0})
	switch name := strings.TrimRight(string(text), "/"); {
	case name == "" || path.IsAbs(name):
		return name
	case dir == unix.AT_FDCWD:
		return procFile(int(n.pid), "cwd/"+name)
	default:
		return procFile(int(n.pid), "fd/"+strconv.Itoa(int(dir))+"/"+name)
	}
}

// makeMovable rebuilds name if it is a lower folder of one of the overlays. It
// works through descriptors, so no swapped symlink can lead it out of them.
func makeMovable(name string, overlays map[uint64]bool) error {
	var stat unix.Stat_t
	if err := unix.Lstat(name, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return err
	}
	dir, base := path.Split(name)
	parent, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(parent)
	err = unix.Fstat(parent, &stat)
	if err != nil || !overlays[uint64(stat.Dev)] || base == "." || base == ".." { //nolint:unconvert // narrower on some processors
		return err
	}
	// A change of no effect gives the folder an upper part. If it also has a
	// lower one, overlayfs then reports a single link.
	user := User()
	if err := unix.Fchownat(parent, base, user.UID, user.GID, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	if err := unix.Fstatat(parent, base, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil || stat.Nlink != 1 {
		return err
	}
	spare := ".renaming-" + strconv.FormatInt(time.Now().UnixNano(), 36)
	if err := move(parent, base, parent, spare); err != nil {
		return err
	}
	return unix.Renameat(parent, spare, parent, base)
}

// move renames, entry by entry where overlayfs insists. If it fails, it puts
// back what it had moved.
func move(fromDir int, from string, toDir int, to string) error {
	if err := unix.Renameat(fromDir, from, toDir, to); !errors.Is(err, unix.EXDEV) {
		return err
	}
	source, err := openDir(fromDir, from)
	if err != nil {
		return err
	}
	defer source.Close()
	var stat unix.Stat_t
	if err := errors.Join(unix.Fstat(int(source.Fd()), &stat), unix.Mkdirat(toDir, to, 0o700)); err != nil {
		return err
	}
	target, err := openDir(toDir, to)
	if err != nil {
		return err
	}
	defer target.Close()
	if err := moveEntries(source, target); err != nil {
		return errors.Join(err, moveEntries(target, source), unix.Unlinkat(toDir, to, unix.AT_REMOVEDIR))
	}
	return errors.Join(
		target.Chown(int(stat.Uid), int(stat.Gid)),
		unix.Fchmod(int(target.Fd()), stat.Mode&0o7777),
		unix.UtimesNanoAt(toDir, to, []unix.Timespec{stat.Atim, stat.Mtim}, unix.AT_SYMLINK_NOFOLLOW),
		unix.Unlinkat(fromDir, from, unix.AT_REMOVEDIR),
	)
}

func moveEntries(source, target *os.File) error {
	names, err := source.Readdirnames(-1)
	for i := 0; err == nil && i < len(names); i++ {
		err = move(int(source.Fd()), names[i], int(target.Fd()), names[i])
	}
	return err
}

func openDir(parent int, name string) (*os.File, error) {
	fd, err := unix.Openat(parent, name, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}
