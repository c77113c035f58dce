package install

import (
	"github.com/nomarmy/nomarmy/internal/shell"
)

// Where is the end of a name that says which folder it is about.
func Where(dir string) string {
	if dir == "." {
		return ""
	}
	return " in " + dir
}

// Apt returns a command that installs Debian packages.
func Apt(packages ...string) string {
	const install = "DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "
	return "{ apt-get update -qq && " + install + shell.Quote(packages...) + "; }\n"
}

// Fetch defines the shell function "fetch ADDRESS FILE SUMS". It fails unless the list of SHA-256 sums at the address SUMS has the file's.
const Fetch = `fetch() {
	curl -fsSL -o "$2" "$1"
	curl -fsSL "$3" | grep -qF "$(sha256sum <"$2" | cut -c1-64)" || { rm -f "$2"; echo "$1 does not match its checksum"; return 1; }
}
`

// Fetcher starts a tool's install script: it stops at a failure, has [Fetch], and sets $arch to amd64 or arm64.
func Fetcher() string {
	return "set -e\ncommand -v curl >/dev/null || " + Apt("ca-certificates", "curl") + Fetch +
		`case $(uname -m) in x86_64) arch=amd64 ;; aarch64) arch=arm64 ;; *) arch=$(uname -m) ;; esac` + "\n"
}

// Restore returns a line that copies into dir, a word of the script, what the repository's last install kept under name.
func Restore(name, dir string) string {
	kept := `"$NOMARMY_CACHE/` + name + `"`
	return "[ ! -d " + kept + " ] || { mkdir -p " + dir + " && cp -a " + kept + "/. " + dir + "; }\n"
}

// Keep returns a line that keeps dir for the next install, whole or not at all.
func Keep(name, dir string) string {
	kept := `"$NOMARMY_CACHE/` + name + `"`
	return "rm -rf " + kept + "; { mkdir -p " + kept + " && cp -a " + dir + "/. " + kept + "; } 2>/dev/null || rm -rf " + kept + "\n"
}

// Pack is [Keep] for a folder of many small files, which cost far less to carry as an archive.
// Its pieces are small enough for any backend to copy.
func Pack(name, dir string) string {
	kept := `"$NOMARMY_CACHE/` + name + `"`
	return "rm -rf " + kept + "; { mkdir -p " + kept + " && { tar -cf - -C " + dir + " . && touch " + kept + "/whole; } | split -b 32m - " + kept +
		"/piece- && [ -e " + kept + "/whole ]; } 2>/dev/null || rm -rf " + kept + "\n"
}

// Unpack returns a command that fills dir with what [Pack] kept. It fails, and leaves no dir, unless all of that is there.
func Unpack(name, dir string) string {
	pieces := `"$NOMARMY_CACHE/` + name + `"/piece-*`
	return "{ mkdir -p " + dir + " && cat " + pieces + " | tar -xof - -C " + dir + " || { rm -rf " + dir + "; false; }; } 2>/dev/null"
}
