package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/nomarmy/nomarmy/sandbox"
)

// The root is put together over a host folder that always exists and holds
// nothing that the jail needs.
const (
	stage      = "/dev/pts"
	newRoot    = stage + "/root"
	scratch    = stage + "/scratch"
	sharedRoot = stage + "/shared"

	tempDir = "/tmp"
)

const (
	inert    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = unix.MOUNT_ATTR_RDONLY | inert
)

// An overlay is a copy-on-write folder, with paths to its layers that outlast
// the host's root.
type overlay struct {
	upper  string
	lowers []string
	device uint64
}

// A builder makes the root folder. It keeps its first error and then does nothing.
type builder struct {
	err   error
	count int
}

// enterRoot builds the jail's root, moves into it and lets go of the host's.
func enterRoot(config *Config) (map[string]overlay, error) {
	var b builder
	b.mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	b.tmpfs(stage, "mode=755")
	b.tmpfs(newRoot, "mode=755")
	// A file takes kernel memory even when it is empty.
	b.tmpfs(scratch, fmt.Sprintf("size=%dm,nr_inodes=%d", config.Limits.ScratchMB, 4096+256*config.Limits.ScratchMB))
	b.do("keeping attributes on tmpfs", func() error { return unix.Setxattr(scratch, "user.probe", nil, 0) })
	overlays := map[string]overlay{}
	var shared []string
	for _, folder := range config.Folders {
		// Only Landlock keeps commands from replacing what lies directly in a writable root.
		if folder.Path == sandbox.WorkDir && landlockVersion() >= landlockRenames {
			shared = folder.Layers
		}
	}
	for _, folder := range config.Folders {
		switch {
		case len(shared) > 0 && (folder.Path == sandbox.WorkDir || folder.Path == tempDir):
		case len(folder.Layers) > 0:
			overlays[folder.Path] = b.overlay(newRoot+folder.Path, folder.Layers)
		case folder.Source != "":
			b.bind(folder.Source, folder.Path, inert)
		default:
			b.bind(b.scratchDir(), folder.Path, inert)
		}
	}
	b.devices(config.Limits.ShmMB)
	b.mount("proc", newRoot+"/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	b.hostFiles(config)
	root := newRoot
	b.do("sealing the root", func() error { return unix.MountSetattr(unix.AT_FDCWD, newRoot, 0, &unix.MountAttr{Attr_set: readOnly}) })
	if len(shared) > 0 {
		root, overlays[sandbox.WorkDir] = sharedRoot, b.share(shared)
	}
	b.do("entering the root", func() error {
		if err := errors.Join(unix.Chdir(root), unix.PivotRoot(".", ".")); err != nil {
			return err
		}
		return errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
	})
	return overlays, b.err
}

// share makes a root of one mount that holds both WorkDir and the temporary folder, since
// no rename crosses mounts. All else is mounted on it from newRoot. It returns WorkDir's part.
func (b *builder) share(layers []string) overlay {
	var parents []string
	for _, layer := range layers {
		parents = append(parents, path.Dir(layer))
	}
	o, user := b.overlay(sharedRoot, parents), User()
	b.do("making the temporary folder", func() error {
		// The change of owner also gives WorkDir its upper part.
		return errors.Join(os.Mkdir(sharedRoot+tempDir, 0o755),
			os.Chown(sharedRoot+tempDir, user.UID, user.GID), os.Chown(sharedRoot+sandbox.WorkDir, user.UID, user.GID))
	})
	b.do("filling the root", func() error { return errors.Join(graft("/"), os.Chmod(sharedRoot, 0o555)) })
	o.upper += sandbox.WorkDir
	for i := range o.lowers {
		o.lowers[i] += sandbox.WorkDir
	}
	return o
}

// graft shows the entries of one of newRoot's folders in sharedRoot.
func graft(dir string) error {
	entries, err := os.ReadDir(newRoot + dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		source, target := newRoot+name, sharedRoot+name
		switch {
		case name == tempDir: // A toolchain may lie there.
			err = errors.Join(err, graft(name))
		case entry.Type() == fs.ModeSymlink:
			link, readErr := os.Readlink(source)
			err = errors.Join(err, readErr, os.Symlink(link, target))
		case entry.IsDir():
			err = errors.Join(err, os.Mkdir(target, 0o755), unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""))
		default:
			err = errors.Join(err, writeFile(target, ""), unix.Mount(source, target, "", unix.MS_BIND, ""))
		}
	}
	return err
}

func (b *builder) hostFiles(config *Config) {
	for name, target := range config.Links {
		b.link(name, target)
	}
	for _, name := range config.Binds {
		// What the host has removed since it was listed is no loss.
		if _, err := os.Stat(name); err == nil {
			b.bind(name, name, readOnly)
		}
	}
	for name, source := range config.Shown {
		b.bind(source, name, readOnly)
	}
	for name, content := range config.Files {
		b.file(name, content)
	}
	for _, name := range config.Masks {
		if _, err := os.Stat(newRoot + name); err == nil {
			b.mount("tmpfs", newRoot+name, "tmpfs", unix.MS_RDONLY, "mode=755")
		}
	}
}

func (b *builder) devices(shmMB int) {
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		b.bind("/dev/"+name, "/dev/"+name, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NOSUID)
	}
	for name, target := range map[string]string{"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx"} {
		b.link("/dev/"+name, target)
	}
	b.mount("devpts", newRoot+"/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "ptmxmode=666,mode=620,max=256")
	b.tmpfs(newRoot+"/dev/shm", fmt.Sprintf("mode=1777,size=%dm,nr_inodes=65536", shmMB))
}

func (b *builder) overlay(target string, layers []string) overlay {
	o := overlay{upper: b.pin(b.scratchDir())}
	for _, layer := range layers {
		o.lowers = append(o.lowers, b.pin(layer))
	}
	// Without userxattr, removing a lower folder fails.
	options := "userxattr,lowerdir=" + strings.Join(o.lowers, ":") + ",upperdir=" + o.upper + ",workdir=" + b.scratchDir()
	b.mount("overlay", target, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
	var stat unix.Stat_t
	b.do("reading an overlay", func() error { return unix.Stat(target, &stat) })
	o.device = uint64(stat.Dev) //nolint:unconvert // narrower on some processors
	return o
}

// pin opens a folder for good. The path that it returns needs no quoting.
func (b *builder) pin(dir string) string {
	var fd int
	b.do("opening "+dir, func() (err error) {
		fd, err = unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		return err
	})
	return "/proc/self/fd/" + strconv.Itoa(fd)
}

func (b *builder) fresh() string {
	b.count++
	return strconv.Itoa(b.count)
}

func (b *builder) scratchDir() string {
	dir, user := scratch+"/"+b.fresh(), User()
	b.do("making scratch space", func() error { return errors.Join(os.Mkdir(dir, 0o755), os.Chown(dir, user.UID, user.GID)) })
	return dir
}

func (b *builder) file(name, content string) {
	_, err := os.Lstat(newRoot + name)
	covers, file := err == nil, newRoot+name
	if covers {
		file = stage + "/" + b.fresh()
	}
	b.do("writing "+name, func() error { return writeFile(file, content) })
	if covers {
		b.bind(file, name, readOnly)
	}
}

func (b *builder) link(name, target string) {
	b.do("linking "+name, func() error {
		return errors.Join(os.MkdirAll(path.Dir(newRoot+name), 0o755), os.Symlink(target, newRoot+name))
	})
}

func (b *builder) bind(source, name string, attributes uint64) {
	target := newRoot + name
	b.do("mounting "+name, func() error {
		info, err := os.Stat(source)
		if err != nil {
			return err
		}
		if info.IsDir() {
			err = os.MkdirAll(target, 0o755)
		} else if _, err = os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
			err = writeFile(target, "")
		}
		return errors.Join(err, unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""),
			unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes}))
	})
}

func (b *builder) tmpfs(target, options string) {
	b.mount("tmpfs", target, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options)
}

func (b *builder) mount(source, target, kind string, flags uintptr, options string) {
	b.do("mounting "+kind+" on "+strings.TrimPrefix(target, newRoot), func() error {
		return errors.Join(os.MkdirAll(target, 0o755), unix.Mount(source, target, kind, flags, options))
	})
}

func (b *builder) do(what string, step func() error) {
	if b.err != nil {
		return
	}
	if err := step(); err != nil {
		b.err = fmt.Errorf("%s: %w", what, err)
	}
}

func writeFile(name, content string) error {
	return errors.Join(os.MkdirAll(path.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644))
}
