// Package conda fetches toolchains and servers from conda-forge, for all backends.
//
// A backend runs [Script] in a networked machine of its own, with micromamba at
// [Program] and the tool's prefix writable. A prefix works only at the path
// where it was made, so every later machine shows it there.
package conda

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
)

// Program is where [Script] expects micromamba.
const Program = sandbox.CacheDir + "/micromamba"

// Script fills a prefix. micromamba checks each package against the channel's SHA-256.
const Script = `set -ef
mkdir "$PREFIX/conda-meta"; : >"$PREFIX/conda-meta/history"
` + Program + ` install --yes --quiet --no-rc --always-copy --root-prefix "$NOMARMY_CACHE/mamba" --prefix "$PREFIX" \
	--override-channels --channel "$CHANNEL" ${SSL_CERT_FILE:+--ssl-verify "$SSL_CERT_FILE"} $PACKAGES`

// Step returns the step that runs [Script] for a tool.
func Step(tool sandbox.Tool, network netenv.Settings) (sandbox.Step, error) {
	for spec := range strings.FieldsSeq(tool.Conda) {
		// These would be an option, a file or another channel.
		if spec[0] == '-' || strings.ContainsAny(spec, ":/[") {
			return sandbox.Step{}, fmt.Errorf("%q is not a conda-forge package and version", spec)
		}
	}
	env := map[string]string{"PREFIX": tool.Prefix(), "CHANNEL": network.CondaChannel, "PACKAGES": tool.Conda}
	return sandbox.Step{Name: "fetch " + tool.Name + " from conda-forge",
		Script: Script + "\nset +f; PATH=$PREFIX/bin:$PATH\n" + tool.CondaSetup, Env: env}, nil
}

// Failed is the error for a tool that could not be fetched.
func Failed(tool sandbox.Tool, cause any) error {
	return fmt.Errorf("%w: %s could not be fetched from conda-forge: %s", sandbox.ErrUnavailable, tool.Name, strings.TrimSpace(fmt.Sprint(cause)))
}

// Fetched lists the tools that come from conda-forge, in their recipe's order.
type Fetched []sandbox.Tool

// Choose fetches each tool that has packages and fails its check. fetch reports whether it could.
func Choose(tools []sandbox.Tool, passes func(sandbox.Tool, Fetched) (bool, error), fetch func(sandbox.Tool) (bool, error)) (Fetched, error) {
	var fetched Fetched
	tried := map[sandbox.Tool]bool{}
	for i := 0; i < len(tools); i++ {
		tool := tools[i]
		if tool.Conda == "" || tried[tool] {
			continue
		}
		if tool.Check != "" {
			present, err := passes(tool, fetched)
			if err != nil {
				return nil, err
			}
			if present {
				continue
			}
		}
		tried[tool] = true
		made, err := fetch(tool)
		if err != nil {
			return nil, err
		}
		if made {
			fetched = append(fetched, tool)
			slices.SortFunc(fetched, func(a, b sandbox.Tool) int { return slices.Index(tools, a) - slices.Index(tools, b) })
			// A prefix can hide a program that passed before, as Gradle's hides the host's Java.
			i = -1
		}
	}
	return fetched, nil
}

// Path lists the folders for PATH.
func (f Fetched) Path() (dirs []string) {
	for _, tool := range f {
		dirs = append(dirs, tool.Prefix()+"/bin")
	}
	return dirs
}

// After returns a PATH with the tools at its end.
func (f Fetched) After(path string) string {
	return strings.Join(append([]string{path}, f.Path()...), ":")
}

// Env returns the tools' variables. As on PATH, the earlier tool wins.
func (f Fetched) Env() map[string]string {
	env := map[string]string{}
	for _, tool := range slices.Backward(f) {
		for word := range strings.FieldsSeq(tool.CondaEnv) {
			name, value, _ := strings.Cut(word, "=")
			env[name] = strings.ReplaceAll(value, "$PREFIX", tool.Prefix())
		}
	}
	return env
}

// Names lists the tools for [sandbox.Build].
func (f Fetched) Names() (names []string) {
	for _, tool := range f {
		names = append(names, tool.Name)
	}
	return names
}
