package netenv

import (
	"cmp"
	"fmt"

	"github.com/pelletier/go-toml/v2"

	"github.com/nomarmy/nomarmy/internal/shell"
)

// Cargo takes a mirror from a file only. It names its downloads after the
// mirror, so they get the names of crates.io (before and since Cargo 1.85) for
// the offline runs, which know no mirror.
const (
	cargoBefore = `cargo_home=${CARGO_HOME:-$HOME/.cargo} cargo_placed=
[ -e "$cargo_home/config.toml" ] || { mkdir -p "$cargo_home" && cp ` + Dir + `/cargo.toml "$cargo_home/config.toml" && cargo_placed=1; }`
	cargoAfter = `if [ -n "$cargo_placed" ]; then
	rm -f "$cargo_home/config.toml"
	for dir in "$cargo_home"/registry/*/%s-*; do
		[ -d "$dir" ] || continue
		for name in index.crates.io-6f17d22bba15001f index.crates.io-1949cf8c6b5b557f; do
			[ -e "${dir%%/*}/$name" ] || ln -s "${dir##*/}" "${dir%%/*}/$name"
		done
	done
fi`
)

type cargoConfig struct {
	Source map[string]struct {
		ReplaceWith string `toml:"replace-with"`
		Registry    string
	}
	Registries map[string]struct{ Index string }
	HTTP       struct{ Proxy, CAInfo string }
}

func (s *Settings) addCargo() (caFile string) {
	home := cmp.Or(env("CARGO_HOME"), inHome(".cargo"))
	data := read(below(home, "config"))
	if len(data) == 0 {
		data = read(below(home, "config.toml"))
	}
	var file cargoConfig
	if toml.Unmarshal(data, &file) != nil {
		file = cargoConfig{}
	}
	s.set(hostAddress(cmp.Or(env("CARGO_HTTP_PROXY"), file.HTTP.Proxy), "http"), "CARGO_HTTP_PROXY")
	name := file.Source["crates-io"].ReplaceWith
	if mirror := address(cmp.Or(file.Source[name].Registry, file.Registries[name].Index)); mirror != "" {
		s.Files["cargo.toml"] = fmt.Appendf(nil, "[source.crates-io]\nreplace-with = \"mirror\"\n[source.mirror]\nregistry = %q\n", mirror)
		host, _ := hostAndPort(mirror)
		s.before = append(s.before, cargoBefore)
		s.after = append(s.after, fmt.Sprintf(cargoAfter, shell.Quote(host)))
	}
	return file.HTTP.CAInfo
}
