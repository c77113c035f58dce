package rust

import (
	"cmp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/versions"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

// pinned returns the channel of the nearest toolchain file, or "".
func pinned(r install.Request, dir string) string {
	text := r.Text(r.Nearest(dir, "rust-toolchain", "rust-toolchain.toml"))
	var file struct{ Toolchain struct{ Channel string } }
	if toml.Unmarshal([]byte(text), &file) != nil {
		return strings.TrimSpace(text)
	}
	if text == "" {
		return ""
	}
	return cmp.Or(file.Toolchain.Channel, "stable")
}

// requirement names the compiler that a workspace needs, and tests the one in $root.
func requirement(channel, least string) (name, test string) {
	name, allowed := "rust", versions.Parse("*")
	if channel != "" && channel != "stable" {
		name, allowed = "rust "+channel+" (rust-toolchain)", versions.Parse(channel)
	} else if since := versions.Parse(">=" + least); since != nil {
		name, allowed = "rust >="+least, since
	}
	if allowed == nil {
		kind, _, _ := strings.Cut(channel, "-")
		return name, `"$root/bin/rustc" --version | grep -qF -- ` + shell.Quote(kind)
	}
	return name, allowed.Check(`"$root/bin/rustc" --version | cut -d " " -f 2`)
}

// conda names the package of a channel, or gives "" for the nightly and beta ones, which only rustup has.
func conda(channel string) string {
	if channel == "" || channel == "stable" {
		return "rust c-compiler"
	}
	if allowed := versions.Parse(channel); allowed != nil {
		return allowed.OfMinor("rust") + " c-compiler"
	}
	return ""
}

// addToolchain requires the pinned channel, else the oldest release that the manifest supports.
func addToolchain(p *install.Plan, r install.Request, w workspace) {
	channel := pinned(r, w.dir)
	name, fits := requirement(channel, w.root.RustVersion())
	wanted := shell.Quote(cmp.Or(channel, "stable"))
	// rustup would try to download a channel that it lacks, even where its default is that release.
	find := `cd / && export RUSTUP_AUTO_INSTALL=0 && root=$(rustc --print sysroot 2>/dev/null || true)`
	if channel != "" {
		find += ` && root=$(rustup run ` + wanted + ` rustc --print sysroot 2>/dev/null || echo "$root")`
	}
	p.Require(sandbox.Tool{
		Name:  name,
		Check: find + ` && command -v cargo >/dev/null && command -v cc >/dev/null && ` + fits,
		Conda: conda(channel),
		Install: install.Fetcher() + "command -v cc >/dev/null || " + install.Apt("gcc", "libc6-dev") +
			`export RUSTUP_HOME=/usr/local/rustup CARGO_HOME=/usr/local/cargo
init="${RUSTUP_UPDATE_ROOT:-https://static.rust-lang.org/rustup}/dist/$(uname -m)-unknown-linux-gnu/rustup-init"
fetch "$init" /tmp/rustup-init "$init.sha256"
chmod +x /tmp/rustup-init
/tmp/rustup-init -y --no-modify-path --profile minimal -c clippy -c rustfmt --default-toolchain ` + wanted + `
rm /tmp/rustup-init
ln -sf "$(/usr/local/cargo/bin/rustc --print sysroot)"/bin/* /usr/local/bin`,
	})
	if channel != "" {
		// Going past rustup also keeps it from fetching the file's components and targets, offline.
		p.Add(install.Step{Name: "select " + name, Manager: install.Cargo, Phase: install.Tooling, Dir: ".",
			Script: find + "\n" + `mkdir -p "$NOMARMY_DEPS/rust" && ln -s "$root"/bin/cargo* "$root"/bin/rust* "$NOMARMY_DEPS/rust"`})
		p.Path = append(p.Path, sandbox.DepsDir+"/rust")
	}
}
