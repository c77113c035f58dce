package host

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A manager is a version manager, whose shims need its whole folder.
type manager struct {
	// variable names the folder, and folder is its default below the home folder.
	variable, folder string
	// choice is the variable that picks a version, and choices are the files that do.
	choice  string
	choices []string
}

var managers = []manager{
	{"PYENV_ROOT", ".pyenv", "PYENV_VERSION", []string{"version", "versions"}},
	{"RBENV_ROOT", ".rbenv", "RBENV_VERSION", []string{"version", "versions"}},
	{"NODENV_ROOT", ".nodenv", "NODENV_VERSION", []string{"version", "versions"}},
	{"GOENV_ROOT", ".goenv", "GOENV_VERSION", []string{"version", "versions"}},
	{"JENV_ROOT", ".jenv", "JENV_VERSION", []string{"version", "versions"}},
	{"ASDF_DATA_DIR", ".asdf", "", []string{"installs/*"}},
	{"MISE_DATA_DIR", ".local/share/mise", "", []string{"installs/*"}},
	{"VOLTA_HOME", ".volta", "", []string{"tools/user/platform.json"}},
}

// rustup's proxies are on PATH, and its folder is not.
var rustup = manager{"RUSTUP_HOME", ".rustup", "RUSTUP_TOOLCHAIN", []string{"settings.toml", "toolchains/*/bin/rustc"}}

// signs tell the folder of one installed toolchain from any other that has a bin.
var signs = []string{
	"pkg/tool", "conda-meta", "pyvenv.cfg", "lib/python[23]*/os.py", "lib/pypy*", "include/node", "lib/node_modules", "bin/npm-cli.js", "bin/yarn.js",
	"lib/jvm.cfg", "jre/lib", "bin/m2.conf", "lib/gradle-*", "lib/kotlin-*", "lib/rustlib", "lib/ruby", "lib/php", "lib/perl5",
	"lib/gcc", "lib/clang", "share/cmake-*", "Cellar",
}

// standardPath ends every PATH, so that the system's programs are found.
var standardPath = []string{"/usr/local/bin", "/usr/bin", "/bin"}

func (v *View) addToolchains() {
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), standardPath...) {
		dir = filepath.Clean(dir)
		if filepath.IsAbs(dir) && !slices.Contains(v.Path, dir) && v.addPrograms(dir) {
			v.Path = append(v.Path, dir)
		}
	}
	for _, name := range programs {
		if file := v.find(name); file != "" {
			v.addProgram(file)
		}
	}
	for _, m := range managers {
		if root := v.rootOf(m); slices.ContainsFunc(v.Path, func(dir string) bool { return within(dir, root) }) {
			v.addManager(m)
		}
	}
	if v.find("rustup") != "" {
		v.addManager(rustup)
	}
	for _, variable := range []string{"JAVA_HOME", "GOROOT"} {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) && v.addInstallation(dir) {
			v.Env[variable] = dir
		}
	}
	// asdf and mise look for this file in every folder above the current one.
	if data, err := os.ReadFile(filepath.Join(v.home, ".tool-versions")); err == nil {
		v.Files["/.tool-versions"] = string(data)
	}
}

// addPrograms adds a folder of PATH, and what its programs need.
func (v *View) addPrograms(dir string) bool {
	target := v.show(dir)
	if target == "" {
		return false
	}
	// The distribution's own folders are long, and their links stay within the system.
	if withinAny(target, systemPaths) && !within(target, "/usr/local") {
		return true
	}
	v.addOwner(target)
	entries, _ := os.ReadDir(target)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			v.addProgram(filepath.Join(target, entry.Name()))
		}
	}
	return true
}

// addProgram adds the program that a symlink leads to.
func (v *View) addProgram(link string) {
	if info, err := os.Stat(link); err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
		return
	}
	if target := v.show(link); target != "" {
		v.addOwner(filepath.Dir(target))
	}
}

// addOwner adds the toolchain that a folder of programs belongs to, if there is one.
func (v *View) addOwner(dir string) {
	if withinAny(dir, systemPaths) {
		return
	}
	switch before, _, found := strings.Cut(dir, "/lib/node_modules/"); {
	case found:
		v.show(before + "/lib/node_modules")
	case len(glob(filepath.Dir(dir), signs...)) > 0:
		v.addInstallation(filepath.Dir(dir))
	}
}

func (v *View) addInstallation(dir string) bool {
	known := slices.Contains(v.Binds, resolve(dir))
	root := v.show(dir)
	if root == "" || known {
		return root != ""
	}
	v.maskCredentials(root)
	if len(glob(root, "Cellar", "conda-meta")) > 0 {
		v.mask(root+"/var", "")
	}
	// A virtual environment borrows its interpreter.
	v.addProgram(root + "/bin/python")
	return true
}

func (v *View) rootOf(m manager) string {
	return filepath.Clean(cmp.Or(os.Getenv(m.variable), filepath.Join(v.home, m.folder)))
}

func (v *View) addManager(m manager) {
	root := v.rootOf(m)
	if !filepath.IsAbs(root) || !v.addInstallation(root) {
		return
	}
	v.Env[m.variable] = root
	if version := os.Getenv(m.choice); version != "" {
		v.Env[m.choice] = version
	}
}

// find looks a program up on the view's PATH.
func (v *View) find(name string) string {
	for _, dir := range v.Path {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}
