package host

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/sandbox"
)

// systemPaths hold the distribution's programs and libraries.
var systemPaths = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store", "/sys/devices/system/cpu"}

// etcPaths is what programs need of /etc. None of it holds a credential.
var etcPaths = []string{
	"alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "timezone", "os-release", "debian_version",
	"services", "protocols", "mime.types", "fonts", "chromium.d", "crypto-policies",
	"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf",
	"pki/java", "pki/ca-trust/extracted", "ca-certificates/extracted",
	"maven/m2.conf", "maven/logging", "m2.conf",
}

// etcRuntimes begin the names of folders in /etc that are part of a language's runtime.
var etcRuntimes = []string{"java", "python", "perl", "php"}

func (v *View) addSystem() {
	for _, name := range systemPaths {
		v.show(name)
	}
	for _, name := range etcPaths {
		v.show("/etc/" + name)
	}
	entries, _ := os.ReadDir("/etc")
	for _, entry := range entries {
		if entry.IsDir() && slices.ContainsFunc(etcRuntimes, func(prefix string) bool { return strings.HasPrefix(entry.Name(), prefix) }) {
			v.maskCredentials(v.show("/etc/" + entry.Name()))
		}
	}
	v.maskCredentials("/usr")
	v.maskCredentials("/usr/local")
	// Servers installed there keep their settings and sockets in these.
	v.mask("/usr/local/var", "")
}

// Machine returns the view's files together with those that give a sandbox its
// own user and host names.
func (v *View) Machine(uid, gid int) map[string]string {
	files := maps.Clone(v.Files)
	files["/etc/passwd"] = fmt.Sprintf("root:x:0:0::/root:/bin/sh\nsandbox:x:%d:%d::%s:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", uid,
		gid, sandbox.HomeDir)
	files["/etc/group"] = fmt.Sprintf("root:x:0:\nsandbox:x:%d:\nnogroup:x:65534:\n", gid)
	files["/etc/nsswitch.conf"] = "passwd: files\ngroup: files\nhosts: files dns\n"
	files["/etc/hosts"] = "127.0.0.1 localhost sandbox\n::1 ip6-localhost\n"
	return files
}

// credentialFiles are where package managers keep tokens inside an installation,
// each with the content that stands in for it.
var credentialFiles = map[string]string{
	"etc/npmrc": "", ".npmrc": "", "pip.conf": "", "etc/pip.conf": "", ".condarc": "", "condarc": "", "etc/gemrc": "",
	"credentials": "", "credentials.toml": "", "gradle.properties": "", "init.d": "", ".git/config": "", "user/credentials": "",
	"management/jmxremote.password": "", "conf/settings.xml": "<settings/>",
}

// installations are where a version manager keeps each version.
var installations = []string{"versions/*", "versions/node/*", "installs/*/*", "candidates/*/*", "envs/*", "node-versions/*/installation"}

func (v *View) maskCredentials(root string) {
	if root == "" {
		return
	}
	for _, dir := range append(glob(root, installations...), root) {
		for name, content := range credentialFiles {
			v.mask(filepath.Join(dir, name), content)
		}
	}
}

// glob matches patterns below dir, whose own name is taken literally.
func glob(dir string, patterns ...string) (matches []string) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(dir)
	for _, pattern := range patterns {
		found, _ := filepath.Glob(literal + "/" + pattern)
		matches = append(matches, found...)
	}
	return matches
}
