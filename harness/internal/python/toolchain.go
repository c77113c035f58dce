package python

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/versions"
	"github.com/nomarmy/nomarmy/sandbox"
)

// preferred lists the minor releases of Python 3 in the order in which they are tried: those with most wheels first.
var preferred = []int{13, 12, 14, 11, 10, 9, 8, 15, 16, 7}

var specifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(~=|===?|!=|<|>)\s*(\d+(?:\.\d+)?)(\.\d\w*)?`)
})

// asRange rewrites Python's version specifiers as a range of whole minor releases.
func asRange(text string) string {
	return specifier().ReplaceAllStringFunc(text, func(match string) string {
		parts := specifier().FindStringSubmatch(match)
		operator, release, patch := parts[1], parts[2], parts[3]
		switch {
		case operator == "~=" && patch == "":
			return "^" + release
		case operator == "!=" && patch != "":
			return ">=0"
		case operator == "!=" || operator == "<" && (patch == "" || patch == ".0"):
			return operator + release
		case operator == "<" || operator == ">":
			return operator + "=" + release
		}
		return "=" + release
	})
}

// An interpreter is the Python that a project declares: the release that it pins, else the range that it supports.
type interpreter struct {
	name    string
	allowed versions.Set
}

func (p venv) interpreter(r install.Request) interpreter {
	pin, file := r.Pin(p.Dir, "python", ".python-version")
	if allowed := versions.Parse(pin); allowed != nil {
		return interpreter{fmt.Sprintf("python %s (%s)", pin, file), allowed}
	}
	if allowed := versions.Parse(asRange(p.Python)); allowed != nil {
		return interpreter{"python " + p.Python, allowed}
	}
	if version := r.Contract.Environment.Python.Version; version != "" {
		return interpreter{"python " + version, versions.Parse(version)}
	}
	return interpreter{anyPython, versions.Parse("3")}
}

const anyPython = "python"

// Unversioned reports whether any project leaves open which release of Python it needs.
func Unversioned(r install.Request) bool {
	return slices.ContainsFunc(projects(r), func(p venv) bool { return p.interpreter(r).name == anyPython })
}

func (i interpreter) releases() (all []string) {
	for _, minor := range preferred {
		if i.allowed.Has(3, minor) {
			all = append(all, fmt.Sprintf("3.%d", minor))
		}
	}
	return all
}

// find is a script that sets $python to a fitting interpreter, or fails. PYENV_VERSION reaches pyenv's other releases.
func (i interpreter) find() string {
	probe := `import sys, ensurepip; print(sys.version_info[0] * 1000 + sys.version_info[1], sys.executable)`
	return `python=
for release in '' ` + strings.Join(i.releases(), " ") + `; do
	found=$(cd / && env ${release:+PYENV_VERSION=$release} "python${release:-3}" -c '` + probe + `' 2>/dev/null) || continue
	v=${found%% *}
	if [ $((` + i.allowed.Test() + `)) = 1 ]; then python=${found#* }; break; fi
done
[ -n "$python" ]`
}

func (i interpreter) tool() sandbox.Tool {
	release := append(i.releases(), "3")[0]
	return sandbox.Tool{
		Name:  i.name,
		Check: i.find(),
		Conda: i.allowed.OfMinor("python", i.releases()...) + " pip",
		Install: "set -e\n" + install.Apt("ca-certificates", "python3", "python3-venv", "python3-dev") + "if (" + i.find() + `); then exit 0; fi
python3 -m venv /tmp/uv && /tmp/uv/bin/pip install --quiet --only-binary=:all: '` + uvRequirement + `'
UV_PYTHON_INSTALL_DIR=/opt/python UV_PYTHON_BIN_DIR=/usr/local/bin /tmp/uv/bin/uv python install ` + release + `
rm -rf /tmp/uv`,
	}
}
