// Package host decides which of the host's files a sandbox sees: the system's
// programs, the toolchains on PATH and the harmless part of /etc.
package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/sandbox"
)

// A View is the visible part of the host. Binds, Links, Files and Masks are as
// in a jail's configuration.
type View struct {
	Binds []string
	Links map[string]string
	Files map[string]string
	Masks []string
	// Path and Env make the toolchains work without the home folder.
	Path []string
	Env  map[string]string

	home   string
	hidden []string
}

// reserved are the sandbox's own folders, where nothing of the host can go.
var reserved = []string{sandbox.WorkDir, sandbox.DepsDir, sandbox.CacheDir, sandbox.HomeDir, sandbox.ToolsDir, "/proc", "/dev", "/run/user"}

// Survey looks the host over. Nothing at or below the paths in hide is in the view.
func Survey(hide []string) *View {
	v := &View{Links: map[string]string{}, Files: map[string]string{}, Env: map[string]string{}}
	if home, err := os.UserHomeDir(); err == nil {
		v.home = resolve(home)
	}
	for _, name := range hide {
		if name != "" {
			v.hidden = append(v.hidden, resolve(name))
		}
	}
	v.addSystem()
	v.addToolchains()
	v.settle()
	return v
}

// show adds a path, with the symlinks that lead to it. It returns the real
// path, or "" if that is absent or may not be seen.
func (v *View) show(name string) string {
	target, links := follow(name)
	if target == "" || !v.permitted(target) {
		return ""
	}
	v.Binds = append(v.Binds, target)
	v.addLinks(links)
	return target
}

func (v *View) addLinks(links map[string]string) {
	for link, target := range links {
		if !withinAny(link, v.hidden) && !withinAny(link, reserved) {
			v.Links[link] = target
		}
	}
}

// permitted refuses what is hidden, special files, and folders that hold much more than tools.
func (v *View) permitted(name string) bool {
	info, err := os.Stat(name)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() || withinAny(name, v.hidden) || withinAny(name, reserved) {
		return false
	}
	broad := []string{"/home", "/etc", "/run", "/var/tmp", "/tmp", os.TempDir(), v.home, v.home + "/.local/share", v.home + "/.config"}
	return name == "/usr" || !slices.ContainsFunc(broad, func(dir string) bool { return within(dir, name) })
}

// settle drops what other binds already show, and masks what they must not.
func (v *View) settle() {
	slices.Sort(v.Binds)
	var binds []string
	for _, name := range v.Binds {
		if !withinAny(name, binds) {
			binds = append(binds, name)
		}
	}
	v.Binds = binds
	for link := range v.Links {
		if withinAny(link, binds) {
			delete(v.Links, link)
		}
	}
	for _, name := range append(v.hidden, v.home) {
		v.mask(name, "")
	}
}

// mask covers a path that the binds show: a folder with an empty one, a file with content.
func (v *View) mask(name, content string) {
	info, err := os.Stat(name)
	if err != nil {
		return
	}
	switch name = resolve(name); {
	case !withinAny(name, v.Binds):
	case info.IsDir():
		v.Masks = append(v.Masks, name)
	case !withinAny(filepath.Dir(name), v.hidden):
		v.Files[name] = content
	}
}

// follow resolves a path as the kernel does, and notes each symlink on the way.
func follow(name string) (target string, links map[string]string) {
	const maxLinks = 40
	target, links = "/", map[string]string{}
	for rest, hops := strings.Split(name, "/"), 0; len(rest) > 0; {
		next := filepath.Join(target, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil || hops > maxLinks {
			return "", nil
		}
		if info.Mode()&os.ModeSymlink == 0 {
			target = next
			continue
		}
		hops++
		links[next], _ = os.Readlink(next)
		if filepath.IsAbs(links[next]) {
			target = "/"
		}
		rest = append(strings.Split(links[next], "/"), rest...)
	}
	return target, links
}

// resolve returns the real path, or for one that does not exist the absolute one.
func resolve(name string) string {
	name, _ = filepath.Abs(name)
	if target, _ := follow(name); target != "" {
		return target
	}
	return name
}

func within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}
